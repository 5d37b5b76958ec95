"""What a tick costs on a real disk, where all that a real clock would save is saved.

`python -m bench.disk [RELEASE]` races this checkout against a release, which is a commit from
c6f0112 on, or a folder that holds its `vagus`. Each lives in a process of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import trio

from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from bench.releases import release
from vagus.config.setup import Setup
from vagus.live import checkpointer
from vagus.persistence.file_store import FileStore
from vagus.simulation.subject import open_subject
from vagus.simulation.workload import START, steps

SETUP = Setup({"timezone": "UTC", "dlc": {"cards_dir": "bundled", "seed": 1}})
ROUNDS = 2
BEGIN, END = START + 5 * 3_600, START + 13 * 3_600  # a third of a day, with one of its 3 sittings
LONGEST_SLEEP = 60  # of a live being's timer
LIVES = {"idle": "no event", "busy": "work and talk"}


async def live(life, folder=None):
    """The processor's and the clock's microseconds a tick, the ticks and the files replaced."""
    day = await steps(SETUP, "ember", 1) if life == "busy" else []
    work = [step for step in day if BEGIN < step.at < END]
    checkpointer.DELAY = 0  # The being still decides what to save, and no time passes till it has.
    replaced = []
    sys.addaudithook(lambda event, _: event == "os.rename" and replaced.append(event))
    async with open_subject(SETUP, store=folder and FileStore(folder)) as subject:
        await subject.subscribe()
        engine, writer = subject.driver.engine, subject.driver.checkpointer

        async def take(step):
            await subject.live([step])
            while folder and (writer._wanted.is_set() or writer._writing.locked()):
                async with writer._writing:
                    pass

        subject.now = BEGIN
        await take((BEGIN, []))
        began = process_time(), perf_counter(), engine.ticks, len(replaced)
        for at, messages in [*work, (END, [])]:
            while (wake := min(engine.next_due, subject.now + LONGEST_SLEEP)) < at:
                await take((wake, []))
            await take((max(at, subject.now), messages))
        ended = process_time(), perf_counter(), engine.ticks, len(replaced)
    cpu, wall, ticks, files = (end - start for start, end in zip(began, ended, strict=True))
    return cpu / ticks * 1e6, wall / ticks * 1e6, ticks, files


def child(life, place):
    with tempfile.TemporaryDirectory(dir=on_disk()) as folder:
        print(json.dumps(trio.run(live, life, folder if place == "disk" else None)))


def on_disk():
    """The usual folder for temporary files is often in memory, and this one is not."""
    return os.environ.get("TMPDIR") or ("/var/tmp" if os.path.isdir("/var/tmp") else None)


def run(environment, *arguments):
    command = [sys.executable, "-c", f"from bench.disk import child; child{arguments}"]
    return json.loads(subprocess.check_output(command, env=environment))


def main(name="c6f0112"):
    rows, goals, short = [], [], Path(name).name
    with release(name) as old:
        for life, label in LIVES.items():
            contestants = {
                f"{short}, on disk": partial(run, old, life, "disk"),
                "now, on disk": partial(run, None, life, "disk"),
                "now, in memory": partial(run, None, life, "memory"),
            }
            runs = interleaved(contestants, ROUNDS)
            if len({ticks for found in runs.values() for _, _, ticks, _ in found}) > 1:
                raise SystemExit(f"{label}: they did not run the same ticks")
            found = {who: [*map(median, zip(*own, strict=True))] for who, own in runs.items()}
            rows += [(f"{label}: {who}", *(f"{n:,.0f}" for n in found[who])) for who in found]
            before, now, _ = found.values()
            for index, kind in enumerate(("processor time", "waiting included")):
                ratio = now[index] / before[index]
                goals.append(goal(f"{label}, over {short}: {kind}", ratio, most=0.25))
    print_table(("A tick", "Processor, µs", "With waiting, µs", "Ticks", "Files replaced"), rows)
    print_table(GOAL_HEADS, goals)


if __name__ == "__main__":
    main(*sys.argv[1:])
