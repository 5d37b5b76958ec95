"""An actor's mailbox: a bounded queue with one receiver."""

from collections import deque
from collections.abc import Awaitable
from typing import TypeVar

import trio
from outcome import Error

from vagus.bus.sleeper import Sleeper

T = TypeVar("T")


class Mailbox(trio.abc.ReceiveChannel[T]):
    """With only one receiver, it needs none of the bookkeeping of a memory channel."""

    __slots__ = ("_capacity", "_closed", "_queue", "_receiver")

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._queue: deque[T] | None = None  # made on demand: an empty deque takes 760 bytes
        self._receiver: Sleeper[T] = Sleeper(cancellable=True)
        self._closed = False

    def tell(self, message: T) -> None:
        """Never waits. Raises `trio.WouldBlock` if the mailbox is full."""
        if self._receiver.task:
            self._receiver.wake(message)
            return
        if self._closed:
            raise trio.ClosedResourceError
        if self._queue is None:
            self._queue = deque()
        if len(self._queue) >= self._capacity:
            raise trio.WouldBlock
        self._queue.append(message)

    def receive(self) -> Awaitable[T]:  # type: ignore[override]
        """Await it at once. If it is cancelled, no message is lost."""
        return self._take() if self._queue or self._closed else self._receiver.sleep()

    async def _take(self) -> T:
        await trio.lowlevel.checkpoint()
        if not self._queue:
            raise trio.EndOfChannel
        return self._queue.popleft()

    def close(self) -> None:
        """The receiver still gets what is queued."""
        self._closed = True
        if waiting := self._receiver.task:
            self._receiver.task = None
            trio.lowlevel.reschedule(waiting, Error(trio.EndOfChannel()))

    async def aclose(self) -> None:
        self.close()
        await trio.lowlevel.checkpoint()
