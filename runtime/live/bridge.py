"""Carries calls into a run of trio from any thread: submit a call, and get a future."""

import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any, TypeVar

import trio

from vagus.bus.errors import ClosedError, InputError
from vagus.bus.subscriptions import Inbox
from vagus.live.waiters import is_blocking, until, until_ready, until_regardless

T = TypeVar("T")


class Job(Future[T]):
    """A submitted call. If its `scope` is cancelled in time, so is the future."""

    def __init__(self, work: Callable[[], Awaitable[T]]) -> None:
        super().__init__()
        self.work, self.scope = work, trio.CancelScope()

    async def run(self) -> None:
        if self.cancelled():
            return
        with self.scope:
            try:
                settle = partial(self.set_result, await self.work())
            except trio.Cancelled:
                self.cancel()
                raise
            except BaseException as error:
                settle = partial(self.set_exception, error)
            if self.set_running_or_notify_cancel():
                settle()


class Bridge:
    """Leads into the run of trio in which it was made. Calls begin in the order of their coming."""

    def __init__(self) -> None:
        self.closed = False
        self.token = trio.lowlevel.current_trio_token()
        self._process, self._thread = os.getpid(), threading.current_thread()
        self._waiting: deque[Job[Any]] = deque()
        self._unfinished: set[Job[Any]] = set()
        self._lock = threading.RLock()  # re-entrant, as the garbage collector may end a turn

    def submit(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> Job[T]:
        """Has an async function run there, and does not wait. Raises `ClosedError`."""
        if os.getpid() != self._process:
            raise ClosedError("the being was opened before a fork; open it in each process")
        job = Job(partial(function, *arguments))
        with self._lock:
            if self.closed:
                raise ClosedError("the being has closed")
            self._unfinished.add(job)
            self._waiting.append(job)
            self.token.run_sync_soon(trio.lowlevel.spawn_system_task, self._run_next)
        return job

    def call(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> Awaitable[T]:
        """Like `submit`, but it waits, and passes on the caller's cancellation."""
        if self._is_here():
            if is_blocking():
                raise InputError("a being on this thread's trio loop cannot be called blocking")
            if not self._waiting:
                return function(*arguments)
        return self._call_across(function, *arguments)

    async def flush(self) -> None:
        """Returns once the calls that were submitted have begun."""
        if self._waiting and not self.closed:
            await self.call(trio.lowlevel.checkpoint)

    def soon(self, function: Callable[..., object], *arguments: Any) -> None:
        """Runs a plain function there without waiting, so even a cancelled caller can."""
        if self._is_here():
            function(*arguments)
        elif os.getpid() == self._process:
            with suppress(trio.RunFinishedError):
                self.token.run_sync_soon(function, *arguments)

    def wait(self, inbox: Inbox, timeout: float) -> Awaitable[None]:
        """Lets other tasks run, and returns once the inbox is `ready` or the time is up."""
        if timeout == inf and self._is_here() and not is_blocking():
            return _until_ready_here(inbox)
        return until_ready(inbox, timeout)

    async def close(self) -> None:
        """Refuses further calls, and waits for those that came before."""
        with self._lock:
            self.closed = True
        for job in self._unfinished.copy():
            await until_regardless(job)

    def _is_here(self) -> bool:
        return threading.current_thread() is self._thread and trio.lowlevel.in_trio_task()

    async def _call_across(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        job = self.submit(function, *arguments)
        try:
            await until(job)
        except GeneratorExit:
            raise
        except BaseException:  # a cancellation, or Ctrl-C
            self.soon(job.scope.cancel)
            await until_regardless(job)  # so that nothing happens behind the caller's back
            raise
        return job.result()

    async def _run_next(self) -> None:
        """trio shuffles tasks that start together, so none is given its job beforehand."""
        job = self._waiting.popleft()
        try:
            await job.run()
        finally:
            self._unfinished.discard(job)


async def _until_ready_here(inbox: Inbox) -> None:
    """A subscriber is woken at every tick, and on the being's own loop that needs no future."""
    if inbox.ready:
        await trio.lowlevel.checkpoint()
        return
    task = trio.lowlevel.current_task()

    def wake() -> None:
        inbox.wake = None
        trio.lowlevel.reschedule(task)

    def abort(_: object) -> trio.lowlevel.Abort:
        inbox.wake = None
        return trio.lowlevel.Abort.SUCCEEDED

    inbox.wake = wake
    await trio.lowlevel.wait_task_rescheduled(abort)
