"""Worker threads of Vagus's own.

Many beings cannot starve their host of trio's threads, and none is left idle after a being has
closed, as trio's are for ten seconds.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TypeVar

import outcome
import trio

T = TypeVar("T")


class _Worker(threading.Thread):
    raise_cancel: Callable[[], NoReturn] | None = None

    def abort(self, raise_cancel: Callable[[], NoReturn]) -> trio.lowlevel.Abort:
        self.raise_cancel = raise_cancel
        return trio.lowlevel.Abort.FAILED


def check_cancelled() -> None:
    """Long work calls this now and then, to stop if its caller was cancelled."""
    if isinstance(thread := threading.current_thread(), _Worker) and thread.raise_cancel:
        thread.raise_cancel()


class Workers:
    """At most `count` threads for one kind of work, in each run of trio."""

    def __init__(self, kind: str, count: int) -> None:
        self._name, self._count = f"vagus.{kind}", count
        self._limiter = trio.lowlevel.RunVar[trio.CapacityLimiter](kind)

    @trio.lowlevel.enable_ki_protection
    async def run(self, work: Callable[[], T]) -> T:
        """Once begun, the work runs to its end even if the caller is cancelled."""
        task, token = trio.lowlevel.current_task(), trio.lowlevel.current_trio_token()

        def report() -> None:
            token.run_sync_soon(trio.lowlevel.reschedule, task, outcome.capture(work))

        async with self.limiter:
            thread = _Worker(target=report, name=self._name, daemon=True)
            thread.start()
            try:
                result: T = await trio.lowlevel.wait_task_rescheduled(thread.abort)
                return result
            finally:
                thread.join()

    @property
    def limiter(self) -> trio.CapacityLimiter:
        with suppress(LookupError):
            return self._limiter.get()
        self._limiter.set(limiter := trio.CapacityLimiter(self._count))
        return limiter


SCANNERS = Workers("scanners", 2)
WRITERS = Workers("writers", 8)
WAITERS = Workers("waiters", 40)  # searches, and waiting for a watcher to end
