"""What passes through, what does not, and what happens when either side fails."""

import json
import socket
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import httpx
import openai
import pytest

from bench.serving import serving
from tests.runtime.server.calls import ok, path
from tests.runtime.server.proxy.chats import (
    GRIEF,
    KEY,
    TOKEN,
    Chat,
    client_of,
    journal_of,
    user,
)
from tests.strict_model import CUT, STALL, Status, Wire
from vagus import InputError
from vagus.server.proxy.settings import Upstream

CHAT = "/v1/chat/completions"
CHUNK = b'data: {"choices":[{"index":0,"delta":{"content":"a"}}]}\n\n'
BODY = {"model": "strict", "messages": [user(GRIEF)]}


def error_of(response, status):
    assert response.status_code == status, response.text
    error = response.json()["error"]
    assert set(error) == {"message", "type", "param", "code"}
    return error["message"]


def test_models_are_listed_with_or_without_a_being(chat, proxy):
    for client in (chat.client, client_of(proxy)):
        assert [model.id for model in client.models.list()] == ["strict"]


def test_a_request_with_no_line_passes_byte_for_byte(chat, proxy, model):
    data = b'{"model": "strict",\n"x": 1.50, "messages": [{"role":"user", "content":"a \\ud83d"}]}'
    assert proxy.http.post(path(chat.being, "/chat/completions"), content=data).is_success
    assert model.received[-1][1] == data and chat.heard == 1


def test_unknown_fields_pass_and_our_own_do_not(proxy, model):
    more = {"top_k": 20, "x": [{"deep": None}, 2**70, "é\ud83d"], "user": "somebody"}
    headers = {
        "X-Vagus-Speaker": "Zo%C3%AB",
        "X-Vagus-Other": "a",
        "X-Title": "a",
        "api-key": TOKEN,
        "Cookie": "a=b",
    }
    body = json.dumps(BODY | more | {"vagus": {"being": "米拉", "key": 7}})
    ok(proxy.http.post(CHAT, content=body, headers=headers | {"X-Other": f"Bearer {TOKEN}"}))
    assert model.requests[-1] | {"messages": 0} == BODY | more | {"messages": 0}
    sent = model.received[-1][0]
    assert (sent["Authorization"], sent["X-Title"]) == (f"Bearer {KEY}", "a")
    assert not any(word in str(sent).lower() for word in (TOKEN, "vagus", "cookie"))
    assert "Zoë".encode() in journal_of(proxy.http, "米拉")


def test_a_stream_passes_byte_for_byte_and_at_once(chat, proxy, model):
    go_on = threading.Event()
    rest = [b": ping\r\n\r\nda", b"ta: \xe4\xb8", b"\xad\n\n", b"data: [DONE]\n\n", b"\n"]
    model.script(GRIEF, Wire([CHUNK, go_on, *rest]))
    with proxy.http.stream("POST", path(chat.being, "/chat/completions"), json=BODY) as response:
        pieces = response.iter_raw()
        assert next(pieces) == CHUNK
        go_on.set()
        assert b"".join(pieces) == b"".join(rest)


def test_usage_is_reported_if_the_program_asks_for_it(chat):
    chat.say("hello", stream_options={"include_usage": True})
    assert b'"tokens":1000,"cached":400' in journal_of(chat.server.http, chat.being)


def test_the_upstreams_error_keeps_its_status_and_headers(chat, model):
    model.script("hello", Status(429, [("Retry-After", "17"), ("Set-Cookie", "a=b")]))
    with pytest.raises(openai.RateLimitError, match="as the script has it") as caught:
        chat.say("hello")
    headers = caught.value.response.headers
    assert headers["Retry-After"] == "17" and "Set-Cookie" not in headers
    assert b'"ok":false' in journal_of(chat.server.http, chat.being)


def test_a_redirect_is_neither_followed_nor_passed_on(chat, model):
    model.script("hello", Status(307, [("Location", f"{model.url}/chat/completions")]))
    with pytest.raises(openai.InternalServerError, match="redirects"):
        chat.say("hello")
    assert len(model.received) == 1


def test_a_cut_stream_is_cut_for_the_client_too(chat, model):
    model.script("hello", Wire([CHUNK, CUT]))
    with pytest.raises(Exception, match=r"incomplete chunked|Connection error"):
        chat.say("hello")
    assert b'"ok":false' in journal_of(chat.server.http, chat.being)


def test_a_client_that_leaves_cancels_the_call(chat, model):
    model.script("hello", Wire([CHUNK, STALL]), STALL)
    with chat.client.chat.completions.create(model="m", messages=[user("hello")], stream=True) as s:
        next(s)
    assert model.left.wait(30)
    model.left.clear()
    with pytest.raises(openai.APITimeoutError):
        chat.ask([user("hello")], timeout=1)
    assert model.left.wait(30)


