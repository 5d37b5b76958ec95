"""Vagus itself living the steps, with its store, journal and supervision."""

from contextlib import asynccontextmanager
from time import perf_counter

import trio

from bench.ticks.work import BUFFER, SETUP, Ending, drain
from vagus.bus.letters import Files, Request
from vagus.bus.subscriptions import Inbox
from vagus.history.journal import exact_states
from vagus.opening import Plan, open_life
from vagus.persistence.store import MemoryStore
from vagus.simulation import Simulation
from vagus.workload import START, workload
from vagus.workspace.virtual import VirtualWorkspace


class Subject:
    """A being whose clock is moved from mark to mark, so that it takes the path of a live one."""

    def __init__(self):
        self.now = START
        self.messages = 0

    @asynccontextmanager
    async def opened(self, store=None, setup=SETUP, subscribers=1):
        plan = Plan(setup, None, lambda: self.now, store or MemoryStore(), VirtualWorkspace())
        async with open_life(plan) as self.life:
            topics = self.life.organism.bus.match(["*"])
            self.inboxes = [Inbox(topics, BUFFER) for _ in range(subscribers)]
            for inbox in self.inboxes:
                await self.life.join(inbox)
            yield self

    async def live(self, steps):
        life = self.life
        for at, letters in steps:
            while (mark := life.organism.timers.next_mark) <= at:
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
            self.messages += sum(map(drain, self.inboxes))

    def ending(self):
        return Ending(self.life.organism.ticks, self.messages, exact_states(self.life.organism))


def live(steps, **options):
    async def run():
        async with Subject().opened(**options) as subject:
            started = perf_counter()
            await subject.live(steps)
            return perf_counter() - started, subject.ending()

    return trio.run(run)


def simulate(days):
    """All that `vagus simulate --topics '*'` does, opening and closing too, but parse and print."""
    lines, output, lives = list(workload(days)), [], []
    simulation = Simulation(
        SETUP, None, MemoryStore(), ["*"], lambda line: output.append(line["type"])
    )
    prepare = simulation._plan.prepare
    simulation._plan = simulation._plan._replace(
        prepare=lambda life: (lives.append(life), prepare(life))
    )
    started = perf_counter()
    trio.run(simulation.run, iter(lines))
    seconds, organism = perf_counter() - started, lives[0].organism
    return seconds, Ending(organism.ticks, output.count("bus"), exact_states(organism))
