"""Vagus itself living the steps, with its store, journal and supervision."""

from time import perf_counter

import trio

from bench.ticks.work import SETUP, Ending
from vagus.history.journal import exact_states
from vagus.persistence.store import MemoryStore
from vagus.simulation import Simulation
from vagus.subject import open_subject
from vagus.workload import workload


def live(steps, setup=SETUP, store=None, subscribers=1):
    async def run():
        async with open_subject(setup, store=store) as subject:
            for _ in range(subscribers):
                await subject.subscribe()
            started = perf_counter()
            await subject.live(steps)
            seconds, organism = perf_counter() - started, subject.life.organism
            return seconds, Ending(organism.ticks, subject.messages, exact_states(organism))

    return trio.run(run)


def simulate(days):
    """All that `vagus simulate --topics '*'` does, opening and closing too, but parse and print."""
    lines, kinds = list(workload(days)), []
    simulation = Simulation(SETUP, None, MemoryStore(), ["*"], lambda o: kinds.append(o["type"]))
    started = perf_counter()
    trio.run(simulation.run, iter(lines))
    seconds, organism = perf_counter() - started, simulation.life.organism
    return seconds, Ending(organism.ticks, kinds.count("bus"), exact_states(organism))
