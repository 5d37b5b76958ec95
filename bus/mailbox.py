"""An actor's mailbox: a bounded queue with one receiver, who is woken at the least cost.

Waking actors is most of what a tick costs besides its rules. `wait_task_rescheduled` builds the
same request to trio's scheduler on every call, and `reschedule` a new `Outcome`. A mailbox has that
request built once and hands it in again, and gives `reschedule` the message itself.
"""

import types
from collections import deque
from collections.abc import Generator
from typing import Any, TypeVar

import trio
from outcome import Error
from trio.lowlevel import Abort, Task, current_task, reschedule, wait_task_rescheduled

T = TypeVar("T")


class Mailbox(trio.abc.ReceiveChannel[T]):
    __slots__ = ("_cancellable", "_capacity", "_closed", "_queue", "_receiver", "_sleep")

    def __init__(self, capacity: int, *, cancellable: bool = True) -> None:
        self._capacity = capacity
        self._cancellable = cancellable
        self._queue: deque[T] | None = None  # made on demand: an empty deque takes 760 bytes
        self._receiver: Task | None = None  # while it is asleep
        self._closed = False
        waiting = wait_task_rescheduled(self._abort)
        self._sleep = waiting.send(None)
        waiting.close()

    def tell(self, message: T) -> None:
        """Never waits. Raises `trio.WouldBlock` if the mailbox is full."""
        if receiver := self._receiver:
            self._receiver = None
            reschedule(receiver, message)  # type: ignore[arg-type]
            return
        if self._closed:
            raise trio.ClosedResourceError
        if self._queue is None:
            self._queue = deque()
        if len(self._queue) >= self._capacity:
            raise trio.WouldBlock
        self._queue.append(message)

    @types.coroutine
    def receive(self) -> Generator[Any, Any, T]:
        """If it is cancelled, no message is lost."""
        if self._queue or self._closed:
            return (yield from self._take().__await__())
        self._receiver = current_task()
        sent = yield self._sleep
        message: T = sent.unwrap() if type(sent) is Error else sent  # raises if cancelled or closed
        return message

    async def _take(self) -> T:
        await trio.lowlevel.checkpoint()
        if not self._queue:
            raise trio.EndOfChannel
        return self._queue.popleft()

    def _abort(self, _: object) -> Abort:
        if not self._cancellable:
            return Abort.FAILED
        self._receiver = None
        return Abort.SUCCEEDED

    def close(self) -> None:
        """The receiver still gets what is queued."""
        self._closed = True
        if receiver := self._receiver:
            self._receiver = None
            reschedule(receiver, Error(trio.EndOfChannel()))

    async def aclose(self) -> None:
        self.close()
        await trio.lowlevel.checkpoint()
