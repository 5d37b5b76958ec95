"""An actor's mailbox: a queue with one receiver, who takes all that has come in one waking.

Waking actors is most of what a lone being's tick costs besides its rules. A trio memory channel
serves many senders and receivers, so this queue, built on `trio.lowlevel`, does less per message.
"""

from collections.abc import Awaitable
from typing import Generic, TypeVar

import trio
from trio.lowlevel import Abort, Task, current_task, reschedule, wait_task_rescheduled

T = TypeVar("T")


class Mailbox(Generic[T]):
    """It never refuses a message for lack of room, so its senders must limit what they send."""

    __slots__ = ("_messages", "_receiver", "closed")

    def __init__(self) -> None:
        self.closed = False
        self._messages: list[T] = []
        self._receiver: Task | None = None  # It is set only while the receiver waits.

    def tell(self, message: T) -> None:
        """Delivers a message without waiting. Raises `trio.ClosedResourceError` if closed."""
        if receiver := self._receiver:
            self._receiver = None
            reschedule(receiver)
        elif self.closed:
            raise trio.ClosedResourceError
        self._messages.append(message)

    def wait(self) -> Awaitable[object]:
        """Lets other tasks run until there is mail, or it is closed. Await the result at once.

        It cannot be cancelled, since a wave that has begun must end.
        """
        if self._messages or self.closed:
            return trio.lowlevel.cancel_shielded_checkpoint()
        self._receiver = current_task()
        return wait_task_rescheduled(_keep_waiting)

    def take(self) -> list[T]:
        """All the messages so far, oldest first."""
        messages, self._messages = self._messages, []
        return messages

    def close(self) -> None:
        """Refuses further messages. The receiver can still take those that have come."""
        self.closed = True
        if receiver := self._receiver:
            self._receiver = None
            reschedule(receiver)


def _keep_waiting(_: object) -> Abort:
    return Abort.FAILED
