"""How a host waits for another thread: under asyncio, under trio, or by blocking.

asyncio is imported where it is used, so that the commands start without it.
"""

from abc import ABC, abstractmethod
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import trio

from vagus.bus.subscriptions import Inbox

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")


class Waiter(ABC):
    def __init__(self) -> None:
        self._readers: dict[Inbox, Future[None]] = {}

    @abstractmethod
    async def until(self, future: Future[Any]) -> None:
        """Returns once the future is done. An interruption leaves the future as it is."""

    @abstractmethod
    async def until_regardless(self, future: Future[Any]) -> None:
        """Like `until`, but an interruption is raised only afterwards."""

    async def result(self, future: Future[T]) -> T:
        """An interruption cancels work that has not begun."""
        try:
            await self.until(future)
        except BaseException:
            future.cancel()
            raise
        return future.result()

    async def wait(self, inbox: Inbox) -> None:
        """Returns at the latest once the inbox is `ready`."""
        # The bus may call a `wake` that it read a moment ago, so each wakes whoever waits now.
        woken = self._readers[inbox] = Future()
        inbox.wake = partial(self._wake, inbox)
        try:
            if inbox.ready:
                self._wake(inbox)
            await self.until(woken)
        finally:
            inbox.wake = None
            self._readers.pop(inbox, None)

    def _wake(self, inbox: Inbox) -> None:
        if woken := self._readers.pop(inbox, None):
            woken.set_result(None)


class AsyncioWaiter(Waiter):
    """Belongs to no one loop: each call answers on the loop that made it."""

    async def until(self, future: Future[Any]) -> None:
        import asyncio

        woken = asyncio.get_running_loop().create_future()
        future.add_done_callback(partial(_wake_from_thread, woken))
        await woken

    async def until_regardless(self, future: Future[Any]) -> None:
        import asyncio

        cancelled = None
        while not future.done():
            try:
                await self.until(future)
            except asyncio.CancelledError as error:
                cancelled = error
        if cancelled:
            raise cancelled


def _wake_from_thread(woken: "asyncio.Future[None]", _: object) -> None:
    def wake() -> None:
        if not woken.cancelled():
            woken.set_result(None)

    with suppress(RuntimeError):  # the loop has closed
        woken.get_loop().call_soon_threadsafe(wake)


class AnyLoopWaiter(AsyncioWaiter):
    """For trio too."""

    async def until(self, future: Future[Any]) -> None:
        if not trio.lowlevel.in_trio_task():
            return await super().until(future)
        token, done = trio.lowlevel.current_trio_token(), trio.Event()

        def tell(_: object) -> None:
            with suppress(trio.RunFinishedError):
                token.run_sync_soon(done.set)

        future.add_done_callback(tell)
        return await done.wait()

    async def until_regardless(self, future: Future[Any]) -> None:
        if not trio.lowlevel.in_trio_task():
            return await super().until_regardless(future)
        with trio.CancelScope(shield=True):
            return await self.until(future)


class BlockingWaiter(Waiter):
    """Its coroutines block the thread and never suspend, so `bridge.finish` can run them."""

    async def until(self, future: Future[Any]) -> None:
        while not future.done():
            with suppress(Exception):  # the future's own outcome is read by whoever wants it
                future.exception(timeout=0.2)  # on Windows, Ctrl-C does not end a wait

    async def until_regardless(self, future: Future[Any]) -> None:
        try:
            await self.until(future)
        finally:
            await self.until(future)  # a second Ctrl-C does get out
