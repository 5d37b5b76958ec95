"""Many beings in one process, many subscribers to one, and long gaps."""

import gc
import multiprocessing
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import pairwise
from statistics import harmonic_mean, median
from time import perf_counter, process_time

import trio

from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from bench.ticks import ours
from bench.ticks.work import SETUP, prepared
from vagus import Config
from vagus.actors.locale import DAY, HOUR
from vagus.bus.messages import Files
from vagus.simulation.subject import open_subject
from vagus.simulation.workload import START, Step
from vagus.testing import World

WEIGHED = 25
CROWD = 1_000
THRESHOLD = 50_000  # of the garbage collector, as the manual advises for a crowd
HALF_HOURS = [START + DAY + 8.5 * HOUR + number * HOUR / 2 for number in range(7)]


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


def ticks_of(subjects):
    return sum(subject.driver.engine.ticks for subject in subjects)


async def live_a_morning(count, steps, between=lambda: None):
    """Ticks a second of processor time. `between` is called after each half hour."""
    async with crowd(count) as subjects:
        for subject in subjects:  # It makes up for the time before, and so holds a day of samples.
            await subject.live([*steps[:2], Step(START, [Files((START - 1,), 1)])])
            subject.now = HALF_HOURS[0]
            await subject.driver.keep_up()
            await subject.live([Step(subject.now, [])])
        before, seconds = ticks_of(subjects), 0
        for start, end in pairwise(HALF_HOURS):
            part = [*(step for step in steps if start < step.at <= end), Step(end, [])]
            started = process_time()
            await live_together(subjects, part)
            seconds += process_time() - started
            between()
        return (ticks_of(subjects) - before) / seconds


def rates_alone(steps):
    return [trio.run(live_a_morning, 1, steps) for _ in range(6)][1:]


def crowd_and_one():
    """The rates of both. One being, in another process, lives its morning between the crowd's."""
    steps, alone = prepared(2), []
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:

        def take_turn():
            alone.extend(process.submit(rates_alone, steps).result())

        together = trio.run(live_a_morning, CROWD, steps, take_turn)
    return together, harmonic_mean(alone)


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
    rows, goals, usual = [], [], gc.get_threshold()[0]
    for threshold in THRESHOLD, usual:
        gc.set_threshold(threshold)
        together, alone = crowd_and_one()
        rows.append((f"{threshold:,}", f"{alone:,.0f}", f"{together:,.0f}"))
        what = f"ticks/s of {CROWD:,} beings over one's, at a threshold of {threshold:,}"
        goals.append(goal(what, together / alone, 0.8))
    print_table(("Collector's threshold", "Ticks/s of one", f"Of {CROWD:,}, in all"), rows)
    goals += [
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
