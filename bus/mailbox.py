"""An actor's mailbox: a bounded queue with one receiver.

Waking actors is most of what a tick costs besides its rules. A trio memory channel serves many
senders and receivers, so this one-receiver queue, built on `trio.lowlevel`, does less per message.
"""

from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Generator
from typing import Any, TypeVar

import trio
from outcome import Error, Outcome
from trio.lowlevel import Abort, Task, current_task, reschedule, wait_task_rescheduled

T = TypeVar("T")


class _Handover(Outcome[Any]):
    """How a waiting receiver gets its message. Unlike `outcome.Value`, one serves every time."""

    __slots__ = ("message",)
    message: Any

    def unwrap(self) -> Any:
        message, self.message = self.message, None
        return message

    def send(self, gen: Generator[T, Any, object]) -> T:
        return gen.send(self.unwrap())

    async def asend(self, agen: AsyncGenerator[T, Any]) -> T:
        return await agen.asend(self.unwrap())


def _keep_waiting(_: object) -> Abort:
    return Abort.FAILED


class Mailbox(trio.abc.ReceiveChannel[T]):
    """Holds up to `capacity` messages. Unless `cancellable`, a waiting receiver keeps waiting."""

    __slots__ = ("_cancellable", "_capacity", "_closed", "_handover", "_queue", "_receiver")

    def __init__(self, capacity: int, *, cancellable: bool = True) -> None:
        self._capacity = capacity
        self._cancellable = cancellable
        self._queue: deque[T] | None = None  # It is made on demand: an empty one takes 760 bytes.
        self._receiver: Task | None = None  # It is set only while the receiver waits.
        self._handover = _Handover()
        self._closed = False

    def tell(self, message: T) -> None:
        """Delivers a message without waiting.

        Raises `trio.WouldBlock` if the mailbox is full, and `trio.ClosedResourceError` if closed.
        """
        if receiver := self._receiver:
            self._receiver, self._handover.message = None, message
            reschedule(receiver, self._handover)
            return
        if self._closed:
            raise trio.ClosedResourceError
        if self._queue is None:
            self._queue = deque()
        if len(self._queue) >= self._capacity:
            raise trio.WouldBlock
        self._queue.append(message)

    async def receive(self) -> T:
        """Waits for the next message. Cancelling it loses none.

        Raises `trio.EndOfChannel` once the mailbox is closed and empty.
        """
        return await self.expect()

    def expect(self) -> Awaitable[T]:
        """Does the same with one coroutine less, for a task that awaits the result at once."""
        if self._queue or self._closed:
            return self._take()
        self._receiver = current_task()
        return wait_task_rescheduled(self._abort if self._cancellable else _keep_waiting)

    async def _take(self) -> T:
        await trio.lowlevel.checkpoint()
        if not self._queue:
            raise trio.EndOfChannel
        return self._queue.popleft()

    def _abort(self, _: object) -> Abort:
        self._receiver = None
        return Abort.SUCCEEDED

    def close(self) -> None:
        """Refuses further messages. The receiver still gets those that are queued."""
        self._closed = True
        if receiver := self._receiver:
            self._receiver = None
            reschedule(receiver, Error(trio.EndOfChannel()))

    async def aclose(self) -> None:
        """Does the same as `close`, as trio's channel interface requires."""
        self.close()
        await trio.lowlevel.checkpoint()
