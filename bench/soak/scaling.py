"""What ten times the usual card, memory, items, scenario and workspace cost, in CPU and memory."""

import gc
import io
import json
import tempfile
import time
import tracemalloc
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import trio

from bench.figures import print_table
from bench.soak.workspaces import fill
from vagus import Config, open_being
from vagus.actors.dlc.format.loading import load_card
from vagus.actors.dlc.library import new_card_files
from vagus.config.setup import Setup
from vagus.persistence.card_files import read_card
from vagus.persistence.store import MemoryStore
from vagus.simulation.scenario import read_scenario
from vagus.simulation.simulator import Simulation

ROUNDS = 3
MOST = 13  # "about ten times", with room for noise
START = datetime(2026, 3, 2, tzinfo=UTC)
_edits = count()


def card(folder: Path, commands: int):
    for name, text in new_card_files("big").items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    effects = [{"type": "modifier", "modifier_id": "pour"}]
    listed = [{"id": f"c{n}", "triggers": [f"w{n}"], "effects": effects} for n in range(commands)]
    (folder / "interaction/commands.json").write_text(json.dumps({"commands": listed}))

    async def load() -> None:
        # A card that has not changed would come from the cache.
        (folder / "identity/profile.json").write_text(json.dumps({"name": str(next(_edits))}))
        assert len(load_card(read_card(folder)).commands) == commands

    return load


def memory(folder: Path, entries: int):
    chatlog = folder / ".dsh/cards/ember/MEMORY/chatlog"
    chatlog.mkdir(parents=True)
    for day in (START - timedelta(days=n) for n in range(entries // 500)):
        said = (
            {"ts": day.timestamp() + n, "role": "user", "content": f"Thing {n} was said on {day}"}
            for n in range(500)
        )
        lines = "".join(f"{json.dumps(entry)}\n" for entry in said)
        (chatlog / f"{day.date()}.jsonl").write_text(lines)

    async def open_and_search() -> None:
        async with open_being(folder, config=Config(dlc={"cards_dir": "bundled"})) as being:
            found = await being.card().memory.recall("thing 7 was", limit=None)
            assert len(found.chatlog) == entries // 500

    return open_and_search


def items(folder: Path, number: int):
    async def add_and_resolve() -> None:
        with tempfile.TemporaryDirectory(dir=folder) as fresh:
            async with open_being(fresh) as being:
                for n in range(number):
                    await being.call("sense_unresolved_weight", {"add": f"item {n}"})
                for n in reversed(range(number)):
                    await being.call("sense_unresolved_weight", {"resolve": f"item {n}"})

    return add_and_resolve


def scenario(folder: Path, lines: int):
    kinds = [
        {"type": "user_message", "text": "thanks, that works"},
        {"type": "tool_result", "ok": True},
        {"type": "files", "paths": ["src/a.py", "src/b.py"]},
        {"type": "turn_end", "tokens": 20_000},
        {"type": "prompt"},
    ]
    with open(folder / "life.jsonl", "w") as file:
        for n in range(lines):
            at = (START + timedelta(minutes=2 * n)).isoformat()
            print(json.dumps({"at": at} | kinds[n % len(kinds)]), file=file)

    async def simulate() -> None:
        simulation = Simulation(Setup({"timezone": "UTC"}), None, MemoryStore(), [], id)
        with io.FileIO(folder / "life.jsonl") as raw:
            await simulation.run(read_scenario(io.BufferedReader(raw), "life.jsonl", UTC))

    return simulate


def workspace(folder: Path, files: int):
    fill(folder / "src", files, time.time() - 7 * 86_400)

    async def open_and_scan() -> None:
        async with open_being(folder) as being:
            assert (await being.snapshot()).workspace_pulse.file_count == files

    return open_and_scan


USUAL = {
    card: (200, "commands"),
    memory: (10_000, "entries"),
    items: (200, "added and resolved"),
    scenario: (1_000, "lines"),
    workspace: (3_000, "files"),
}


def cost(prepare, size: int) -> tuple[float, float]:
    """The least CPU time of a few rounds in ms, and the peak of Python's allocations in MB."""
    with tempfile.TemporaryDirectory() as folder:
        work, times = prepare(Path(folder), size), []
        for _ in range(ROUNDS):
            gc.collect()
            started = time.process_time()
            trio.run(work)
            times.append(time.process_time() - started)
        tracemalloc.start()
        trio.run(work)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    return min(times) * 1e3, peak / 2**20


def main() -> None:
    rows, worst = [], 0.0
    for prepare, (size, unit) in USUAL.items():
        row = [f"{prepare.__name__}, {size:,} {unit}"]
        for usual, large in zip(cost(prepare, size), cost(prepare, 10 * size), strict=True):
            row += [f"{usual:,.1f} → {large:,.1f}", f"{large / usual:.1f}"]
            worst = max(worst, large / usual)
        rows.append(row)
    print_table(("Ten times the", "CPU, ms", "Ratio", "Peak memory, MB", "Ratio"), rows)
    if worst > MOST:
        raise SystemExit(f"ten times the size cost {worst:.1f} times as much")


if __name__ == "__main__":
    main()
