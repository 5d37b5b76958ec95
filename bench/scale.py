"""Many beings in one process, many subscribers to one, and long gaps."""

import gc
import tracemalloc
from contextlib import AsyncExitStack
from statistics import median
from time import perf_counter, process_time

import trio

from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from bench.ticks import ours
from bench.ticks.work import SETUP, prepared
from vagus import Config
from vagus.simulation.subject import live_together, open_crowd
from vagus.simulation.workload import excerpt
from vagus.testing import World

WEIGHED = 25
CROWD = 1_000
THRESHOLD = 50_000  # of the garbage collector, as the manual advises for a crowd


class Turns(trio.abc.Instrument):
    """The processor time of each turn of the event loop, for which a host's task may wait."""

    def __init__(self):
        self.seconds, self._started = [], process_time()

    def before_io_wait(self, timeout):
        self.seconds.append((now := process_time()) - self._started)
        self._started = now


async def marks_of_a_crowd(day, thresholds):
    """For each threshold of the collector, a row for the marks of 45 minutes."""
    (before, (*events, end)), rows = excerpt(day), []
    async with open_crowd(SETUP, CROWD) as crowd:
        for subject in crowd:
            await subject.skip_through([*before, *events])
        engine = crowd[0].driver.engine
        for threshold, until in zip(thresholds, (end.at - 45 * 60, end.at), strict=True):
            gc.collect()
            gc.set_threshold(threshold)
            ticks = engine.ticks
            trio.lowlevel.add_instrument(turns := Turns())
            await live_together(crowd, [end._replace(at=until)])
            trio.lowlevel.remove_instrument(turns)
            rate = CROWD * (engine.ticks - ticks) / sum(turns.seconds)
            waits = (f"{pick(turns.seconds) * 1e3:.1f}" for pick in (median, max))
            rows.append((f"{threshold:,}", f"{rate:,.0f}", *waits))
    return rows


async def kibibytes_a_being(steps):
    """What Python has allocated for each after a day, its store and journal included."""
    tracemalloc.start()
    async with open_crowd(SETUP, WEIGHED) as subjects:
        await live_together(subjects, steps)
        gc.collect()
        size, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    return size / WEIGHED / 1024


async def catch_up(days):
    world = World(config=Config(dlc={"cards_dir": "bundled"}))
    async with world.open_being():
        await world.touch("a.py")
    await world.advance(days=days)
    async with AsyncExitStack() as stack:
        started = perf_counter()
        await stack.enter_async_context(world.open_being())
        return perf_counter() - started


def main():
    day = prepared(1)
    rows = trio.run(marks_of_a_crowd, day, (THRESHOLD, gc.get_threshold()[0]))
    heads = (f"Ticks/s of {CROWD:,}", "A turn of the host's loop, ms", "The longest")
    print_table(("Collector's threshold", *heads), rows)
    print_table(GOAL_HEADS, [goal("KiB a being", trio.run(kibibytes_a_being, day), most=150)])

    audiences = {n: lambda n=n: ours.live(day, subscribers=n) for n in (0, 1, 10, 100, 1000)}
    rows = []
    for count, runs in interleaved(audiences, 3).items():
        seconds, ending = median(seconds for seconds, _ in runs), runs[0][1]
        rows.append(
            (f"{count:,}", f"{ending.ticks / seconds:,.0f}", f"{ending.messages / seconds:,.0f}")
        )
    print_table(("Subscribers", "Ticks/s", "Deliveries/s"), rows)

    gaps = {"a day": 1, "two days": 2, "ten years": 3652}
    times = interleaved({name: lambda d=d: trio.run(catch_up, d) for name, d in gaps.items()}, 9)
    rows = [(name, f"{median(found) * 1e3:.0f}") for name, found in times.items()]
    print_table(("Opening after", "ms"), rows)


if __name__ == "__main__":
    main()
