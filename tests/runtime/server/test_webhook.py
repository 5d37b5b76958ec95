"""`--webhook`, against a receiver that verifies with the library of the specification's makers."""

import io
import queue
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from bench.serving import serving
from tests.runtime.server.calls import HELLO, SETTINGS, ok, path, tell
from tests.support import refusal, vagus

SECRET = "whsec_" + "c2VjcmV0" * 5 + "cw=="


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.posts.put((body, dict(self.headers)))
        if status := self.server.statuses.get(timeout=60):  # With None, it just hangs up.
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def hooked():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        receiver.posts, receiver.statuses = queue.Queue(), queue.Queue()
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{receiver.server_port}/a-secret-path"
        env = {"VAGUS_WEBHOOK_SECRET": f"{SECRET}\n"}
        with serving("--webhook", url, "--clock", "manual", settings=SETTINGS, env=env) as server:
            server.receiver = receiver
            ok(server.http.put("/v1/clock", json={"now": "2026-03-02 12:00"}))
            yield server
            assert not any(word in server.log for word in ("Traceback", "secret-path", SECRET))
        receiver.shutdown()
    assert server.process.returncode == 0


@pytest.fixture
def posts(hooked, me):
    """Makes a being lonely, answers its urge's posts with these statuses, and returns them."""

    def answered(*statuses):
        ok(tell(hooked.http, me, HELLO))
        ok(hooked.http.put("/v1/clock", json={"advance": "3d"}))
        for status in statuses:
            hooked.receiver.statuses.put(status)
        return [hooked.receiver.posts.get(timeout=60) for _ in statuses]

    yield answered
    hooked.http.delete(path(me))
    assert hooked.receiver.posts.empty()


def undelivered(server, being):
    export = zipfile.ZipFile(io.BytesIO(server.http.get(path(being, "/export")).content))
    return sum(export.read(name).count(b'"urge_undelivered"') for name in export.namelist())


def wait_until_undelivered(server, being):
    deadline = time.monotonic() + 60
    while not undelivered(server, being):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_urge_is_signed_and_retried_under_one_id(hooked, posts, me):
    tries = posts(None, 503, 204)
    first, *later = (Webhook(SECRET).verify(*one) for one in tries)
    assert later == [first, first] and len({headers["webhook-id"] for _, headers in tries}) == 1
    assert (first["type"], first["timestamp"]) == ("urge", first["data"]["at"])
    assert first["data"]["being_id"] == me and first["data"]["prompt"]
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(tries[0][0] + b" ", tries[0][1])
    assert not undelivered(hooked, me)


def test_an_urge_that_fails_four_times_counts_as_undelivered(hooked, posts, me):
    posts(500, 307, 429, 404)
    wait_until_undelivered(hooked, me)
    assert "the webhook answered 404" in hooked.log


def test_a_receiver_that_is_gone_gets_no_more_and_the_urges_wait(hooked, posts, me):
    posts(410)
    wait_until_undelivered(hooked, me)
    ok(hooked.http.put("/v1/clock", json={"advance": "3d"}))
    assert ok(hooked.http.post("/v1/urges/take", json={"wait": 30}))["urges"]


@pytest.mark.parametrize(
    ("url", "secret", "named"),
    [("localhost:9/hook", SECRET, "http://"), ("http://127.0.0.1:9", "hunter 2!", "base64")],
)
def test_a_wrong_url_or_secret_is_refused_at_the_start(tmp_path, url, secret, named):
    env = {"VAGUS_WEBHOOK_SECRET": secret}
    done = vagus("serve", "--port", 0, "--webhook", url, cwd=tmp_path, env=env, process=True)
    assert named in refusal(done) and secret not in done.stderr
