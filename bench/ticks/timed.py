"""Lives the workload whenever it is asked to, with whichever Vagus its interpreter has.

`bench.ticks.commit` runs it as a script. Each line of input names a way of living, and is
answered with the processor seconds, the ticks and the messages.
"""

import gc
import json
import sys
from time import process_time

import trio

from vagus.config.setup import Setup
from vagus.history.audit import audit
from vagus.persistence.store import MemoryStore
from vagus.simulation.simulator import Simulation
from vagus.simulation.subject import open_subject
from vagus.simulation.workload import steps, workload

SETUP = Setup({"timezone": "UTC", "dlc": {"cards_dir": "bundled", "seed": 1}})


async def live(days):
    work = await steps(SETUP, "ember", days)
    async with open_subject(SETUP) as subject:
        await subject.subscribe()
        started = process_time()
        await subject.live(work)
        return process_time() - started, subject.driver.engine.ticks, subject.messages


async def simulate(days, topics=("*",), store=None):
    lines, kinds = list(workload(days)), []
    store = store or MemoryStore()
    simulation = Simulation(SETUP, None, store, topics, lambda line: kinds.append(line["type"]))
    started = process_time()
    await simulation.run(iter(lines))
    return process_time() - started, simulation.driver.engine.ticks, kinds.count("bus")


async def simulate_unheard(days):
    return await simulate(days, ())


async def replay(days):
    _, ticks, _ = await simulate(days, (), store := MemoryStore())
    started = process_time()
    if not audit(store, SETUP).confirmed:
        raise SystemExit("the replay did not arrive at the stored state")
    return process_time() - started, ticks, 0


if __name__ == "__main__":
    ways = {way.__name__: way for way in (live, simulate, simulate_unheard, replay)}
    for line in sys.stdin:
        name, days = line.split()
        gc.collect()
        print(json.dumps(trio.run(ways[name], int(days))), flush=True)
