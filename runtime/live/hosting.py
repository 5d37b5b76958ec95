"""Where an open being runs: in its caller's trio task, or in the background thread.

That one thread runs trio for all its beings, and ends with the last of them. Nothing in it waits
for a caller, so one that is interrupted or goes away never leaves a being half closed.
"""

import atexit
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, suppress
from typing import Generic, TypeVar

import trio

from vagus.bus.errors import ClosedError
from vagus.live.bridge import Bridge
from vagus.live.driver import Driver
from vagus.live.opening import Plan, open_driver
from vagus.live.waiters import until, until_regardless

T = TypeVar("T")


@asynccontextmanager
async def open_here(plan: Plan) -> AsyncIterator[tuple[Driver, Bridge]]:
    """Opens a being in this task. The calls that were submitted end before it closes."""
    async with open_driver(plan) as driver:
        bridge = Bridge()
        try:
            yield driver, bridge
        finally:
            await bridge.close()


class Hosted(ABC, Generic[T]):
    """Something that another thread opens, keeps until it is told to stop, and closes."""

    def __init__(self) -> None:
        self.opened: Future[T] = Future()
        self.ended: Future[None] | None = None  # once started; it has the error of closing
        self.thread: threading.Thread | None = None  # set if that ends along with this
        self._process = os.getpid()

    @abstractmethod
    def start(self) -> Future[None]:
        """Begins to open, and returns what becomes `ended`."""

    @abstractmethod
    def stop(self) -> None:
        """Gives up opening, or begins to close. Any thread may call it, any number of times."""

    async def open(self) -> T:
        try:
            self.ended = self.start()
            await until(self.opened)
            return self.opened.result()
        except BaseException:
            with suppress(Exception):
                await self.aclose()
            raise

    async def aclose(self) -> None:
        """Returns once it has closed, even if the caller is cancelled. A fork's copy is left be."""
        if os.getpid() != self._process:
            return
        self.stop()
        if ended := self.ended:
            try:
                await until_regardless(ended)
            finally:
                if ended.done() and self.thread:
                    self.thread.join()
            if ended.done():
                ended.result()


class HostedBeing(Hosted[tuple[Driver, Bridge]]):
    """A being in the background thread."""

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self._plan = plan
        self._opening, self._stopped = trio.CancelScope(), trio.Event()
        self._host: _BackgroundThread | None = None

    def start(self) -> Future[None]:
        global _current
        with _lock:
            self._host = host = _current = _current or _BackgroundThread()
            host.beings[self] = ended = host.bridge.submit(self._live, host)
        return ended

    def stop(self) -> None:
        if self._host:
            self._host.bridge.soon(self._stop)

    def _stop(self) -> None:
        self._stopped.set()
        if not self.opened.done():
            self._opening.cancel()

    async def _live(self, host: "_BackgroundThread") -> None:
        try:
            with self._opening:
                async with open_here(self._plan) as (driver, bridge):
                    driver.shares_loop = False
                    self.opened.set_result((driver, bridge))
                    await self._stopped.wait()
            if not self.opened.done():
                raise ClosedError("the program is exiting")
        except BaseException as error:
            if self.opened.done():
                raise
            self.opened.set_exception(error)
        finally:
            host.dismiss(self)


class _BackgroundThread(threading.Thread):
    def __init__(self) -> None:
        # A daemon, or a being that is never closed would keep the program from reaching its exit.
        super().__init__(name="vagus", daemon=True)
        self.beings: dict[HostedBeing, Future[None]] = {}  # each with its `ended`
        self._empty = trio.Event()
        self._running: Future[Bridge] = Future()
        self.start()
        self.bridge = self._running.result()

    def run(self) -> None:
        try:
            trio.run(self._main)
        except Exception as error:  # no file descriptor was left for trio, say
            self._running.set_exception(error)

    async def _main(self) -> None:
        self._running.set_result(bridge := Bridge())
        await self._empty.wait()
        await bridge.close()

    def dismiss(self, being: HostedBeing) -> None:
        global _current
        with _lock:
            self.beings.pop(being, None)
            if not self.beings:
                _current, being.thread = None, self
                self._empty.set()


_lock = threading.RLock()  # re-entrant, as the garbage collector may close a forgotten being
_current: _BackgroundThread | None = None


@atexit.register
def _close_all() -> None:
    """For beings that were never closed, as when Ctrl-C stopped their loop."""
    with _lock:
        beings = dict(_current.beings) if _current else {}
    for being in beings:
        being.stop()
    wait(beings.values())
    for thread in filter(None, (being.thread for being in beings)):
        thread.join()


def _forget_the_parents_thread() -> None:
    global _current, _lock
    _current, _lock = None, threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents_thread)
