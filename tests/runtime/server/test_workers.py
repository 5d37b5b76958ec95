"""Two workers, on each database."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice

import vagus.blocking
from bench.serving import serving
from tests.runtime.server.calls import HELLO, SETTINGS, blocks, heard, ok, path, play, refused, tell


def open_stream(stack, server, **headers):
    """With room for one in each worker, it tries until it meets a worker that has none."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with ExitStack() as attempt:
            http = attempt.enter_context(server.client())
            stream = http.stream("GET", "/v1/changes?topics=dlc/*&being=a", headers=headers)
            if (response := attempt.enter_context(stream)).status_code == 200:
                stack.push(attempt.pop_all())
                return blocks(response)
    raise TimeoutError("no worker had room")


def changes(stream, count):
    return list(islice((block for block in stream if "data" in block), count))


def metric(server, name):
    return float(re.search(rf"^{re.escape(name)} (.*)", server.http.get("/metrics").text, re.M)[1])


def test_streams_get_every_workers_changes_and_resume(habitat_url):
    arguments = "--habitat", habitat_url, "--workers", 2, "--max-streams", 1
    with serving(*arguments, settings=SETTINGS) as server:
        with ExitStack() as stack:
            one, other = open_stream(stack, server), open_stream(stack, server)
            start = next(one)["id"]
            assert metric(server, "vagus_streams") == 2
            play(server.http, "b")
            for command in ("/pet", "/feed"):
                play(server.http, "a", command)
            seen = changes(one, 2)
            assert changes(other, 2) == seen

        for command in ("/play", "/stoke"):  # while nobody listens
            play(server.http, "a", command)
        with ExitStack() as stack:
            resumed = open_stream(stack, server, **{"Last-Event-ID": seen[-1]["id"]})
            whole = open_stream(stack, server, **{"Last-Event-ID": start})
            play(server.http, "a", "/pet")
            seen += changes(resumed, 3)
            assert changes(whole, 5) == seen
        commands = [block["data"]["command"].removeprefix("cmd_") for block in seen]
        assert commands == ["pet", "feed", "play", "stoke", "pet"]
        assert {(b["event"], b["data"]["being_id"]) for b in seen} == {("dlc/change", "a")}

        def send(_):
            with server.client() as http:
                return ok(tell(http, "busy-being", HELLO))

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(send, range(40)))
        assert heard(server.http, "busy-being") == 40
        assert metric(server, 'vagus_events_total{type="user_message"}') == 40
        assert "busy-being" not in server.http.get("/metrics").text


def test_a_database_that_is_away_is_a_503_until_it_is_back(postgres_server):
    with (
        postgres_server(fsync="off") as database,
        serving("--habitat", database.new_database(), settings=SETTINGS) as server,
        server.http.stream("GET", "/v1/changes?topics=dlc/change") as stream,
    ):
        http = server.http
        ok(tell(http, "a", HELLO))
        database.stop()
        for response in (tell(http, "a", HELLO), http.get("/healthz"), http.get("/v1/changes")):
            assert refused(response, 503) and response.headers["Retry-After"]
        database.start()
        assert any(http.get("/healthz").is_success for _ in range(10))
        play(http, "a")
        assert heard(http, "a") == 1
        assert changes(blocks(stream), 1)[0]["data"]["command"] == "cmd_stoke"


def test_an_urge_goes_to_one_caller(tmp_path):
    config = vagus.Config(timezone="UTC")
    file, week_ago = tmp_path / "beings.db", time.time() - 7 * 86_400
    zone = f"Etc/GMT{time.gmtime().tm_hour - 12:+d}"  # in which it is noon
    with vagus.blocking.open_habitat(file, config=config, clock=lambda: week_ago) as habitat:
        habitat.configure("lonely", timezone=zone)
        habitat.being("lonely").emit(vagus.UserMessage("hello"))
    with serving("--habitat", file) as server:
        (urge,) = ok(server.http.post("/v1/urges/take", json={"wait": 30}))["urges"]
        assert urge["being_id"] == "lonely" and urge["reason"]
        assert ok(server.http.post("/v1/urges/take")) == {"urges": []}


def test_sigterm_finishes_the_calls_under_way_and_ends_the_streams(tmp_path):
    with serving("--habitat", tmp_path / "beings.db") as server, ThreadPoolExecutor() as threads:
        with server.http.stream("GET", "/v1/changes") as stream:
            waiting = threads.submit(server.http.post, "/v1/urges/take", json={"wait": 300})
            while metric(server, "vagus_streams") < 2:
                time.sleep(0.01)

            def body():
                yield b'{"events": '
                ok(server.http.get("/healthz"))  # so the server has begun with this request
                server.process.terminate()
                assert ok(waiting.result()) == {"urges": []}
                yield b'[{"type": "user_message"}]}'

            ok(server.http.post(path("a", "/events"), content=body()))
            assert changes(blocks(stream), 1) == []
        assert server.process.wait(60) == 0
        assert len(server.log.splitlines()) == 1
    with vagus.blocking.open_habitat(tmp_path / "beings.db") as habitat:
        assert habitat.ids() == ["a"]
