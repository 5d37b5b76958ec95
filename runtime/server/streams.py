"""Requests that stay open: streams of changes or readings, and waits for an urge."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
from litestar.types import Receive, Send
from prometheus_client import Gauge

from vagus.api.subscription import Subscription
from vagus.habitat.api import Changes
from vagus.server.errors import refusal

HEARTBEAT = 15.0  # seconds; proxies close a connection that is silent for long
# Streams take turns to write, a millisecond each, so that a thousand leave time for the calls.
TURN = 0.001
FRAMES_KEPT = 4_096
HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"x-accel-buffering", b"no"),
]
T = TypeVar("T")


class Streams:
    def __init__(self, most: int, gauge: Gauge) -> None:
        self._most, self._gauge = most, gauge
        self._open = 0
        self._ending = asyncio.Event()
        self._turns = asyncio.Lock()
        self._frames: dict[int, tuple[object, bytes]] = {}

    def end(self) -> None:
        """Ends those that are open, and any that come."""
        self._ending.set()

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._open >= self._most:
            raise refusal(429, f"this worker has its {self._most:,} streams open already")
        self._open += 1
        try:
            with self._gauge.track_inprogress():
                yield
        finally:
            self._open -= 1

    async def while_wanted(self, work: Coroutine[Any, Any, T], receive: Receive) -> T | None:
        """The result of `work`, or None if the client left or the server is stopping."""
        task = asyncio.create_task(work)
        tasks = [task, *map(asyncio.create_task, (_gone(receive), self._ending.wait()))]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for one in tasks:
                one.cancel()
        await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    async def send_events(self, changes: Subscription, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
        await self.while_wanted(self._pump(changes, send), receive)
        await send({"type": "http.response.body", "body": b"", "more_body": False})

    async def _pump(self, changes: Subscription, send: Send) -> None:
        """`send` waits for a slow reader, whose changes meanwhile stay in the database."""
        frame = self._frame_with_id if isinstance(changes, Changes) else _frame
        data = b"retry: 1000\n" + _heartbeat(changes)
        while True:
            await send({"type": "http.response.body", "body": data, "more_body": True})
            try:
                async with asyncio.timeout(HEARTBEAT):
                    first = await anext(changes)
            except TimeoutError:
                data = _heartbeat(changes)
            except StopAsyncIteration:
                return
            else:
                async with self._turns:
                    await asyncio.sleep(TURN)
                data = b"".join(map(frame, (first, *changes.drain())))

    def _frame_with_id(self, change: Any) -> bytes:
        """Streams share each change, so it is encoded once. Holding it keeps its `id` its own."""
        if known := self._frames.get(id(change)):
            return known[1]
        if len(self._frames) >= FRAMES_KEPT:
            self._frames.clear()
        frame = f"id: {change.cursor}\n".encode() + _frame(change)
        self._frames[id(change)] = change, frame
        return frame


def _frame(message: Any) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (message.topic.encode(), msgspec.json.encode(message))


def _heartbeat(changes: Subscription) -> bytes:
    """An id with no data is no event, but gives a client that has had none a place to resume."""
    cursor = changes.cursor if isinstance(changes, Changes) else None
    return b":\n\n" if cursor is None else f"id: {cursor}\n\n".encode()


async def _gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
