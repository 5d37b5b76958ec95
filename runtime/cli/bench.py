import platform
from statistics import median, quantiles

import click
import trio

from vagus.cli.options import json_flag, place_options, print_json
from vagus.config.setup import resolve
from vagus.simulation import measuring

# From each figure's key to whether marks are batched, and whether anyone subscribes.
MODES = {"live": (False, True), "live_unheard": (False, False), "batched": (True, True)}
ANSWERS = """\
{ticks:,} ticks a run; the median of {runs} runs, on {python}
A tick is one sense's timer firing. A being needs {ticks_a_day:,} a day.

How fast is it?
  One being runs {live[median]:,} ticks a second with a subscriber ({live[min]:,} to {live[max]:,}),
  and {live_unheard[median]:,} with none. On virtual time it runs {batched[median]:,}.
  A crowd of {beings:,} runs {crowd[median]:,} ticks a second in all, each being with a subscriber.

How long does a turn keep my agent waiting?
  {turn_ms[median]:.1f} ms as a rule, and 99 turns in 100 take under {turn_ms[p99]:.1f} ms.
  That is a message, its line, a tool's result, the tokens and the end, with the state on disk.

What does it cost at rest?
  A being takes {at_rest[cpu_ms_an_hour]:.0f} ms of processor time an hour, its saves included,
  so a thousand take {share:.1%} of a core. Watching a workspace or a folder of cards is extra.
  A new being takes {at_rest[kib_a_being]:,} KiB of memory."""


@click.command("bench")
@click.option("--days", type=click.IntRange(1, 365), default=3, help="Simulated days in a run.")
@click.option("--runs", type=click.IntRange(1, 100), default=5, help="Runs of each kind.")
@click.option("--beings", type=click.IntRange(1, 10_000), default=200, help="The crowd's size.")
@place_options
@json_flag
def command(
    days: int, runs: int, beings: int, workspace: str | None, config: str | None, as_json: bool
) -> None:
    """Measure ticks, turns and the cost at rest, with your settings and cards. It keeps nothing."""
    folder, setup = resolve(workspace, config, warn=False)
    setup = setup.but(dlc={"in_place": False})  # Nothing may be written into a card's folder.
    rates: dict[str, list[float]] = {key: [] for key in MODES}
    for _ in range(runs):
        for key, (batched, heard) in MODES.items():
            ticks, seconds = trio.run(measuring.ticks_alone, setup, folder, days, batched, heard)
            rates[key].append(ticks / seconds)
    rates["crowd"] = [trio.run(measuring.rate_of_a_crowd, setup, folder, beings)]
    speeds = {
        key: {"median": round(median(found)), "min": round(min(found)), "max": round(max(found))}
        for key, found in rates.items()
    }
    delays = quantiles(trio.run(measuring.delays_of_turns, setup, folder), n=100)
    share = measuring.share_of_a_core_at_rest(setup, folder)
    size = trio.run(measuring.bytes_of_a_new_being, setup, folder)
    figures = {
        "python": f"{platform.python_implementation()} {platform.python_version()}",
        "runs": runs,
        "ticks": ticks,
        "beings": beings,
        "ticks_per_second": speeds,
        "turn_ms": {"median": round(delays[49] * 1e3, 3), "p99": round(delays[98] * 1e3, 3)},
        "at_rest": {"cpu_ms_an_hour": round(share * 3600e3, 1), "kib_a_being": size // 1024},
    }
    if as_json:
        print_json(figures)
    else:
        print(ANSWERS.format(**figures, **speeds, ticks_a_day=ticks // days, share=1000 * share))
