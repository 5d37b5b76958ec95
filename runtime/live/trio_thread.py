"""One thread runs trio for all the beings whose hosts do not. It ends with the last of them.

Nothing here waits for a being. Each request gives a future, which the host waits for in its own
way, so a host that is interrupted or goes away never leaves a being half closed.
"""

import atexit
import math
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, Generic, TypeVar

import trio

from vagus.bus.errors import ClosedError
from vagus.live.driver import Life
from vagus.live.opening import Plan, open_life

T = TypeVar("T")


class Job(Generic[T]):
    """One call to a being. If it was cancelled in time, its future is cancelled too."""

    def __init__(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> None:
        self.done: Future[T] = Future()
        self.scope = trio.CancelScope()
        self._function, self._arguments = function, arguments

    async def run(self) -> None:
        try:
            with self.scope:
                return self.done.set_result(await self._function(*self._arguments))
            self.done.cancel()
        except BaseException as error:
            self.done.set_exception(error)


class Resident:
    """A being in the shared thread. Any other thread may call these methods.

    `opened` has the life, or None if there will be none. `ended` is done once the state is saved
    and the lock released, and has the error of opening or of closing.
    """

    def __init__(self, plan: Plan) -> None:
        self.opened: Future[Life | None] = Future()
        self.ended: Future[None] = Future()
        self._plan = plan
        self._opening = trio.CancelScope()
        self._send, self._jobs = trio.open_memory_channel[Job[Any]](math.inf)
        self._thread: _Thread | None = None
        self._leaving = False

    def start(self) -> None:
        global _current
        with _lock:
            self._thread = thread = _current = _current or _Thread()
            thread.residents.add(self)
            thread.token.run_sync_soon(thread.nursery.start_soon, self._live, thread)

    def submit(self, job: Job[Any]) -> None:
        with _lock:
            if self._leaving:
                raise ClosedError("the being has closed")
            self.soon(self._send.send_nowait, job)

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
        if self._thread and not self._thread.residents:
            self._thread.join()

    def _stop(self) -> None:
        self._send.close()
        if not self.opened.done():
            self._opening.cancel()

    async def _live(self, thread: "_Thread") -> None:
        failure: BaseException | None = None
        async with trio.open_nursery() as calls:
            try:
                with self._opening:
                    async with open_life(self._plan) as life:
                        self.opened.set_result(life)
                        await self._serve(calls)
            except BaseException as error:
                failure = error
            self.close()
            await self._serve(calls)  # if the being broke down, these find it closed
        thread.dismiss(self)
        if failure:
            self.ended.set_exception(failure)
        else:
            self.ended.set_result(None)
        if not self.opened.done():
            self.opened.set_result(None)

    async def _serve(self, calls: trio.Nursery) -> None:
        async for job in self._jobs:
            calls.start_soon(job.run)
            # trio shuffles tasks that start together, and calls must keep their order.
            await trio.lowlevel.checkpoint()


class _Thread(threading.Thread):
    token: trio.lowlevel.TrioToken
    nursery: trio.Nursery

    def __init__(self) -> None:
        # A daemon, or a being that is never closed would keep the program from reaching its exit.
        super().__init__(name="vagus", daemon=True)
        self.residents: set[Resident] = set()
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

    def dismiss(self, resident: Resident) -> None:
        global _current
        with _lock:
            self.residents.remove(resident)
            if not self.residents:
                _current = None
                self.nursery.cancel_scope.cancel()


_lock = threading.RLock()  # re-entrant, as the garbage collector may close a forgotten being
_current: _Thread | None = None


@atexit.register
def _close_all() -> None:
    """For a loop that was stopped, as by Ctrl-C, and never ran its tasks to their end."""
    with _lock:
        residents = list(_current.residents) if _current else []
    for resident in residents:
        resident.close()
    wait([resident.ended for resident in residents])
    for resident in residents:
        resident.join()


def _forget_the_parents_thread() -> None:
    global _current, _lock
    for resident in _current.residents if _current else ():
        resident._leaving, resident._thread = True, None
        resident.ended = Future()
        resident.ended.set_result(None)
    _current, _lock = None, threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents_thread)
