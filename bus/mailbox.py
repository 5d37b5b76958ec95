"""An actor's mailbox: a bounded queue with one receiver.

Waking actors is most of what a tick costs besides its rules. A trio memory channel serves many
senders and receivers, so this one-receiver queue, built on `trio.lowlevel`, does less per message.
"""

from typing import TypeVar

import trio
from trio.lowlevel import Abort, Task, current_task, reschedule, wait_task_rescheduled

T = TypeVar("T")


class Mailbox(trio.abc.ReceiveChannel[T]):
    """Holds up to `capacity` messages. Unless `cancellable`, a waiting receiver keeps waiting."""

    __slots__ = ("_cancellable", "_capacity", "_closed", "_queue", "_receiver")

    def __init__(self, capacity: int, *, cancellable: bool = True) -> None:
        self._capacity = capacity
        self._cancellable = cancellable
        self._queue: list[T] = []  # It stays short, and an empty deque takes 760 bytes.
        self._receiver: Task | None = None  # It is set only while the receiver waits.
        self._closed = False

    def tell(self, message: T) -> None:
        """Delivers a message without waiting.

        Raises `trio.WouldBlock` if the mailbox is full, and `trio.ClosedResourceError` if closed.
        """
        if receiver := self._receiver:
            self._receiver = None
            reschedule(receiver)
        elif self._closed:
            raise trio.ClosedResourceError
        elif len(self._queue) >= self._capacity:
            raise trio.WouldBlock
        self._queue.append(message)

    async def receive(self) -> T:
        """Waits for the next message. Cancelling it loses none.

        Raises `trio.EndOfChannel` once the mailbox is closed and empty.
        """
        if self._queue or self._closed:
            await trio.lowlevel.checkpoint()
        else:
            self._receiver = current_task()
            await wait_task_rescheduled(self._abort)
        if not self._queue:
            raise trio.EndOfChannel
        return self._queue.pop(0)

    def _abort(self, _: object) -> Abort:
        if not self._cancellable:
            return Abort.FAILED
        self._receiver = None
        return Abort.SUCCEEDED

    def close(self) -> None:
        """Refuses further messages. The receiver still gets those that are queued."""
        self._closed = True
        if receiver := self._receiver:
            self._receiver = None
            reschedule(receiver)

    async def aclose(self) -> None:
        """Does the same as `close`, as trio's channel interface requires."""
        self.close()
        await trio.lowlevel.checkpoint()
