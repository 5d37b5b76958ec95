"""An actor's mailbox: a bounded queue with one receiver, who is woken at the least cost."""

from collections import deque
from collections.abc import Coroutine
from typing import Any, Generic, TypeVar

import trio
from outcome import Error
from trio.lowlevel import Abort, Task, current_task, reschedule, wait_task_rescheduled

T = TypeVar("T")


class Delivery(Generic[T]):
    """What `reschedule` hands to a waiting task. Unlike `outcome.Value`, it can be used again."""

    __slots__ = ("message",)
    message: T

    def unwrap(self) -> T:
        message = self.message
        del self.message
        return message


class Mailbox(trio.abc.ReceiveChannel[T]):
    """With only one receiver, it needs none of the bookkeeping of a memory channel."""

    __slots__ = ("_capacity", "_closed", "_delivery", "_queue", "_waiting")

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._queue: deque[T] | None = None  # made on demand: an empty deque takes 760 bytes
        self._waiting: Task | None = None
        self._delivery: Any = Delivery()
        self._closed = False

    def tell(self, message: T) -> None:
        """Never waits. Raises `trio.WouldBlock` if the mailbox is full."""
        if waiting := self._waiting:
            self._waiting = None
            self._delivery.message = message
            reschedule(waiting, self._delivery)
            return
        if self._closed:
            raise trio.ClosedResourceError
        if self._queue is None:
            self._queue = deque()
        if len(self._queue) >= self._capacity:
            raise trio.WouldBlock
        self._queue.append(message)

    def receive(self) -> Coroutine[Any, Any, T]:
        """Await it at once. If it is cancelled, no message is lost."""
        if self._queue or self._closed:
            return self._take()
        self._waiting = current_task()
        return wait_task_rescheduled(self._abort)

    async def _take(self) -> T:
        await trio.lowlevel.checkpoint()
        if not self._queue:
            raise trio.EndOfChannel
        return self._queue.popleft()

    def _abort(self, _: object) -> Abort:
        self._waiting = None
        return Abort.SUCCEEDED

    def close(self) -> None:
        """The receiver still gets what is queued."""
        self._closed = True
        if waiting := self._waiting:
            self._waiting = None
            reschedule(waiting, Error(trio.EndOfChannel()))

    async def aclose(self) -> None:
        self.close()
        await trio.lowlevel.checkpoint()
