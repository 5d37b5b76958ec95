"""Deletes, replaces or moves the state folder under a real process, at random moments.

The holder is either `vagus run`, or a program that adds items all the time. After the
fault, commands add items too, and the holder is stopped or killed. Every item whose call began
after the fault and returned must then be stored, once.
"""

import argparse
import itertools
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import trio

from bench.soak import tally
from vagus import VagusError, open_being
from vagus.config.setup import Setup
from vagus.ipc import access
from vagus.persistence.holder import read_holder

TOOL = "sense_unresolved_weight"


def _delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # The holder may be writing into it meanwhile.


def _replace(state: Path, top: Path) -> None:
    _delete(state)
    with suppress(shutil.Error):
        shutil.copytree(top / "backup", state, dirs_exist_ok=True)


FAULTS = {
    "folder deleted": lambda state, top: _delete(state),
    "journal deleted": lambda state, top: _delete(state / "journal"),
    "folder replaced": _replace,
    "folder moved": lambda state, top: state.rename(top / "elsewhere"),
    "workspace moved": lambda state, top: state.parent.rename(top / "moved"),
}


def soak(faults: int, seed: int) -> Counter:
    """How often each thing happened. Raises `AssertionError` at the first loss or double."""
    rng, counts = Random(seed), Counter()
    kinds = itertools.product((signal.SIGTERM, signal.SIGKILL), (True, False), FAULTS)
    for end, busy, fault in itertools.islice(itertools.cycle(kinds), faults):
        with tempfile.TemporaryDirectory() as top:
            os.environ["DSH_HOME"] = top
            counts += _one_fault(Path(top).resolve(), fault, busy, end, rng)
    return counts


def _one_fault(top: Path, fault: str, busy: bool, end: int, rng: Random) -> Counter:
    workspace = tally.furnish(top / "workspace")
    assert _add(workspace, "backed up")
    shutil.copytree(workspace / ".dsh", top / "backup")
    holder = subprocess.Popen(
        [sys.executable, "-m", "bench.soak.folders", "--hold", workspace]
        if busy
        else [sys.executable, "-m", "vagus", "run", "--workspace", workspace],
        stdout=subprocess.PIPE if busy else subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        while not read_holder(workspace / ".dsh").get("address"):
            assert holder.poll() is None, holder.stderr.read()
            time.sleep(0.01)
        assert _add(workspace, "before")
        time.sleep(rng.uniform(0, 0.5))
        FAULTS[fault](workspace / ".dsh", top)
        (top / "struck").touch()
        workspace = workspace if workspace.exists() else top / "moved"
        added = []
        for title in ("first command", "second command"):
            time.sleep(10 ** rng.uniform(-3, -0.3))
            added += [title] * _add(workspace, title)
        time.sleep(10 ** rng.uniform(-3, -0.3))
    finally:
        holder.send_signal(end)
        told, complaints = holder.communicate(timeout=60)
    case = f"{fault}, {'a program' if busy else 'vagus run'}, {signal.Signals(end).name}"
    assert "Traceback" not in complaints, f"{case}: {complaints}"
    acknowledged = added + (told or "").splitlines()
    stored = Counter(trio.run(_titles, workspace))
    wrong = {title: stored[title] for title in acknowledged if stored[title] != 1}
    assert not wrong, f"{case}: stored so often: {wrong}\n{complaints}"
    return Counter(
        {fault: 1, "items acknowledged": len(acknowledged), "commands refused": 2 - len(added)}
    )


def _add(workspace: Path, title: str) -> bool:
    """Does what `vagus call` does, and tells whether it was acknowledged."""
    try:
        trio.run(
            lambda: access.ask(workspace, Setup(), "call", tool=TOOL, arguments={"add": title})
        )
    except VagusError:
        return False
    return True


async def _titles(workspace: Path) -> list[str]:
    async with open_being(workspace):
        pass
    stored = json.loads((workspace / ".dsh/sensory/unresolved_weight.json").read_bytes())
    return [item["title"] for item in stored["items"]]


async def _hold(workspace: Path) -> None:
    """Prints the titles that were acknowledged after the fault, until it is told to stop."""
    with trio.open_signal_receiver(signal.SIGTERM) as signals, suppress(VagusError):
        async with open_being(workspace) as being:
            for number in itertools.count():
                counts = (workspace.parent / "struck").exists()
                with suppress(VagusError):
                    await being.call(TOOL, {"add": f"item {number}"})
                    if counts:
                        os.write(1, f"item {number}\n".encode())
                with trio.move_on_after(0.01):
                    await anext(signals)
                    return


def main(arguments=()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hold", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args(arguments)
    if given.hold:
        trio.run(_hold, given.hold)
        return
    logging.getLogger("vagus").setLevel(logging.ERROR)
    for what, count in sorted(soak(given.faults, given.seed).items()):
        print(f"{what:28}{count:8,}")
    print("nothing that was acknowledged after a fault was lost or doubled")


if __name__ == "__main__":
    main(None)
