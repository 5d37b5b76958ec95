"""How a host reaches a being's trio side: directly under trio, and else across a thread.

One thread runs trio for all the beings whose hosts do not, and ends with the last of them. Nothing
in it waits for a host. Each request gives a future, which the host waits for in its own way, so a
host that is interrupted or goes away never leaves a being half closed.

asyncio is imported where it is used, so that the commands start without it.
"""

import atexit
import os
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, suppress
from typing import Any, Generic, Protocol, TypeVar

import trio

from vagus.bus.errors import ClosedError
from vagus.bus.subscriptions import Inbox
from vagus.live.driver import Driver
from vagus.live.opening import Plan, open_driver
from vagus.live.waiters import AsyncioWaiter, BlockingWaiter, Waiter

T = TypeVar("T")


class Portal(Protocol):
    def call(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> Awaitable[T]:
        """Runs an async function on the trio side, and forwards the caller's cancellation."""

    def soon(self, function: Callable[..., object], *arguments: Any) -> None:
        """Runs a plain function there without waiting, so even a cancelled caller can."""

    async def wait(self, inbox: Inbox) -> None:
        """Lets other tasks run, and returns at the latest once the inbox is `ready`."""


class Direct:
    def call(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> Awaitable[T]:
        return function(*arguments)

    def soon(self, function: Callable[..., object], *arguments: Any) -> None:
        function(*arguments)

    async def wait(self, inbox: Inbox) -> None:
        if inbox.ready:
            await trio.lowlevel.checkpoint()
            return
        task = trio.lowlevel.current_task()

        def abort(_: object) -> trio.lowlevel.Abort:
            inbox.wake = None
            return trio.lowlevel.Abort.SUCCEEDED

        inbox.wake = lambda: trio.lowlevel.reschedule(task)
        await trio.lowlevel.wait_task_rescheduled(abort)


DIRECT = Direct()


@asynccontextmanager
async def host(plan: Plan) -> AsyncIterator[tuple[Driver, Portal]]:
    """Opens a being for whichever event loop the caller is on."""
    portal = DIRECT if trio.lowlevel.in_trio_task() else AsyncioPortal(Guest(plan))
    async with portal.open() if isinstance(portal, Crossing) else open_driver(plan) as driver:
        yield driver, portal


# The host's side of the thread


class Crossing(Waiter):
    """The two portals differ only in how they wait for a future."""

    def __init__(self, guest: "Guest") -> None:
        super().__init__()
        self.guest = guest

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Driver]:
        guest, collected = self.guest, False
        try:
            guest.start()
            await self.until(guest.opened)
            if (driver := guest.opened.result()) is None:
                raise guest.ended.exception() or ClosedError("the program is exiting")
            yield driver
        except GeneratorExit:
            collected = not self._can_wait()
            raise
        finally:
            guest.close()
            if not collected:
                try:
                    await self.until_regardless(guest.ended)
                finally:
                    if guest.ended.done():
                        guest.join()
        guest.ended.result()

    def _can_wait(self) -> bool:
        return True

    async def call(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        job = Job(function, *arguments)
        self.guest.submit(job)
        try:
            await self.until(job.done)
        except GeneratorExit:
            raise
        except BaseException:  # a cancellation, or Ctrl-C
            self.guest.soon(job.cancel)
            await self.until(job.done)  # so that nothing happens behind the caller's back
            raise
        return job.done.result()

    def post(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> Future[T]:
        """Like `call`, without waiting."""
        self.guest.submit(job := Job(function, *arguments))
        return job.done

    def soon(self, function: Callable[..., object], *arguments: Any) -> None:
        self.guest.soon(function, *arguments)


class AsyncioPortal(Crossing, AsyncioWaiter):
    def _can_wait(self) -> bool:
        """Not if the garbage collector is closing a task whose loop has gone."""
        if sys.is_finalizing():  # when nothing can be imported any more
            return False
        import asyncio

        try:
            return asyncio.current_task() is not None
        except RuntimeError:
            return False


class BlockingPortal(Crossing, BlockingWaiter):
    pass


def finish(work: Awaitable[T]) -> T:
    """The result of something that awaits only a `BlockingPortal`."""
    try:
        next(work.__await__())
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("a blocking call tried to suspend")


# The thread's own side


class Job(Generic[T]):
    """One call to a being. If it was cancelled in time, its future is cancelled too."""

    def __init__(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> None:
        self.done: Future[T] = Future()
        self._function, self._arguments = function, arguments
        self._scope: trio.CancelScope | None = None

    def cancel(self) -> None:
        if self._scope:
            self._scope.cancel()
        else:
            self.done.cancel()  # which does nothing to one that has ended

    async def run(self, scope: trio.CancelScope) -> None:
        """`scope` is that of the task, which uses it for one job after another."""
        if self.done.cancelled():
            return
        self._scope = scope
        try:
            self.done.set_result(await self._function(*self._arguments))
        except trio.Cancelled:
            self.done.cancel()
            raise
        except BaseException as error:
            self.done.set_exception(error)
        finally:
            self._scope = None


class Guest:
    """A being in the shared thread. Any other thread may call these methods.

    `opened` has the driver, or None if there will be none. `ended` is done once the state is saved
    and the lock released, and has the error of opening or of closing.
    """

    def __init__(self, plan: Plan) -> None:
        self.opened: Future[Driver | None] = Future()
        self.ended: Future[None] = Future()
        self._plan = plan
        self._opening = trio.CancelScope()
        self._calls: trio.Nursery
        self._jobs: deque[Job[Any]] = deque()
        self._idle = trio.lowlevel.ParkingLot()  # It holds a task that is kept for the next job.
        self._stopped = trio.Event()
        self._thread: _Thread | None = None
        self._leaving = False

    def start(self) -> None:
        global _current
        with _lock:
            self._thread = thread = _current = _current or _Thread()
            thread.guests.add(self)
            thread.token.run_sync_soon(thread.nursery.start_soon, self._live, thread)

    def submit(self, job: Job[Any]) -> None:
        with _lock:
            if self._leaving:
                raise ClosedError("the being has closed")
            self._jobs.append(job)
            self.soon(self._find_worker)

    def soon(self, function: Callable[..., object], *arguments: Any) -> None:
        if self._thread:
            with suppress(trio.RunFinishedError):
                self._thread.token.run_sync_soon(function, *arguments)

    def close(self) -> None:
        """Gives up opening, or closes after the calls that came earlier."""
        with _lock:
            if not self._leaving:
                self._leaving = True
                if not self._thread:
                    self.ended.set_result(None)
                self.soon(self._stop)

    def join(self) -> None:
        """After `ended`: if this was the last being, waits the moment its thread takes to end."""
        if self._thread and not self._thread.guests:
            self._thread.join()

    def _stop(self) -> None:
        self._stopped.set()
        self._idle.unpark_all()
        if not self.opened.done():
            self._opening.cancel()

    async def _live(self, thread: "_Thread") -> None:
        failure: BaseException | None = None
        async with trio.open_nursery() as self._calls:
            try:
                with self._opening:
                    async with open_driver(self._plan) as driver:
                        driver.shares_loop = False
                        self.opened.set_result(driver)
                        await self._after_earlier_calls()
            except BaseException as error:
                failure = error
            self.close()
            await self._after_earlier_calls()  # if the being broke down, these find it closed
        thread.dismiss(self)
        if failure:
            self.ended.set_exception(failure)
        else:
            self.ended.set_result(None)
        if not self.opened.done():
            self.opened.set_result(None)

    async def _after_earlier_calls(self) -> None:
        """Returns after `close`, once each call that came before it has begun."""
        await self._stopped.wait()
        await trio.lowlevel.checkpoint()

    def _find_worker(self) -> None:
        if not self._idle.unpark():
            self._calls.start_soon(self._work)

    async def _work(self) -> None:
        """trio shuffles tasks that wake together, so none is given its job beforehand."""
        with trio.CancelScope() as scope:
            while self._jobs:
                await self._jobs.popleft().run(scope)
                if scope.cancel_called or self._idle or self._stopped.is_set():
                    return
                await self._idle.park()


class _Thread(threading.Thread):
    token: trio.lowlevel.TrioToken
    nursery: trio.Nursery

    def __init__(self) -> None:
        # A daemon, or a being that is never closed would keep the program from reaching its exit.
        super().__init__(name="vagus", daemon=True)
        self.guests: set[Guest] = set()
        self._running: Future[None] = Future()
        self.start()
        self._running.result()

    def run(self) -> None:
        try:
            trio.run(self._main)
        except Exception as error:  # no file descriptor was left for trio, say
            self._running.set_exception(error)

    async def _main(self) -> None:
        async with trio.open_nursery() as self.nursery:
            self.token = trio.lowlevel.current_trio_token()
            self._running.set_result(None)
            await trio.sleep_forever()

    def dismiss(self, guest: Guest) -> None:
        global _current
        with _lock:
            self.guests.remove(guest)
            if not self.guests:
                _current = None
                self.nursery.cancel_scope.cancel()


_lock = threading.RLock()  # re-entrant, as the garbage collector may close a forgotten being
_current: _Thread | None = None


@atexit.register
def _close_all() -> None:
    """For a loop that was stopped, as by Ctrl-C, and never ran its tasks to their end."""
    with _lock:
        guests = list(_current.guests) if _current else []
    for guest in guests:
        guest.close()
    wait([guest.ended for guest in guests])
    for guest in guests:
        guest.join()


def _forget_the_parents_thread() -> None:
    global _current, _lock
    for guest in _current.guests if _current else ():
        guest._leaving, guest._thread = True, None
        guest.ended = Future()
        guest.ended.set_result(None)
    _current, _lock = None, threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents_thread)
