"""Puts one task to sleep and wakes it with a message, at the least cost that trio allows.

Waking actors is most of what a tick costs besides its rules. `wait_task_rescheduled` builds the
same request to the scheduler on every call, and `reschedule` wants a new `Outcome` every time. A
sleeper asks for that request once and hands it in again, and is its own outcome.
"""

import types
from collections.abc import Generator
from typing import Any, Generic, TypeVar

from trio.lowlevel import Abort, Task, current_task, reschedule, wait_task_rescheduled

T = TypeVar("T")


class Sleeper(Generic[T]):
    __slots__ = ("_cancellable", "_message", "_request", "task")
    _message: T

    def __init__(self, *, cancellable: bool) -> None:
        self.task: Task | None = None  # the one that is asleep
        self._cancellable = cancellable
        waiting = wait_task_rescheduled(self._abort)
        self._request = waiting.send(None)
        waiting.close()

    @types.coroutine
    def sleep(self) -> Generator[Any, Any, T]:
        self.task = current_task()
        message: T = (yield self._request).unwrap()
        return message

    def wake(self, message: T) -> None:
        task, self.task, self._message = self.task, None, message
        reschedule(task, self)  # type: ignore[arg-type]

    def unwrap(self) -> T:
        message = self._message
        del self._message
        return message

    def _abort(self, _: object) -> Abort:
        if not self._cancellable:
            return Abort.FAILED
        self.task = None
        return Abort.SUCCEEDED
