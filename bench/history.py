"""How long `why`, `report` and `replay` take on 30 days of heavy use, as whole commands."""

import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from time import perf_counter

import trio

from bench.figures import print_table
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


def seconds(workspace, arguments):
    command = [sys.executable, "-m", "vagus", *arguments, "--workspace", str(workspace)]
    started = perf_counter()
    subprocess.run(command, check=True, capture_output=True, cwd=workspace)
    return perf_counter() - started


def main():
    earlier = f"{datetime.now(UTC) - timedelta(days=15):%Y-%m-%d}T16:00"
    commands = [["why", name] for name in ("cortisol", "valence", "warmth")]
    commands += [["why", "tone", "--at", earlier], ["replay"]]
    commands += [["report", "-o", "r.html", "--days", str(DAYS)]]
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder)
        (workspace / "vagus.toml").write_text('timezone = "UTC"\n[dlc]\ncards_dir = "bundled"\n')
        moments = trio.run(live, workspace)
        size = sum(file.stat().st_size for file in workspace.glob(".dsh/journal/life-*"))
        print(f"{DAYS} days, {moments:,} events, {size / 2**20:.1f} MiB of journal\n")
        rows = [
            (" ".join(command), f"{median(seconds(workspace, command) for _ in range(RUNS)):.2f}")
            for command in commands
        ]
    print_table(("Command", "Seconds"), rows)


if __name__ == "__main__":
    main()
