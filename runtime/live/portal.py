"""How a caller reaches a being's trio side. Under trio it is simply there."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

import trio

from vagus.bus.subscriptions import Inbox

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
