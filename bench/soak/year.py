"""A year of heavy use on the file store: memory, files and start-up time at day 30 and at the end.

The being runs on virtual time, and is restarted only on day 30. Start-up is timed at the end, on
copies from both days in turn, so that a change in the machine's load falls on both alike.
"""

import gc
import os
import shutil
import statistics
import sys
import tempfile
import time
import types
from datetime import timedelta
from pathlib import Path
from random import Random
from typing import NamedTuple

import trio
from msgspec import Struct
from msgspec.structs import astuple

from bench import traffic
from vagus import Being, Config, FileStore
from vagus.testing import World

ALLOWED_GROWTH = 1.2
COMMANDS = ("/pet", "/feed", "/stoke", "/play", "/market", "/use chestnut", "/look")
COMMANDS_A_DAY, ITEMS_A_DAY, ITEMS_LEFT_OPEN = 20, 5, 20


class Footprint(NamedTuple):
    memory: int  # bytes of the objects that the open being holds
    files: int  # bytes under the state folder, a card's memory aside
    archive: int  # the part of them that is resolved items
    card_memory: int
    start_up: float  # seconds of processor time


def live(spans: tuple[int, ...], journal_days: int = 30, starts: int = 40) -> list[Footprint]:
    """The footprint at the end of each span of days."""
    with tempfile.TemporaryDirectory() as folder:
        return trio.run(_live, Path(folder, "state"), spans, journal_days, starts)


async def _live(root: Path, spans, journal_days: int, starts: int) -> list[Footprint]:
    config = Config(profile="coder", dlc={"cards_dir": "bundled"}, journal={"days": journal_days})
    world = World(traffic.MONDAY, config=config, store=FileStore(root))
    sizes, copies, first = [], [], 0
    for span in spans:
        async with world.open_being() as being:
            for day in range(first, first + span):
                await _one_day(world, being, day)
            await being.card().backups()  # brings the files up to date
            memory = _bytes_held_by(being)
        first += span
        files, card_memory = _bytes_in(root), _bytes_in(root / "cards/ember/MEMORY")
        archive = _bytes_in(root / "sensory/resolved")
        sizes.append((memory, files - card_memory, archive, card_memory))
        copy = FileStore(shutil.copytree(root, root.with_name(f"day-{first}")))
        copies.append(World(world.now, config=config, store=copy))
    rounds = [[await _start_up(copy) for copy in copies] for _ in range(starts)]
    times = map(statistics.median, zip(*rounds, strict=True))
    return [Footprint(*size, start_up) for size, start_up in zip(sizes, times, strict=True)]


async def _one_day(world: World, being: Being, day: int) -> None:
    midnight, rng = traffic.MONDAY + timedelta(days=day), Random(day)
    for moment in traffic.heavy_coding(seed=day, days=1, start=midnight):
        await traffic.play(moment, world, being)
    for _ in range(COMMANDS_A_DAY):
        await world.advance(minutes=2)
        await being.card().execute(rng.choice(COMMANDS))
    for number in range(day * ITEMS_A_DAY, (day + 1) * ITEMS_A_DAY):
        change = {"add": f"look into failure {number}"}
        if number >= ITEMS_LEFT_OPEN:
            change["resolve"] = f"look into failure {number - ITEMS_LEFT_OPEN}"
        await being.call("sense_unresolved_weight", change)
    await being.card().memory.recall("chestnut")
    await world.advance_to(midnight + timedelta(days=1))


async def _start_up(world: World) -> float:
    began = time.process_time()
    async with world.open_being():
        return time.process_time() - began


def _bytes_in(folder: Path) -> int:
    return sum(
        os.path.getsize(Path(at, name)) for at, _, names in os.walk(folder) for name in names
    )


def _bytes_held_by(being: Being) -> int:
    """Follows references from the being, up to code and the event loop, which it only shares."""
    shared = (type, types.ModuleType, types.FunctionType, trio.lowlevel.Task, trio.CancelScope)
    seen, waiting, total = set(), [being], 0
    while waiting:
        if id(held := waiting.pop()) not in seen and not isinstance(held, shared):
            seen.add(id(held))
            total += sys.getsizeof(held)
            # The collector cannot see into a Struct that has `gc=False`.
            waiting += astuple(held) if isinstance(held, Struct) else gc.get_referents(held)
    return total


def main() -> None:
    month, year = live((30, 335))
    rows = [
        ("memory, kB", month.memory / 1e3, year.memory / 1e3, True),
        ("state files, kB", month.files / 1e3, year.files / 1e3, True),
        ("start-up, ms", month.start_up * 1e3, year.start_up * 1e3, True),
        ("archived items, kB", month.archive / 1e3, year.archive / 1e3, False),
        ("card's memory, kB", month.card_memory / 1e3, year.card_memory / 1e3, False),
    ]
    print(f"{'':20}{'day 30':>10}{'day 365':>10}{'ratio':>8}")
    for name, before, after, _ in rows:
        print(f"{name:20}{before:10,.1f}{after:10,.1f}{after / before:8.2f}")
    if grown := [n for n, before, after, held in rows if held and after > ALLOWED_GROWTH * before]:
        sys.exit(f"more than {ALLOWED_GROWTH} times that of day 30: {'; '.join(grown)}")


if __name__ == "__main__":
    main()
