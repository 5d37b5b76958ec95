"""The tasks that all the open beings in a run of trio share: one for each sense, and a timer.

Beings open and close in any order, so the nursery of these tasks can be in no one being's block.
It is in a system task, which begins with the first being and ends with the last.
"""

import contextvars
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio
from trio.lowlevel import enable_ki_protection

from vagus.live.scheduler import Scheduler
from vagus.live.timer import Timer


class Runtime:
    scheduler: Scheduler  # once started

    def __init__(self) -> None:
        self.timer = Timer()
        self.beings = 0
        self.started, self.ended = trio.Event(), trio.Event()
        self.scope = trio.CancelScope()

    async def run(self) -> None:
        try:
            with self.scope:
                async with trio.open_nursery() as nursery:
                    self.scheduler = Scheduler(nursery)
                    self.started.set()
                    try:
                        await self.timer.run()
                    finally:
                        self.scheduler.stop()
        finally:
            self.ended.set()


_current = trio.lowlevel.RunVar[Runtime | None]("vagus.runtime", None)


@asynccontextmanager
@enable_ki_protection
async def shared_runtime() -> AsyncIterator[Runtime]:
    """Keeps the runtime of this run of trio going for a block, even one that is cancelled."""
    if (runtime := _current.get()) is None:
        _current.set(runtime := Runtime())
        trio.lowlevel.spawn_system_task(
            runtime.run, name="vagus.timer", context=contextvars.Context()
        )
    runtime.beings += 1
    try:
        await runtime.started.wait()
        yield runtime
    finally:
        runtime.beings -= 1
        if not runtime.beings:
            _current.set(None)
            runtime.scope.cancel()
            with trio.CancelScope(shield=True):
                await runtime.ended.wait()
