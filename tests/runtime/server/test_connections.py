"""Requests that are too large to read, or that never end."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.serving import serving
from tests.runtime.server.calls import ok

HEAD = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"
POST = b"POST /v1/beings/a/events HTTP/1.1\r\nHost: localhost\r\n"


def talk(server, *pieces, pause=0):
    """All that the server says, up to its closing of the connection."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        for piece in pieces:
            connection.sendall(piece)
            time.sleep(pause)
        return connection.makefile("rb").read()


@pytest.mark.parametrize(
    "start",
    [
        HEAD + b"Cookie: " + b"a" * 70_000,
        HEAD + b"Cookie: " + b"a" * 60 * 2**20,
        HEAD + b"a: b\r\n" * 20_000 + b"c: d",
        b"GET /healthz?" + b"a" * 200_000 + b" HTTP/1.1\r\nHost: localhost",
        POST + b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\nTrailer: " + b"a" * 2**20,
    ],
    ids=["header", "huge header", "many headers", "target", "trailer"],
)
def test_an_oversized_head_is_a_431(server, http, start):
    said = talk(server, start + b"\r\nConnection: close\r\n\r\n")
    assert said.startswith(b"HTTP/1.1 431") and b"65,536 bytes" in said
    ok(http.get("/healthz"))


def test_the_limit_is_for_each_request_and_not_for_its_body(http):
    for _ in range(3):
        large = {"content": b" " * 2**20, "headers": {"Cookie": "a" * 60_000}}
        ok(http.post("/v1/urges/take", **large))


def test_a_half_sent_request_is_ended_and_a_slow_answer_is_not():
    with serving("--request-timeout", 1) as server, ThreadPoolExecutor(8) as threads:
        halves = [HEAD, POST + b"Content-Length: 9\r\n\r\n{", HEAD + b"\r\nGET /hea"]
        ended = [threads.submit(talk, server, half) for half in halves]
        silent = threads.submit(talk, server)
        waiting = threads.submit(server.http.post, "/v1/urges/take", json={"wait": 2})
        upload = POST + b"Connection: close\r\nContent-Length: 100000\r\n\r\n"
        steady = threads.submit(talk, server, upload, *[b" " * 5_000] * 20, pause=0.1)
        with pytest.raises(ConnectionError):  # A trickle does not keep it open.
            talk(server, upload, *[b" "] * 200, pause=0.1)
        assert all(b"HTTP/1.1 408" in one.result() for one in ended)
        assert silent.result() == b""
        assert steady.result().startswith(b"HTTP/1.1 200")
        ok(waiting.result())
        assert "Traceback" not in server.log
