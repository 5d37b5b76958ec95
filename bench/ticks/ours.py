"""Vagus itself living the steps, with its store, journal and supervision."""

from time import perf_counter

import trio

from bench.ticks.work import SETUP, Ending
from vagus.persistence.store import MemoryStore
from vagus.simulation.simulator import Simulation
from vagus.simulation.subject import open_subject
from vagus.simulation.workload import workload
from vagus.storage.journal import exact_states


def live(steps, subscribers=1):
    async def run():
        async with open_subject(SETUP) as subject:
            for _ in range(subscribers):
                await subject.subscribe()
            started = perf_counter()
            await subject.live(steps)
            seconds, engine = perf_counter() - started, subject.driver.engine
            return seconds, Ending(engine.ticks, subject.messages, exact_states(engine))

    return trio.run(run)


def simulate(days):
    """All that `vagus simulate --topics '*'` does, opening and closing too, but parse and print."""
    lines, kinds = list(workload(days)), []
    simulation = Simulation(SETUP, None, MemoryStore(), ["*"], lambda o: kinds.append(o["type"]))
    started = perf_counter()
    trio.run(simulation.run, iter(lines))
    seconds, engine = perf_counter() - started, simulation.driver.engine
    return seconds, Ending(engine.ticks, kinds.count("bus"), exact_states(engine))
