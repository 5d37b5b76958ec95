"""Starts and stops the tasks that an open being runs besides its actors."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

import trio

from vagus.live import tasks as errands
from vagus.live.driver import Life
from vagus.live.workspace.real import RealWorkspace
from vagus.persistence.file_store import FileStore
from vagus.storage.card_folder import CardFolder
from vagus.storage.checkpoint import is_volatile

if TYPE_CHECKING:
    from vagus.live.opening import Plan

WAKING_WAIT = 0.5  # a longer first scan goes on in the background, and callers wait for it there


class Background:
    """Every task but the actors'. They outlive a cancelled block, and end as the being closes."""

    def __init__(self, plan: Plan, life: Life, shelf: CardFolder) -> None:
        self._plan, self._life, self._shelf = plan, life, shelf
        self._scope = trio.CancelScope(shield=True)
        self._woken, self._stopped = trio.Event(), trio.Event()
        self._failure: Exception | None = None
        self._running = False

    async def start(self, nursery: trio.Nursery) -> None:
        plan, life = self._plan, self._life
        if plan.prepare:
            plan.prepare(life)
        if plan.virtual and is_volatile(plan.store):
            await life.wake()
            return
        self._running = True
        with trio.CancelScope(shield=True):
            await nursery.start(self._run)
        with trio.move_on_after(float("inf") if plan.virtual or plan.brief else WAKING_WAIT):
            await self._woken.wait()
        if self._failure:
            raise self._failure

    async def stop(self) -> None:
        self._scope.cancel()
        if self._running:
            await self._stopped.wait()

    async def _run(self, task_status: trio.TaskStatus[None]) -> None:
        life = self._life
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    await nursery.start(self._wake, nursery)
                    if isinstance(life.store, FileStore) and not (
                        self._plan.brief or self._plan.virtual
                    ):
                        from vagus.ipc.endpoint import Endpoint

                        await nursery.start(Endpoint(life, life.store).serve)
                    task_status.started()
        finally:
            try:
                if isinstance(life.source, RealWorkspace):
                    await life.source.watcher.stop()
            finally:
                self._stopped.set()

    async def _wake(self, nursery: trio.Nursery, task_status: trio.TaskStatus[None]) -> None:
        life = self._life
        try:
            await life.wake(task_status)
        except Exception as error:
            self._failure = error
            errands.report(life, "runtime", error)
            return
        finally:
            self._woken.set()
        nursery.start_soon(life.checkpointer.run)
        if not (self._plan.virtual or self._plan.brief):
            for source, errand in self._errands():
                nursery.start_soon(errands.repeat, life, source, errand)

    def _errands(self) -> list[tuple[str, Callable[[], Awaitable[None]]]]:
        life = self._life
        found: list[tuple[str, Callable[[], Awaitable[None]]]] = []
        found.append(("runtime", partial(errands.await_mark, life)))
        if isinstance(life.source, RealWorkspace):
            found.append(("watcher", errands.WorkspaceMonitor(life, life.source).look))
        if self._shelf.editable:
            found.append(("dlc", partial(errands.reload_cards, life, self._shelf)))
        return found
