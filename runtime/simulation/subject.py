"""A being under measurement, in a virtual workspace."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from vagus.bus.messages import Files
from vagus.bus.requests import Request
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import Setup
from vagus.core.engine import Engine
from vagus.live.driver import Driver
from vagus.live.opening import Plan, open_driver
from vagus.live.workspace.virtual import VirtualWorkspace
from vagus.persistence.store import MemoryStore, Store
from vagus.simulation.workload import START, Step

BUFFER = 100_000


class Subject:
    driver: Driver

    def __init__(self) -> None:
        self.now = START
        self.messages = 0
        self._inboxes: list[Inbox] = []

    async def subscribe(self) -> None:
        """Adds a subscriber to every topic, whose messages are taken after each step."""
        self._inboxes.append(Inbox(self.driver.engine.bus.match(["*"]), BUFFER))
        await self.driver.read(lambda engine: engine.join(self._inboxes[-1]))

    async def live(self, steps: Iterable[Step], batched: bool = False) -> None:
        """Unless `batched`, the clock moves from mark to mark, as it does for a living being."""
        driver = self.driver
        for at, messages in steps:
            if batched:
                await driver.live_until(at)
            while (mark := driver.engine.next_due) <= at:
                self.now = mark
                await driver.keep_up()
            self.now = at
            match messages:
                case []:
                    await driver.keep_up()
                case [Files() as files]:
                    await driver.notice(files)
                case [Request() as request]:
                    await driver.run(partial(Engine.ask, request=request))
                case _:
                    await driver.run(partial(Engine.emit, messages=messages))
            self.messages += sum(len(inbox.drain()) for inbox in self._inboxes)


@asynccontextmanager
async def open_subject(
    setup: Setup, workspace: Path | None = None, store: Store | None = None
) -> AsyncIterator[Subject]:
    subject = Subject()
    plan = Plan(setup, workspace, lambda: subject.now, store or MemoryStore(), VirtualWorkspace())
    async with open_driver(plan) as subject.driver:
        yield subject
