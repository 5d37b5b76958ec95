"""A card's memory with 100,000 entries: recording, searching, and what the event loop feels."""

import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from statistics import median

import trio

import vagus
from bench.commands import CONFIG, checkpoint, write_chatlog
from bench.figures import GOAL_HEADS, goal, print_table

RECORDED = 300  # in each round
ROUNDS = 11
LAYOUTS = {"100": (100, 1), "100,000 in 100 days": (1_000, 100), "100,000 today": (100_000, 1)}
ENTRY = "a later entry, with checkpoints, µs"
ABSENT = ("Orchard", "果园")  # so that every byte is searched


async def timed(work: Callable[[], Awaitable[object]]) -> float:
    started = time.perf_counter()
    await work()
    return time.perf_counter() - started


async def longest_stall(work: Callable[[], Awaitable[object]]) -> float:
    """The longest wait of a task that wants to run every millisecond."""
    stalls = [0.0]

    async def beat() -> None:
        while True:
            stalls.append(await timed(partial(trio.sleep, 0.001)) - 0.001)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(beat)
        await work()
        await trio.sleep(0.002)
        nursery.cancel_scope.cancel()
    return max(stalls)


async def record(being: vagus.Being, count: int) -> None:
    memory = being.card().memory
    for _ in range(count):
        await memory.record("user", f"Something new was said at {time.perf_counter_ns()}")
    await checkpoint(being)


async def scan(files: list[Path], keyword: str) -> None:
    """The quickest case-folded scan there is, which folds only ASCII letters."""
    needle = keyword.lower().encode()
    assert not any(needle in file.read_bytes().lower() for file in files)


async def measure(being: vagus.Being, files: list[Path]) -> dict[str, float]:
    await being.snapshot()
    await checkpoint(being)
    figures = {}
    for keyword in ABSENT:
        search = partial(being.card().memory.recall, keyword)
        plain = partial(scan, files, keyword)
        pairs = [(await timed(search), await timed(plain)) for _ in range(ROUNDS)]
        figures[f"search for {keyword}, ms"] = median(ours for ours, _ in pairs) * 1e3
        figures[f"scan for {keyword}, ms"] = median(theirs for _, theirs in pairs) * 1e3
    stalls = [await longest_stall(search) for _ in range(ROUNDS)]
    figures["longest stall in a search, ms"] = max(stalls) * 1e3
    # The first checkpoint of a process reads the day's hashes, in a thread.
    started = time.perf_counter()
    stall = await longest_stall(partial(record, being, 1))
    figures["first entry and checkpoint, ms"] = (time.perf_counter() - started) * 1e3
    figures["longest stall in that, ms"] = stall * 1e3
    return figures


async def measure_all() -> dict[str, dict[str, float]]:
    beings, found, now = {}, {}, time.time()
    async with AsyncExitStack() as stack:
        for name, (each_day, days) in LAYOUTS.items():
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            home = folder / ".dsh/cards/ember"
            files = [write_chatlog(home, each_day, now - 86_400 * day) for day in range(days)]
            beings[name] = await stack.enter_async_context(vagus.open_being(folder, config=CONFIG))
            found[name] = await measure(beings[name], files)
        # The beings take turns, so that a busy moment of the machine falls on all alike.
        rounds = [
            {name: await timed(partial(record, being, RECORDED)) for name, being in beings.items()}
            for _ in range(ROUNDS)
        ]
    for name, figures in found.items():
        figures[ENTRY] = median(seconds[name] for seconds in rounds) / RECORDED * 1e6
    return found


def main() -> None:
    found = trio.run(measure_all)
    few = found["100"]
    rows = [(row, *(f"{column[row]:.1f}" for column in found.values())) for row in few]
    print_table(("Entries stored", *found), rows)
    goals = []
    for name, many in list(found.items())[1:]:
        goals.append(goal(f"recording with {name} ÷ with 100", many[ENTRY] / few[ENTRY], most=1.25))
        slowest = max(many[f"search for {k}, ms"] / many[f"scan for {k}, ms"] for k in ABSENT)
        goals.append(goal(f"search of {name} ÷ scan", slowest, most=1.5))
    print_table(GOAL_HEADS, goals)


if __name__ == "__main__":
    main()
