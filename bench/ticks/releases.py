"""This release against the baseline, each in a process of its own, on the same life."""

import json
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from bench import baseline
from bench.figures import GOAL_HEADS, goal, interleaved, print_table

DAYS = 3
ROUNDS = 15
WAYS = {
    "live": ("live, one subscriber", 1.3),
    "simulate": ("simulate, one subscriber", 1.8),
    "simulate_unheard": ("simulate, no subscriber", 1.8),
    "replay": ("replay", 1.8),
}


@contextmanager
def release(python):
    """Gives a function from a way of living to its seconds, ticks and messages."""
    command = [python, "-P", Path(__file__).with_name("timed.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:

        def live(way):
            print(way, DAYS, file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        yield live


def main():
    rows, goals = [], []
    with release(baseline.python()) as old, release(sys.executable) as new:
        for way, (label, least) in WAYS.items():
            runs = interleaved({"old": partial(old, way), "new": partial(new, way)}, ROUNDS)
            if len({ticks for found in runs.values() for _, ticks, _ in found}) > 1:
                raise SystemExit(f"{label}: the two releases did not run the same ticks")
            costs = [[seconds / ticks * 1e6 for seconds, ticks, _ in runs[k]] for k in runs]
            ratios = [before / after for before, after in zip(*costs, strict=True)]
            messages = " and ".join(f"{found[0][2]:,}" for found in runs.values())
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            rows.append((label, *(f"{median(c):.1f}" for c in costs), spread, messages))
            goals.append(goal(f"{label}: ticks/s, over the baseline's", median(ratios), least))
    print_table(("Ticks", "Baseline, µs", "Now, µs", "Ratios of the rounds", "Messages"), rows)
    print_table(GOAL_HEADS, goals)


if __name__ == "__main__":
    main()