def test_a_slow_upstream_and_a_failing_habitat(model):
    with serving("--upstream", model.url, "--upstream-timeout", 1, token=TOKEN) as server:
        chat = Chat(server, model, "mira")
        model.script("slow", STALL, Wire([CHUNK, STALL]))
        with pytest.raises(openai.InternalServerError, match=r"504.*in time"):
            chat.ask([user("slow")])
        with pytest.raises(Exception, match=r"incomplete chunked|Connection error"):
            chat.ask([user("slow")])
        assert "Authorization" not in model.received[-1][0]

        with closing(sqlite3.connect(Path(server.folder, "beings.db"))) as database:
            database.execute("DROP TABLE vagus_files")
        assert chat.say(GRIEF) == "done" and chat.sent == chat.messages[:-1]
        assert "without a line" in server.log and "Traceback" not in server.log


def test_a_dead_upstream():
    with socket.socket() as dead:  # bound, so that nothing else can listen there
        dead.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{dead.getsockname()[1]}/v1?key=hush"
        with serving("--upstream", url, token=TOKEN) as server:
            with pytest.raises(openai.InternalServerError, match=r"502.*is it running") as caught:
                Chat(server, None, "mira").say("hello")
            assert "hush" not in caught.value.message + server.log


@pytest.mark.parametrize(
    ("url", "headers", "more", "words"),
    [
        (CHAT, {}, {"user": "ann"}, "X-Vagus-Being"),
        (CHAT, {"X-Vagus-Being": "%20", "X-Vagus-Task": ""}, {}, "names no being"),
        (CHAT, {"X-Vagus-Being": "user-%7B%7BUSER_ID%7D%7D"}, {}, "{{USER_ID}}"),
        (CHAT, {"X-Vagus-Being": "a", "X-Vagus-Task": "{{TASK}}"}, {}, "{{TASK}}"),
        (CHAT, {}, {"vagus": {"being": "a", "session": "{{chat}}"}}, "{{chat}}"),
        (path("{{char}}", "/chat/completions"), {}, {}, "{{char}}"),
        (path("a", "/chat/completions"), {"X-Vagus-Being": "b"}, {}, "two different beings"),
        (CHAT, {"X-Vagus-Being": "a", "X-Vagus-Speeker": "b"}, {}, "speaker"),
        (CHAT, {"X-Vagus-Being": "%FF"}, {}, "UTF-8"),
        (CHAT, {"X-Vagus-Being": "a" * 201}, {}, "200"),
        (CHAT, {}, {"vagus": {"being": {"char": None}}}, "quotation marks"),
        (CHAT, {}, {"vagus": "a"}, "object"),
        ("/v1/beings//chat/completions", {}, {}, "missing"),
    ],
)
def test_a_request_that_might_put_strangers_together(proxy, model, url, headers, more, words):
    assert words in error_of(proxy.http.post(url, json=BODY | more, headers=headers), 400)
    assert not model.received


def test_a_task_passes_untouched(chat, proxy, model):
    for headers in ({}, {"X-Vagus-Being": "tasked"}):
        ok(proxy.http.post(CHAT, json=BODY, headers=headers | {"X-Vagus-Task": "title"}))
        assert model.requests[-1] == BODY
    assert proxy.http.get(path("tasked")).status_code == 404


def test_our_own_errors_have_openais_shape(proxy, model, http):
    stranger = httpx.post(proxy.url + CHAT, json=BODY, trust_env=False)
    assert "token" in error_of(stranger, 401)
    for data in ("", "[]", "{", "[" * 100_000):
        assert "JSON object" in error_of(proxy.http.post(CHAT, content=data), 400)
    assert "--upstream" in error_of(http.post(CHAT, json=BODY), 404)
    assert not model.received


@pytest.mark.parametrize(
    "odd",
    [
        {"role": "user"},
        {"role": "user", "content": [{"type": 7}]},
        {"role": "tool", "content": {"a": 1}, "name": 7, "tool_call_id": []},
        {"role": "narrator", "content": "hello"},
    ],
)
def test_odd_messages_are_for_the_upstream_to_judge(chat, proxy, model, odd):
    body = {"model": "strict", "messages": [odd]}
    proxy.http.post(path(chat.being, "/chat/completions"), json=body)
    assert json.loads(model.received[-1][1]) == body
    model.refused.clear()


@pytest.mark.parametrize(
    "url",
    ["", "localhost:1", "ftp://a", "http://a:b", "http://a:hush@b", "http://a/v1/chat/completions"],
)
def test_a_wrong_upstream_is_refused_at_the_start(url):
    with pytest.raises(InputError, match="upstream") as caught:
        Upstream(url)
    assert "hush" not in str(caught.value)


def test_a_program_may_add_its_own_v1_to_the_base_url(proxy, model):
    answer = proxy.http.post("/v1/beings/adds/v1/chat/completions", json=BODY)
    assert answer.headers["X-Vagus-Counted"] == "1"
    assert proxy.http.get("/v1/beings/adds").status_code == 200
    assert proxy.http.get("/v1/beings/adds/v1/models").status_code == 200


@pytest.mark.parametrize("route", ["/v1/beings/a/responses", "/v1/completions"])
def test_another_api_is_told_which_one_to_choose(proxy, route):
    assert "Chat Completions" in error_of(proxy.http.post(route, json=BODY), 404)


def test_an_upstream_that_lacks_its_v1_is_named_in_the_log(model):
    with serving("--upstream", model.url.removesuffix("/v1")) as server:
        assert server.http.post("/v1/beings/a/chat/completions", json=BODY).status_code == 404
        assert "end in /v1" in server.log
