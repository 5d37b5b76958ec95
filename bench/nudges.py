"""How often real runs are nudged under `coder`, and how soon a planted loop is.

    python -m bench.nudges RUNS.jsonl.gz

Each line is a run: `steps` of `[name, arguments, result, ok]`, `resolved` (a benchmark's verdict,
or null for a transcript), and `turns` (the number of steps before each message from the user).
"""

import gzip
import json
import sys
from collections import Counter
from itertools import pairwise
from random import Random

import vagus
from vagus.config.setup import Setup
from vagus.core.engine import Engine
from vagus.core.graph import Graph
from vagus.core.intake import Intake

START = 1_767_603_600.0
STEP_SECONDS = 5
GRAPH = Graph(Setup({"timezone": "UTC", "profile": "coder"}))


def read_runs(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def turns_of(run):
    cuts = [0, *run.get("turns", [0])[1:], len(run["steps"])]
    return [run["steps"][start:end] for start, end in pairwise(cuts)]


def nudges_of(turns):
    """For each turn of a new being's life, the nudge after each step."""
    engine = Engine(GRAPH, {rules.name: rules.start(START) for rules in GRAPH.enabled}, START)
    intake = Intake(GRAPH, None)

    def live(event):
        engine.run_inline(engine.advance(engine.now + STEP_SECONDS))
        engine.run_inline(engine.emit(intake.messages(event)))
        return engine.run_inline(engine.nudge())

    for steps in turns:
        live(vagus.UserMessage(""))
        yield [live(vagus.ToolResult(ok, None, *call)) for *call, ok in steps]
        live(vagus.TurnEnd())


def rates(runs):
    """By kind: how many were nudged, and how many there are."""
    nudged, seen = Counter(), Counter()
    for run in runs:
        turns = [any(lines) for lines in nudges_of(turns_of(run))]
        kind = {True: "resolved runs", False: "unresolved runs", None: "real turns"}[
            run["resolved"]
        ]
        units = turns if run["resolved"] is None else [any(turns)]
        nudged[kind] += sum(units)
        seen[kind] += len(units)
    return {kind: (nudged[kind], seen[kind]) for kind in seen}


def with_timing(step, number):
    name, arguments, result, ok = step
    return name, arguments, f"{result} in {number * 0.37:.2f}s, at 20:00:{number:02}", ok


def planted(runs, timed=False):
    """Of the cycles of a run's own calls put into its longest turn: those noticed, and all.

    With `timed`, each of their results ends with a duration and a clock time of its own.
    """
    chance, noticed = Random(0), []
    for steps in (max(turns_of(run), key=len) for run in runs):
        if len(steps) >= 3:
            place = chance.randrange(len(steps))
            cycle = chance.sample(steps, chance.randint(1, 3))
            loop = [with_timing(step, n) if timed else step for n, step in enumerate(cycle * 4)]
            (lines,) = nudges_of([steps[:place] + loop])
            noticed.append(any("same result" in line for line in lines[place:]))
    return sum(noticed), len(noticed)


if __name__ == "__main__":
    all_runs = read_runs(sys.argv[1])
    cycles = {"planted cycles": planted(all_runs), "with timings": planted(all_runs, timed=True)}
    for label, (some, whole) in (rates(all_runs) | cycles).items():
        print(f"{label}: {some:,} of {whole:,} nudged ({some / whole:.1%})")
