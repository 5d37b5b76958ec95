"""Real files, and waiting for a being to notice them."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import pytest
import trio

from vagus.actors.senses.workspace_pulse import PulseSettings
from vagus.live.workspace.index import Index

on_linux = pytest.mark.skipif(not os.path.isdir("/proc/self/fdinfo"), reason="it reads /proc")
LONG_AGO = 3 * 86_400


def write(root, *paths, age=None):
    for path in (root / path for path in paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
        if age is not None:
            os.utime(path, (time.time() - age,) * 2)


def scan(root):
    index, now = Index(root, list), time.time() + 1
    index.scan_all(now - 1_800, now, lambda: None)
    return index.files(now - 1_800, now, PulseSettings(), True)


def paths_of(changes):
    return {change.path for change in changes}


async def pulse_of(being):
    return (await being.snapshot()).workspace_pulse


async def until_seen(being, *paths):
    """Waits until these are the recent changes. That is well before the next whole scan."""
    with trio.move_on_after(20):
        while paths_of((await pulse_of(being)).recent_changes) != set(paths):
            await trio.sleep(0.05)
    pulse = await pulse_of(being)
    assert paths_of(pulse.recent_changes) == set(paths)
    return pulse


def watched(root):
    """The folders under `root` on which the kernel holds a watch for this process."""
    inodes = set()
    for info in Path("/proc/self/fdinfo").iterdir():
        with suppress(OSError):
            inodes |= {
                int(n, 16) for n in re.findall(r"inotify wd:\w+ ino:(\w+)", info.read_text())
            }
    folders = (Path(folder) for folder, _, _ in os.walk(root))
    return {f.relative_to(root).as_posix() for f in folders if f.stat().st_ino in inodes}


async def until_watched(root, *folders):
    with trio.move_on_after(20):
        while watched(root) != set(folders):
            await trio.sleep(0.05)
    assert watched(root) == set(folders)
