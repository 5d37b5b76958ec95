import re
import socket

import httpx
import pytest

from bench.serving import serving
from tests.runtime.server.calls import HELLO, ok, path, refused, tell
from tests.support import refusal, vagus
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.server import App

TOKEN = "a-secret-token"
EXTENSION = "chrome-extension://abcdefgh"


@pytest.fixture(scope="module")
def guarded():
    origins = "--allow-origin", EXTENSION, "--allow-origin", "HTTPS://Chat.example:443/"
    with serving("--max-streams", 2, *origins, token=TOKEN) as server:
        yield server
        assert TOKEN not in server.log


@pytest.mark.parametrize("header", [None, "Bearer wrong", f"Basic {TOKEN}", f"Bearer {TOKEN}x"])
def test_all_but_the_health_check_needs_the_token(guarded, header):
    described = ok(guarded.http.get("/openapi.json"))["paths"]
    routes = [(method, route) for route, methods in described.items() for method in methods]
    routes += [("get", route) for route in ("/", "/openapi.json", "/console/list", "/nothing")]
    headers = {"Authorization": header} if header else {}
    with httpx.Client(base_url=guarded.url, headers=headers, trust_env=False) as http:
        for method, route in [*routes, ("post", "/v1/beings/a/mcp")]:
            status = http.request(method, re.sub("{.*?}", "a", route)).status_code
            assert status == (200 if route == "/healthz" else 401), route
        assert "Authorization" in refused(http.get("/v1/beings"), 401)


@pytest.mark.parametrize("origin", [EXTENSION, "https://chat.example", "https://other.example"])
def test_only_an_allowed_origin_may_read_answers_and_it_needs_the_token(guarded, origin):
    allowed = None if "other" in origin else origin
    asking = {
        "Access-Control-Request-Method": "DELETE",
        "Access-Control-Request-Headers": "authorization,idempotency-key",
    }
    with httpx.Client(base_url=guarded.url, headers={"Origin": origin}, trust_env=False) as page:
        preflight, tokenless = page.options(path("a"), headers=asking), page.get("/v1/beings")
    answered = guarded.http.get("/v1/beings", headers={"Origin": origin})
    responses = preflight, tokenless, answered
    assert [one.status_code for one in responses] == [200 if allowed else 400, 401, 200]
    assert {one.headers.get("Access-Control-Allow-Origin") for one in responses} == {allowed}


@pytest.mark.parametrize(
    ("origin", "token", "named"),
    [(EXTENSION, "", "VAGUS_TOKEN"), ("*", "", "VAGUS_TOKEN"), ("chat.example", TOKEN, "origin")],
)
def test_no_origin_is_allowed_without_a_token(tmp_path, origin, token, named):
    with pytest.raises(InputError, match=named):
        App(tmp_path / "beings.db", token=token, allow_origins=[origin])


def test_with_the_token_any_host_will_do(guarded):
    ok(guarded.http.get("/v1/beings", headers={"Host": "vagus.example"}))


@pytest.mark.parametrize(
    ("headers", "named"),
    [
        ({"Host": "other.example"}, "Host"),
        ({"Host": "127.0.0.1.other.example"}, "Host"),
        ({"Host": "localhost:1@other.example"}, "Host"),
        ({"Origin": "https://other.example"}, "Origin"),
        ({"Origin": "http://127.0.0.1:1"}, "Origin"),
        ({"Origin": "null"}, "Origin"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, "Origin"),
    ],
    ids=range(7),
)
def test_without_a_token_no_other_sites_page_gets_in(http, me, headers, named):
    assert named in refused(tell(http, me, HELLO, headers=headers), 403)
    assert http.get(path(me)).status_code == 404


@pytest.mark.parametrize("host", ["localhost:8737", "LOCALHOST", "[::1]:8737", "127.0.0.1"])
def test_its_own_page_does(http, me, host):
    ok(tell(http, me, HELLO, headers={"Host": host, "Origin": f"http://{host.lower()}"}))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "vagus.example"])
def test_it_does_not_listen_beyond_loopback_without_a_token(tmp_path, host):
    done = vagus("serve", "--host", host, cwd=tmp_path, env={"VAGUS_TOKEN": " "})
    assert "VAGUS_TOKEN" in refusal(done)
    assert list(tmp_path.iterdir()) == []


def test_a_port_that_is_taken_is_named(tmp_path, server):
    assert f"port {server.port}" in refusal(vagus("serve", "--port", server.port, cwd=tmp_path))


def test_the_databases_password_is_not_printed(tmp_path, postgres):
    url = postgres.url("missing").replace("vagus@", "vagus:hunter2@")
    said = refusal(vagus("serve", "--habitat", url, "--port", 0, cwd=tmp_path, process=True))
    assert "missing" in said and "hunter2" not in said


@pytest.mark.parametrize("rest", ["/events", "/tools/sense_summary", "/mcp"])
def test_an_oversized_body_is_refused_with_or_without_its_length(http, me, rest):
    body = b" " * (limits.BODY_BYTES + 1)
    for content in (body, iter([body])):
        assert f"{limits.BODY_BYTES:,}" in refused(http.post(path(me, rest), content=content), 413)


def test_an_oversized_import_is_refused_before_it_is_sent(server):
    head = f"PUT {path('big', '/export')} HTTP/1.1\r\nHost: localhost\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(f"{head}Content-Length: {limits.ZIP_BYTES + 1}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_too_many_streams_are_refused_until_one_closes(guarded):
    http = guarded.http
    with http.stream("GET", "/v1/changes"), http.stream("GET", "/v1/changes"):
        assert "2 streams" in refused(http.get("/v1/changes"), 429)
        refused(http.post("/v1/urges/take", json={"wait": 1}), 429)
        ok(tell(http, "calls go on", HELLO))
    assert any(http.post("/v1/urges/take", json={"wait": 0.01}).is_success for _ in range(100))
