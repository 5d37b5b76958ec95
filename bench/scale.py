"""Many beings in one process, many subscribers to one, and long gaps."""

import gc
import tracemalloc
from contextlib import AsyncExitStack, asynccontextmanager
from statistics import harmonic_mean, median
from time import perf_counter

import trio

from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from bench.ticks import ours
from bench.ticks.work import SETUP, prepared
from vagus import Config
from vagus.simulation.subject import open_subject
from vagus.simulation.workload import START, Step
from vagus.testing import World

WEIGHED = 100
HALF_HOUR = 1_800


@asynccontextmanager
async def crowd(count):
    """Each being is opened by a task of its own, as a server would for each of its users."""
    subjects, leave = [], trio.Event()

    async def keep(task_status):
        async with open_subject(SETUP) as subject:
            await subject.subscribe()
            task_status.started(subject)
            await leave.wait()

    async with trio.open_nursery() as nursery:
        for _ in range(count):
            subjects.append(await nursery.start(keep))
        yield subjects
        leave.set()


async def live_together(subjects, steps):
    async with trio.open_nursery() as nursery:
        for subject in subjects:
            nursery.start_soon(subject.live, steps)


async def tick_rate(subjects, steps):
    before, started = ticks_of(subjects), perf_counter()
    await live_together(subjects, steps)
    return (ticks_of(subjects) - before) / (perf_counter() - started)


def ticks_of(subjects):
    return sum(subject.driver.engine.ticks for subject in subjects)


async def tick_rates(day):
    """Ticks a second for each half hour of a morning, which the crowds take turns to live.

    One being is soon done, so twenty live it, one after another.
    """
    marks = [Step(START + number * HALF_HOUR, []) for number in range(1, 23)]
    steps = sorted([*day, *marks], key=lambda step: step.at)
    rates = {1: [], 100: [], 1000: []}
    async with crowd(20) as singles, crowd(100) as hundred, crowd(1000) as thousand:
        for end in (mark.at for mark in marks):
            part = [step for step in steps if end - HALF_HOUR < step.at <= end]
            rates[1].append(harmonic_mean([await tick_rate([one], part) for one in singles]))
            rates[1000].append(await tick_rate(thousand, part))
            rates[100].append(await tick_rate(hundred, part))
    return rates


async def kibibytes_a_being(steps):
    """What Python has allocated for each after a day, its store and journal included."""
    tracemalloc.start()
    async with crowd(WEIGHED) as subjects:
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
    rates = trio.run(tick_rates, day)
    rate = {count: harmonic_mean(found) for count, found in rates.items()}
    print_table(("Beings", "Ticks/s in all"), [(f"{n:,}", f"{r:,.0f}") for n, r in rate.items()])
    goals = [
        goal("ticks/s of 1,000 beings, over one's", rate[1000] / rate[1], 0.7),
        goal("KiB a being", trio.run(kibibytes_a_being, day), most=150),
    ]
    print_table(GOAL_HEADS, goals)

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
