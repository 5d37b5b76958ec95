import platform
from pathlib import Path
from statistics import median
from time import perf_counter

import click
import trio

from vagus.api.card import card_id_of
from vagus.api.runner import LiveRunner
from vagus.cli.options import json_flag, place_options, print_json
from vagus.config.setup import Setup, resolve
from vagus.simulation.subject import open_subject
from vagus.simulation.workload import steps

# From each figure's key to its label, whether marks are batched, and whether anyone subscribes.
MODES = {
    "live": ("marks one at a time, one subscriber", False, True),
    "live_unheard": ("marks one at a time, no subscriber", False, False),
    "batched": ("marks in batches, one subscriber", True, True),
}


@click.command("bench")
@click.option("--days", type=click.IntRange(1, 365), default=3, help="Simulated days in a run.")
@click.option("--runs", type=click.IntRange(1, 100), default=5, help="Runs of each kind.")
@place_options
@json_flag
def command(days: int, runs: int, workspace: str | None, config: str | None, as_json: bool) -> None:
    """Measure tick throughput on this machine, with your settings and cards. It stores nothing."""
    folder, setup = resolve(workspace, config, warn=False)
    rates: dict[str, list[float]] = {key: [] for key in MODES}
    for _ in range(runs):
        for key, (_, batched, heard) in MODES.items():
            ticks, seconds = trio.run(_measure, setup, folder, days, batched, heard)
            rates[key].append(ticks / seconds)
    figures = {
        key: {"median": round(median(found)), "min": round(min(found)), "max": round(max(found))}
        for key, found in rates.items()
    }
    python = f"{platform.python_implementation()} {platform.python_version()}"
    if as_json:
        print_json({"python": python, "runs": runs, "ticks": ticks, "ticks_per_second": figures})
        return
    print(f"{ticks:,} ticks a run; the median of {runs} runs, on {python}")
    for key, (label, _, _) in MODES.items():
        print(
            f"{label:<38}" + "{median:>9,} ticks/s  ({min:,} to {max:,})".format_map(figures[key])
        )


async def _measure(
    setup: Setup, folder: Path, days: int, batched: bool, heard: bool
) -> tuple[int, float]:
    async with open_subject(setup, folder) as subject:
        runner = LiveRunner(subject.driver)
        work = await steps(setup, card_id_of(runner, None) if runner.games else None, days)
        if heard:
            await subject.subscribe()
        started = perf_counter()
        await subject.live(work, batched)
        return subject.driver.engine.ticks, perf_counter() - started
