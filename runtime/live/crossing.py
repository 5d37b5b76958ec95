"""The portals to a being in the shared thread: one for asyncio, and one that blocks."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from vagus.bus.errors import ClosedError
from vagus.bus.subscriptions import Inbox
from vagus.live.driver import Life
from vagus.live.trio_thread import Job, Resident

T = TypeVar("T")


class Crossing(ABC):
    """The two portals differ only in how they wait for a future."""

    def __init__(self, resident: Resident) -> None:
        self.resident = resident
        self._readers: dict[Inbox, Future[None]] = {}

    @abstractmethod
    async def _until(self, future: Future[Any]) -> None:
        """Returns once the future is done. An interruption leaves the future as it is."""

    @abstractmethod
    async def _until_regardless(self, future: Future[Any]) -> None:
        """Like `_until`, but an interruption is raised only afterwards."""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Life]:
        resident, collected = self.resident, False
        try:
            resident.start()
            await self._until(resident.opened)
            if (life := resident.opened.result()) is None:
                raise resident.ended.exception() or ClosedError("the program is exiting")
            yield life
        except GeneratorExit:
            collected = not self._can_wait()
            raise
        finally:
            resident.close()
            if not collected:
                try:
                    await self._until_regardless(resident.ended)
                finally:
                    if resident.ended.done():
                        resident.join()
        resident.ended.result()

    def _can_wait(self) -> bool:
        return True

    async def call(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        job = Job(function, *arguments)
        self.resident.submit(job)
        try:
            await self._until(job.done)
        except (asyncio.CancelledError, KeyboardInterrupt):
            self.resident.soon(job.scope.cancel)
            await self._until(job.done)  # so that nothing happens behind the caller's back
            raise
        return job.done.result()

    def soon(self, function: Callable[..., object], *arguments: Any) -> None:
        self.resident.soon(function, *arguments)

    async def wait(self, inbox: Inbox) -> None:
        # The bus may call a `wake` that it read a moment ago, so each wakes whoever waits now.
        woken = self._readers[inbox] = Future()
        inbox.wake = partial(self._wake, inbox)
        try:
            if inbox.ready:
                self._wake(inbox)
            await self._until(woken)
        finally:
            inbox.wake = None
            self._readers.pop(inbox, None)

    def _wake(self, inbox: Inbox) -> None:
        if woken := self._readers.pop(inbox, None):
            woken.set_result(None)


class AsyncioPortal(Crossing):
    """Belongs to no one loop: each call answers on the loop that made it."""

    async def _until(self, future: Future[Any]) -> None:
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def tell(_: object) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(done.set)

        future.add_done_callback(tell)
        await done.wait()

    async def _until_regardless(self, future: Future[Any]) -> None:
        cancelled = None
        while not future.done():
            try:
                await self._until(future)
            except asyncio.CancelledError as error:
                cancelled = error
        if cancelled:
            raise cancelled

    def _can_wait(self) -> bool:
        """Not if the garbage collector is closing a task whose loop has gone."""
        try:
            return asyncio.current_task() is not None
        except RuntimeError:
            return False


class BlockingPortal(Crossing):
    """Its coroutines block the thread and never suspend, so `finish` can run them."""

    async def _until(self, future: Future[Any]) -> None:
        while not future.done():
            with suppress(Exception):  # the future's own outcome is read by whoever wants it
                future.exception(timeout=0.2)  # on Windows, Ctrl-C does not end a wait

    async def _until_regardless(self, future: Future[Any]) -> None:
        try:
            await self._until(future)
        finally:
            await self._until(future)  # a second Ctrl-C does get out


def finish(work: Awaitable[T]) -> T:
    """The result of something that awaits only a `BlockingPortal`."""
    try:
        next(work.__await__())
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("a blocking call tried to suspend")
