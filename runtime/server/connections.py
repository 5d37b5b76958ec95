"""Bounds the size of a request's head, and the time that a request takes to arrive.

uvicorn bounds neither, and an ASGI application hears of a request only once its head is whole.
But uvicorn takes an event loop of ours, and that puts a `Guard` in front of each connection.
"""

import asyncio
import multiprocessing
import sys
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import Any, cast

import httptools

from vagus.bus import limits
from vagus.server.errors import JSON, error_body

SLOWEST_BODY = 500  # bytes a second, below which a body runs out of time even if it never pauses


def guarded_loop(seconds: float) -> asyncio.AbstractEventLoop:
    """The loop that uvicorn would choose, whose servers wait `seconds` for a request."""
    base: Any
    if sys.platform != "win32":
        from uvloop import Loop as base
    elif multiprocessing.parent_process():  # The proactor cannot share a socket with others.
        base = asyncio.SelectorEventLoop
    else:
        base = asyncio.ProactorEventLoop

    class Loop(base):  # type: ignore[misc]
        async def create_server(self, factory: Callable[[], Any], *args: Any, **more: Any) -> Any:
            return await super().create_server(lambda: Guard(factory(), seconds), *args, **more)

    return Loop()


class Guard(asyncio.Protocol):
    """Passes a connection on to `server`, and follows its requests with a parser of its own."""

    def __init__(self, server: asyncio.Protocol, seconds: float) -> None:
        self._server, self._seconds = server, seconds
        self._loop = asyncio.get_running_loop()
        self._parser = httptools.HttpRequestParser(self)
        self._room = limits.HEAD_BYTES  # for what is not a body: a head, or trailers
        self._deadline: float | None = None  # None between requests
        self._timer: asyncio.TimerHandle | None = None
        self._has_begun = self._is_refused = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._server.connection_made(transport)
        self._start_clock()

    def data_received(self, data: bytes) -> None:
        if self._is_refused:
            return None
        if self._deadline is None:  # Blank lines begin no request, but use up its time.
            self._start_clock()
        rest = memoryview(data)
        while rest:
            piece, rest = rest[: self._room], rest[self._room :]
            self._room -= len(piece)
            # The server answers what is not HTTP.
            with suppress(httptools.HttpParserError, httptools.HttpParserUpgrade):
                self._parser.feed_data(piece)
            if not self._room:
                cause = f"the URL and the headers are larger than {limits.HEAD_BYTES:,} bytes"
                return self._refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, cause)
        return self._server.data_received(data)

    def eof_received(self) -> bool | None:
        return None if self._is_refused else self._server.eof_received()

    def pause_writing(self) -> None:
        self._server.pause_writing()

    def resume_writing(self) -> None:
        self._server.resume_writing()

    def connection_lost(self, error: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        if not self._is_refused:
            self._server.connection_lost(error)
        del self._parser  # which refers back to this

    # The parser calls these.

    def on_message_begin(self) -> None:
        self._has_begun = True
        if self._deadline is None:
            self._start_clock()

    def on_headers_complete(self) -> None:
        self._room = limits.HEAD_BYTES
        self._start_clock()

    def on_body(self, body: bytes) -> None:
        self._room = limits.HEAD_BYTES
        earned = (self._deadline or 0) + len(body) / SLOWEST_BODY
        self._deadline = min(earned, self._loop.time() + self._seconds)

    def on_message_complete(self) -> None:
        self._room, self._deadline, self._has_begun = limits.HEAD_BYTES, None, False

    def _start_clock(self) -> None:
        self._deadline = self._loop.time() + self._seconds
        self._timer = self._timer or self._loop.call_at(self._deadline, self._check_time)

    def _check_time(self) -> None:
        self._timer = None
        if self._deadline is None or self._transport.is_closing():
            return
        if self._deadline > self._loop.time():
            self._timer = self._loop.call_at(self._deadline, self._check_time)
        elif not self._transport.is_reading():  # It is the server that is behind.
            self._start_clock()
        elif self._has_begun and not self._is_refused:
            cause = f"the request did not arrive within {self._seconds:g} seconds"
            self._refuse(HTTPStatus.REQUEST_TIMEOUT, cause)
        else:
            self._transport.close()

    def _refuse(self, status: HTTPStatus, cause: str) -> None:
        """To close on a client that is still sending would reset it before it reads the answer."""
        self._is_refused, body = True, error_body(cause)
        self._server.connection_lost(ConnectionAbortedError(cause))
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-type: {JSON}\r\n"
            f"content-length: {len(body)}\r\nconnection: close\r\n\r\n"
        )
        self._transport.write(head.encode() + body)
        self._transport.write_eof()
        self._start_clock()
