"""What `vagus bench` measures. `folder` is only where the cards are found."""

import gc
import time
import tracemalloc
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import trio
from trio.testing import MockClock

from vagus.actors.locale import HOUR, MINUTE
from vagus.api.being import Being
from vagus.api.card import card_id_of
from vagus.api.runner import LiveRunner, open_live
from vagus.config.setup import Setup
from vagus.live.opening import Plan
from vagus.live.timer import keep_up_together
from vagus.live.workspace.virtual import VirtualWorkspace
from vagus.persistence.file_store import FileStore
from vagus.simulation.subject import Subject, live_together, open_crowd, open_subject
from vagus.simulation.workload import START, Step, excerpt, steps

TURNS = 300
SAMPLE = 10  # the beings that stand for many at rest


async def ticks_alone(
    setup: Setup, folder: Path, days: int, batched: bool, heard: bool
) -> tuple[int, float]:
    """How many ticks one being ran, and the seconds that it took."""
    async with open_subject(setup, folder) as subject:
        work = await _steps_for(subject, setup, days)
        if heard:
            await subject.subscribe()
        started = time.perf_counter()
        await subject.live(work, batched)
        return subject.driver.engine.ticks, time.perf_counter() - started


async def rate_of_a_crowd(setup: Setup, folder: Path, count: int) -> float:
    """Ticks a second, of all together."""
    async with open_crowd(setup, count, folder) as crowd:
        before, during = excerpt(await _steps_for(crowd[0], setup, days=1))
        for subject in crowd:
            await subject.skip_through(before)
        ticks, started = crowd[0].driver.engine.ticks, time.perf_counter()
        await live_together(crowd, during)
        return count * (crowd[0].driver.engine.ticks - ticks) / (time.perf_counter() - started)


async def delays_of_turns(setup: Setup, folder: Path) -> list[float]:
    """In seconds. The being is in the background thread, as it is under asyncio."""
    delays = []
    with TemporaryDirectory() as state:
        plan = Plan(setup, folder, time.time, FileStore(state), VirtualWorkspace())
        async with await open_live(lambda: plan, Being) as being:
            for number in range(TURNS):
                started = time.perf_counter()
                async with being.turn(f"Thanks. Could you look at test {number} next?") as turn:
                    await turn.tool("run", {"test": number}, "done", ok=number % 10 > 0)
                    await turn.usage(2_000)
                delays.append(time.perf_counter() - started)
    return delays


def share_of_a_core_at_rest(setup: Setup, folder: Path) -> float:
    """One being's, on files. trio's clock leaps whenever all is still, so they save as in life."""

    async def rest(states: Path) -> float:
        async with AsyncExitStack() as stack:
            opened = [
                open_subject(setup, folder, FileStore(states / str(n))) for n in range(SAMPLE)
            ]
            crowd = [await stack.enter_async_context(one) for one in opened]
            await trio.sleep(MINUTE)
            started = time.process_time()
            for minute in range(1, 61):
                for subject in crowd:
                    subject.now = START + minute * MINUTE
                await keep_up_together(subject.driver for subject in crowd)
                await trio.sleep(MINUTE)
            return (time.process_time() - started) / SAMPLE / HOUR

    with TemporaryDirectory() as states:
        return trio.run(rest, Path(states), clock=MockClock(autojump_threshold=0.005))


async def bytes_of_a_new_being(setup: Setup, folder: Path) -> int:
    """What Python allocates for each beyond the first, with a subscriber and a store in memory."""
    async with open_subject(setup, folder):
        tracemalloc.start()
        async with open_crowd(setup, SAMPLE, folder):
            gc.collect()
            size, _ = tracemalloc.get_traced_memory()
            tracemalloc.stop()
    return size // SAMPLE


async def _steps_for(subject: Subject, setup: Setup, days: int) -> list[Step]:
    runner = LiveRunner(subject.driver)
    return await steps(setup, card_id_of(runner, None) if runner.games else None, days)
