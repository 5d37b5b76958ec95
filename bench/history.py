"""How long `why`, `report` and `replay` take on 30 days of heavy use, as whole commands."""

import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from time import perf_counter

import trio

from bench.traffic import heavy_coding, play
from vagus import MemoryStore
from vagus.testing import World

DAYS = 30
RUNS = 3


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


def seconds(workspace, *arguments):
    command = [sys.executable, "-m", "vagus", *arguments, "--workspace", str(workspace)]
    started = perf_counter()
    subprocess.run(command, check=True, capture_output=True, cwd=workspace)
    return perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder)
        (workspace / "vagus.toml").write_text('timezone = "UTC"\n[dlc]\ncards_dir = "bundled"\n')
        moments = trio.run(live, workspace)
        size = sum(file.stat().st_size for file in workspace.glob(".dsh/journal/life-*"))
        print(f"{DAYS} days, {moments:,} events, a journal of {size / 2**20:.1f} MiB")
        print(f"{'command':<34}{'seconds':>8}{'aim':>6}")
        earlier = f"{datetime.now(UTC) - timedelta(days=15):%Y-%m-%d}T16:00"
        for arguments, aim, runs in [
            (["why", "cortisol"], 1, RUNS),
            (["why", "valence"], 1, RUNS),
            (["why", "warmth"], 1, RUNS),
            (["why", "tone", "--at", earlier], 1, RUNS),
            (["report", "-o", "r.html", "--days", str(DAYS)], 10, 1),
            (["replay"], "", 1),
        ]:
            median = sorted(seconds(workspace, *arguments) for _ in range(runs))[runs // 2]
            print(f"{' '.join(arguments):<34}{median:>8.2f}{aim:>6}")


if __name__ == "__main__":
    main()
