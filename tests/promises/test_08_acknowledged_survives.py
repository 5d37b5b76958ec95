"""What was acknowledged survives `kill -9`, reaches the disk in time, and is never half written."""

import os
import subprocess
import sys
import threading

import pytest
import trio
import trio.testing

from bench.soak import tally
from tests.persistence.disks import Filmed, store_with
from tests.promises.lives import under_every_profile
from tests.support import REPOSITORY, driver_of
from vagus import Config, FileStore, ToolResult
from vagus.persistence import documents
from vagus.testing import World

STEPS = len(tally.KINDS)


def world_of(workspace, store, profile, **settings):
    return World(config=Config(profile=profile, **settings), workspace=workspace, store=store)


async def found_in(files, workspace, profile):
    async with (world := world_of(workspace, store_with(files), profile)).open_being() as being:
        return await tally.marks(being, world.store), (await being.snapshot()).hormone


@pytest.mark.skipif(sys.platform != "linux", reason="the victims are forks")
@under_every_profile
def test_real_processes_that_are_killed_lose_and_double_nothing(profile):
    command = [sys.executable, "-m", "bench.soak.kills", "--kills=6", "--each=3"]
    command += [f"--profile={profile}"] if profile else []
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "steps acknowledged" in done.stdout


@under_every_profile
async def test_with_fsync_always_a_power_cut_loses_nothing(tmp_path, profile):
    workspace, store = tally.furnish(tmp_path), Filmed()
    async with world_of(workspace, store, profile, fsync="always").open_being() as being:
        for step in range(STEPS):
            await tally.take(being, step)
            marks, _ = await found_in(dict(store.synced), workspace, profile)
            assert marks == tally.expected(step + 1)


@under_every_profile
async def test_otherwise_all_is_on_the_disk_within_a_second(tmp_path, profile, mock_clock):
    workspace, store = tally.furnish(tmp_path), Filmed()
    async with world_of(workspace, store, profile).open_being() as being:
        for step in range(STEPS):
            await tally.take(being, step)
        await being.emit(ToolResult(ok=False))
        await trio.testing.wait_all_tasks_blocked()
        mock_clock.jump(0.5)  # which leaves the other half for the writing
        await trio.testing.wait_all_tasks_blocked()
        async with driver_of(being).checkpointer._writing:
            on_the_disk = dict(store.synced)
        hormones = (await being.snapshot()).hormone
    assert await found_in(on_the_disk, workspace, profile) == (tally.expected(STEPS), hormones)


@under_every_profile
async def test_a_file_is_never_seen_half_written(tmp_path, profile, monkeypatch):
    """Every state file is read after each piece that the store writes."""
    workspace, write, seen = tally.furnish(tmp_path), os.write, []

    def write_half_and_look(file, data):
        written = write(file, data[: max(2_000, len(data) // 2)])
        if threading.current_thread().name.startswith("vagus"):
            files = (workspace / ".dsh").rglob("*.json")
            seen.extend((file.name, documents.parse(file.read_bytes())) for file in files)
        return written

    monkeypatch.setattr(os, "write", write_half_and_look)
    monkeypatch.setattr(os, "fsync", lambda file: None)
    world = world_of(workspace, FileStore(workspace / ".dsh"), profile)
    for step in range(2):
        async with world.open_being() as being:
            await tally.take(being, step)
            await world.advance(minutes=5)
    assert "pulse_samples.json" in dict(seen)
    assert [name for name, document in seen if document is None] == []
