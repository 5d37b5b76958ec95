"""Kills a real process at random moments, and checks that nothing is lost, doubled or half done.

Each victim is a fork that opens the being its predecessor left, and tells of its progress through
a pipe. The check reads a copy of the workspace, so that recovery is left to the next victim.
"""

import argparse
import itertools
import os
import shutil
import signal
import tempfile
import time
import traceback
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import trio

from bench.soak import tally
from vagus import Config, FileStore, open_being
from vagus.persistence.wal import WriteAheadLog
from vagus.testing import World

KILLS_FOR_EACH_BEING = 50
OPENING, RECOVERY, WORK, CHECKPOINT, ACKNOWLEDGED = b"o", b"r", b"w", b"c", b"+"
PHASES = {OPENING: "opening", RECOVERY: "recovery", WORK: "commands", CHECKPOINT: "a checkpoint"}
VARIANTS = [("second", False), ("always", True), ("second", True), ("always", False)]


def soak(kills: int, seed: int, profile: str | None = None, each: int = KILLS_FOR_EACH_BEING):
    """How often each thing happened. Raises `AssertionError` at the first loss or double."""
    rng, counts = Random(seed), Counter()
    for first, (fsync, in_place) in zip(range(0, kills, each), itertools.cycle(VARIANTS)):
        config = Config(profile=profile, timezone="UTC", fsync=fsync, dlc={"in_place": in_place})
        with tempfile.TemporaryDirectory() as folder:
            workspace, steps = tally.furnish(Path(folder, "workspace")), 0
            for _ in range(min(each, kills - first)):
                told = _kill_one(workspace, config, steps, rng)
                counts["kills"] += 1
                counts[f"killed during {PHASES[told.replace(ACKNOWLEDGED, b'')[-1:]]}"] += 1
                counts["steps acknowledged"] += told.count(ACKNOWLEDGED)
                found = trio.run(_marks_in_a_copy, workspace, config)
                steps = tally.steps_shown(found, steps + told.count(ACKNOWLEDGED))
    return counts


def _kill_one(workspace: Path, config: Config, steps: int, rng: Random) -> bytes:
    """All that the victim told before it died."""
    reading, writing = os.pipe()
    if not (victim := os.fork()):
        try:
            os.close(reading)
            os.environ["DSH_HOME"] = str(workspace.parent)
            trio.run(_work, workspace, config, steps, lambda news: os.write(writing, news))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writing)
    aim = rng.choice([OPENING, RECOVERY, RECOVERY, ACKNOWLEDGED, ACKNOWLEDGED, CHECKPOINT])
    steps_first = 0 if aim in (OPENING, RECOVERY) else rng.randrange(30)
    with open(reading, "rb", buffering=0) as pipe:
        try:
            told = b""
            for awaited in [ACKNOWLEDGED] * steps_first + [aim]:
                while news := pipe.read(1):
                    told += news
                    if news == awaited:
                        break
            time.sleep(10 ** rng.uniform(-4, -1.3))
        finally:
            os.kill(victim, signal.SIGKILL)
            _, status = os.waitpid(victim, 0)
        assert os.WIFSIGNALED(status), "the process failed before it was killed"
        return told + pipe.readall()


async def _work(workspace: Path, config: Config, steps: int, tell) -> None:
    apply, phases = WriteAheadLog.apply, [RECOVERY, OPENING]

    def apply_and_tell(*arguments, **options):
        during, after = phases
        tell(during)
        apply(*arguments, **options)
        tell(after)

    async def keep_checkpoints_coming():
        while True:
            await trio.sleep(0.01)
            await being.card().backups()

    WriteAheadLog.apply = apply_and_tell
    tell(OPENING)
    async with open_being(workspace, config=config) as being, trio.open_nursery() as nursery:
        phases[:] = CHECKPOINT, WORK
        tell(WORK)
        nursery.start_soon(keep_checkpoints_coming)
        for step in itertools.count(steps):
            await tally.take(being, step)
            tell(ACKNOWLEDGED)


async def _marks_in_a_copy(workspace: Path, config: Config) -> dict[str, object]:
    copy = workspace.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(workspace, copy, ignore=shutil.ignore_patterns("socket"))
    # Only a line of the ledger, which was never acknowledged, can be caught half written.
    damaged = [file for file in copy.rglob("*.damaged-*") if not file.name.startswith("ledger")]
    assert not damaged, damaged
    store = FileStore(copy / ".dsh")
    world = World(datetime.now(UTC), config=config, workspace=copy, store=store)
    async with world.open_being() as being:
        return await tally.marks(being, store)


def main(arguments=()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1_000)
    parser.add_argument("--each", type=int, default=KILLS_FOR_EACH_BEING, help="kills a being")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--profile")
    for what, count in sorted(soak(**vars(parser.parse_args(arguments))).items()):
        print(f"{what:28}{count:8,}")
    print("nothing was lost, doubled or half applied")


if __name__ == "__main__":
    main(None)
