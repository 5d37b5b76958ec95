"""A being under measurement, in a virtual workspace."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from vagus.bus.messages import Files, Request
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import Setup
from vagus.live.driver import Life
from vagus.live.opening import Plan, open_life
from vagus.live.workspace.virtual import VirtualWorkspace
from vagus.persistence.store import MemoryStore, Store
from vagus.simulation.workload import START, Step

BUFFER = 100_000


class Subject:
    life: Life

    def __init__(self) -> None:
        self.now = START
        self.messages = 0
        self._inboxes: list[Inbox] = []

    async def subscribe(self) -> None:
        """Adds a subscriber to every topic, whose messages are taken after each step."""
        self._inboxes.append(Inbox(self.life.engine.bus.match(["*"]), BUFFER))
        await self.life.join(self._inboxes[-1])

    async def live(self, steps: Iterable[Step], batched: bool = False) -> None:
        """Unless `batched`, the clock moves from mark to mark, as it does for a living being."""
        life = self.life
        for at, letters in steps:
            if batched:
                await life.live_until(at)
            while (mark := life.engine.timers.next_mark) <= at:
                self.now = mark
                await life.keep_up()
            self.now = at
            match letters:
                case []:
                    await life.keep_up()
                case [Files() as files]:
                    await life.notice(files)
                case [Request() as request]:
                    await life.ask(request)
                case _:
                    await life.send(letters)
            self.messages += sum(len(inbox.drain()) for inbox in self._inboxes)


@asynccontextmanager
async def open_subject(
    setup: Setup, workspace: Path | None = None, store: Store | None = None
) -> AsyncIterator[Subject]:
    subject = Subject()
    plan = Plan(setup, workspace, lambda: subject.now, store or MemoryStore(), VirtualWorkspace())
    async with open_life(plan) as subject.life:
        yield subject
