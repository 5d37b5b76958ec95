"""How a caller waits for a future: under trio, under asyncio, or by blocking.

The way is chosen at each wait, so one being serves callers of all three kinds. asyncio is imported
where it is used, so that the commands start without it.
"""

import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any, TypeVar

import trio

from vagus.bus.subscriptions import Inbox

T = TypeVar("T")
_this_thread = threading.local()


def finish(work: Awaitable[T]) -> T:
    """Runs a coroutine that awaits only the waits of this module, each of which then blocks."""
    before, _this_thread.blocks = is_blocking(), True
    try:
        next(work.__await__())
    except StopIteration as stop:
        value: T = stop.value
        return value
    finally:
        _this_thread.blocks = before
    raise RuntimeError("a blocking call tried to suspend")


def is_blocking() -> bool:
    """Whether this code runs within `finish`, where nothing may suspend."""
    return getattr(_this_thread, "blocks", False)


def until(future: Future[Any], timeout: float = inf) -> Awaitable[None]:
    """Returns once the future is done or the time is up. An interruption leaves it as it is."""
    if is_blocking():
        return _blocking(future, timeout)
    return (_under_trio if trio.lowlevel.in_trio_task() else _under_asyncio)(future, timeout)


async def result(future: Future[T]) -> T:
    """The future's value. An interruption cancels work that has not begun."""
    try:
        await until(future)
    except BaseException:
        future.cancel()
        raise
    return future.result()


async def until_regardless(future: Future[Any]) -> None:
    """Like `until`, but a cancellation or a first Ctrl-C takes effect only afterwards."""
    if is_blocking():
        try:
            await until(future)
        finally:
            await until(future)
    elif trio.lowlevel.in_trio_task():
        with trio.CancelScope(shield=True):
            await until(future)
    elif _in_asyncio_task():
        import asyncio

        cancelled = None
        while not future.done():
            try:
                await until(future)
            except asyncio.CancelledError as error:
                cancelled = error
        if cancelled:
            raise cancelled


async def until_ready(inbox: Inbox, timeout: float) -> None:
    """Returns once an inbox that another thread fills is `ready`, or the time is up."""
    woken: Future[None] = Future()

    def wake() -> None:
        if inbox.ready and not woken.done():  # the news may be of a message that is long taken
            with suppress(InvalidStateError):  # both threads came at once
                woken.set_result(None)

    inbox.wake = wake
    try:
        wake()
        await until(woken, timeout)
    finally:
        inbox.wake = None


def in_new_thread(work: Callable[[], T], name: str) -> Future[T]:
    """The thread is a daemon, so work that never ends cannot keep the program from its exit."""
    done: Future[T] = Future()

    def run() -> None:
        try:
            done.set_result(work())
        except BaseException as error:
            done.set_exception(error)

    done.set_running_or_notify_cancel()
    threading.Thread(target=run, name=name, daemon=True).start()
    return done


async def _blocking(future: Future[Any], timeout: float) -> None:
    deadline = monotonic() + timeout
    while not future.done() and (left := deadline - monotonic()) > 0:
        with suppress(Exception):  # the future's own outcome is read by whoever wants it
            future.exception(min(left, 0.2))  # on Windows, Ctrl-C does not end a wait


async def _under_trio(future: Future[Any], timeout: float) -> None:
    token, done = trio.lowlevel.current_trio_token(), trio.Event()

    def wake(_: object) -> None:
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(done.set)

    future.add_done_callback(wake)
    with trio.move_on_after(timeout):
        await done.wait()


async def _under_asyncio(future: Future[Any], timeout: float) -> None:
    import asyncio

    loop = asyncio.get_running_loop()
    done = loop.create_future()

    def end_wait() -> None:
        if not done.done():
            done.set_result(None)

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(end_wait)

    future.add_done_callback(wake)
    timer = loop.call_later(timeout, end_wait) if timeout < inf else None
    try:
        await done
    finally:
        if timer:
            timer.cancel()


def _in_asyncio_task() -> bool:
    """Not so if the garbage collector is closing a task whose loop has gone, which cannot wait."""
    if sys.is_finalizing():  # when nothing can be imported any more
        return False
    import asyncio

    try:
        return asyncio.current_task() is not None
    except RuntimeError:
        return False
