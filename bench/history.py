"""How long `why`, `report` and `replay` take on 30 days of heavy use, as whole commands.

With a folder for an argument it only lives those days there, which the baseline can do too.
"""

import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import trio

from bench import baseline
from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from bench.traffic import heavy_coding, play
from vagus import MemoryStore
from vagus.testing import World

DAYS = 30
RUNS = 5


async def live(workspace):
    """It ends with yesterday's work, so that the commands find a journal of the present."""
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    start, store, moments = midnight - timedelta(days=DAYS), MemoryStore(), 0
    world = World(start, workspace=workspace, store=store)
    async with world.open_being() as being:
        for moment in heavy_coding(1, DAYS, start):
            await play(moment, world, being)
            moments += 1
            if moments % 100 == 0:
                await being.card().execute("/pet")
    for path, data in store.files.items():
        file = workspace / ".dsh" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    return moments


def seconds(python, workspace, arguments):
    command = [python, "-m", "vagus", *arguments, "--workspace", str(workspace)]
    started = perf_counter()
    subprocess.run(command, check=True, capture_output=True, cwd=workspace)
    return perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as folder:
        # Each release reads a journal that it wrote itself, of the same traffic.
        old, new = (baseline.python(), Path(folder, "old")), (sys.executable, Path(folder, "new"))
        lives = [
            subprocess.Popen([python, "-m", "bench.history", workspace], cwd=baseline.REPOSITORY)
            for python, workspace in (old, new)
        ]
        if [life.wait() for life in lives] != [0, 0]:
            raise SystemExit("the days could not be lived")

        earlier = f"{datetime.now(UTC) - timedelta(days=15):%Y-%m-%d}T16:00"
        rows = []
        for question in ["cortisol"], ["valence"], ["warmth"], ["tone", "--at", earlier]:
            times = [seconds(*new, ["why", *question]) for _ in range(RUNS)]
            rows.append((" ".join(["why", *question]), "", f"{median(times):.2f}"))
        goals = []
        for command in ["report", "-o", "r.html", "--days", str(DAYS)], ["replay"]:
            both = {"old": partial(seconds, *old, command), "new": partial(seconds, *new, command)}
            before, after = interleaved(both, RUNS).values()
            rows.append((" ".join(command), f"{median(before):.2f}", f"{median(after):.2f}"))
            share = median(b / a for a, b in zip(before, after, strict=True))
            goals.append(goal(f"time of {command[0]}, over the baseline's", share, most=0.5))
    print()
    print_table(("Command", "Baseline, s", "Now, s"), rows)
    print_table(GOAL_HEADS, goals)


def write_journal(workspace):
    workspace.mkdir()
    (workspace / "vagus.toml").write_text('timezone = "UTC"\n[dlc]\ncards_dir = "bundled"\n')
    moments = trio.run(live, workspace)
    size = sum(file.stat().st_size for file in workspace.glob(".dsh/journal/life-*"))
    print(f"{workspace.name}: {DAYS} days, {moments:,} events, {size / 2**20:.1f} MiB of journal")


if __name__ == "__main__":
    if sys.argv[1:]:
        write_journal(Path(sys.argv[1]))
    else:
        main()
