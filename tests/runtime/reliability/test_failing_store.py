"""Every call by which the file store writes fails in turn, in each of four ways."""

import itertools
import os
import shutil
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import trio

from bench.soak import tally
from tests.persistence.disks import FAULTS, files_under
from tests.runtime.reliability.beings import (
    ONE_OF_EACH,
    checkpoint,
    killed,
    marks_after_a_crash,
    marks_of,
    take,
    world_in,
)
from vagus import FileStore, LockedError, MemoryStore, StoreError, ToolResult
from vagus.live import checkpointer

FEW = {"disabled": ["workspace_pulse", "time_sense", "body", "face", "residue_trace"]}
each_fault = pytest.mark.parametrize("fault", FAULTS)


def points(disk, fault, **how):
    """Sets the fault for one call after another, until the work in between ends before it."""
    for point in itertools.count():
        disk.struck = False
        disk.fail(fault, after=point, **how)
        yield point
        disk.heal()
        if not disk.struck:
            assert point > 1
            return


@each_fault
@pytest.mark.parametrize("once", [True, False], ids=["once", "lasting"])
@pytest.mark.parametrize("fsync", ["second", "always"])
async def test_a_refused_step_changes_nothing(home, disk, fault, once, fsync):
    world = world_in(home, fsync=fsync, journal={"enabled": False}, **FEW)
    async with world.open_being() as being:
        for step in range(ONE_OF_EACH):
            await world.advance(seconds=1)
            before = await tally.marks_in_state(being)
            for _ in points(disk, fault, once=once):
                try:
                    await tally.take(being, step)
                except StoreError as error:
                    assert os.strerror(FAULTS[fault]) in str(error)
                    assert await tally.marks_in_state(being) == before
                    assert disk.struck
                else:
                    assert not disk.struck
        assert await marks_after_a_crash(home, **FEW) == tally.expected(ONE_OF_EACH)
    assert await marks_of(world) == tally.expected(ONE_OF_EACH)


async def test_a_step_that_could_not_be_synced_does_not_come_back_after_a_crash(home, disk):
    async with killed(world := world_in(home, fsync="always"), home) as being:
        await take(world, being, 1)
        disk.fail("an I/O error", only=["fsync"])
        with pytest.raises(StoreError, match="Input/output error"):
            await take(world, being, 1, first=1)
        disk.heal()
    assert await marks_of(world) == tally.expected(1)


async def test_a_step_that_could_not_be_withdrawn_either_is_withdrawn_later(home, disk):
    async with killed(world := world_in(home, fsync="always"), home) as being:
        await take(world, being, 1)
        disk.fail("an I/O error", after=2)
        with pytest.raises(StoreError):
            await take(world, being, 1, first=1)
        disk.fail("an I/O error", only=["unlink"])
        with pytest.raises(StoreError):
            await checkpoint(being)
        disk.heal()
    assert await marks_of(world) == tally.expected(1)


@each_fault
async def test_a_checkpoint_that_fails_at_any_point_is_made_good(home, disk, fault):
    """Each round's checkpoint gets one call further, and the next one has to finish its work."""
    world, steps = world_in(home, **FEW), 0
    async with world.open_being() as being:
        await checkpoint(being)
        for point in itertools.count():
            await take(world, being, ONE_OF_EACH, steps)
            steps += ONE_OF_EACH
            disk.struck = False
            disk.fail(fault, after=point)
            with suppress(StoreError):
                await checkpoint(being)
                assert not disk.struck
                break
            disk.heal()
            if point % len(FAULTS) == list(FAULTS).index(fault):
                assert await marks_after_a_crash(home, **FEW) == tally.expected(steps)
            await checkpoint(being)
        disk.heal()
        assert point > 50
    assert await marks_of(world) == tally.expected(steps)
    assert not list(home.rglob("*.draft")) + list(home.rglob("ledger-*"))


@pytest.mark.parametrize("crashed", [False, True], ids=["new", "crashed"])
async def test_opening_that_fails_at_any_point_leaves_the_state_and_no_lock(home, disk, crashed):
    world, steps = world_in(home, **FEW), ONE_OF_EACH * crashed
    if crashed:
        async with killed(world, home) as being:
            await take(world, being, steps)
    left = shutil.copytree(home, home.with_name("before"))
    for point, fault in enumerate(itertools.cycle(FAULTS)):
        shutil.rmtree(home)
        shutil.copytree(left, home)
        disk.struck = False
        disk.fail(fault, after=point)
        with suppress(StoreError):
            async with world.open_being():
                disk.heal()
            break
        disk.heal()
        assert await marks_of(world) == tally.expected(steps)
    assert point > 20


async def test_a_failing_store_is_reported_once_and_moods_go_on(home, disk, caplog):
    world = world_in(home)
    async with world.open_being() as being, being.subscribe("runtime/fault") as faults:
        disk.fail("a full disk")
        calm = (await being.snapshot()).hormone.cortisol
        for _ in range(3):
            await being.emit(ToolResult(ok=False))
            with pytest.raises(StoreError):
                await checkpoint(being)
        stressed = (await being.snapshot()).hormone.cortisol
        assert [(f.source, "No space left" in f.error) for f in faults.drain()] == [("store", True)]
        disk.heal()
    assert caplog.text.count("No space left") == 1
    async with world.open_being() as being:
        assert (await being.snapshot()).hormone.cortisol == stressed > calm


async def test_the_saver_tries_again_by_itself(home, disk, monkeypatch):
    monkeypatch.setattr(checkpointer, "DELAY", 0.001)
    async with (world := world_in(home)).open_being() as being:
        async with being.subscribe("runtime/fault") as faults:
            disk.fail("an I/O error", only=["replace"])
            await take(world, being, ONE_OF_EACH)
            await anext(aiter(faults))
        disk.heal()
        with trio.fail_after(60):
            while list(home.rglob("ledger-*")):
                await trio.sleep(0.005)
        assert await marks_after_a_crash(home) == tally.expected(ONE_OF_EACH)


async def test_failed_checkpoints_do_not_pile_up_files(home, disk):
    async with (world := world_in(home)).open_being() as being:
        await take(world, being, ONE_OF_EACH)
        disk.fail("a refused permission", only=["unlink"])
        ledgers = []
        for _ in range(5):
            with pytest.raises(StoreError):
                await checkpoint(being)
            ledgers.append({file.name: file.read_bytes() for file in home.rglob("ledger-*")})
        disk.heal()
    assert ledgers[0] == ledgers[-1]


async def test_closing_on_a_failing_disk_raises_and_keeps_what_was_acknowledged(home, disk):
    with pytest.raises(StoreError, match="No space left"):
        async with (world := world_in(home)).open_being() as being:
            await take(world, being, ONE_OF_EACH)
            disk.fail("a full disk")
    disk.heal()
    assert await marks_of(world) == tally.expected(ONE_OF_EACH)


async def test_a_store_that_raises_something_else_does_not_end_the_host(home, monkeypatch):
    class Moody(MemoryStore):
        def sync(self):
            if broken:
                raise RuntimeError("connection lost")

    monkeypatch.setattr(checkpointer, "DELAY", 0.001)
    broken, world = False, world_in(home, Moody())
    async with world.open_being() as being, being.subscribe("runtime/fault") as faults:
        broken = True
        await take(world, being, 1)
        assert "connection lost" in (await anext(aiter(faults))).error
        broken = False
    assert await marks_of(world) == tally.expected(1)


async def test_a_state_folder_deleted_under_a_being_is_written_again(home, caplog):
    async with (world := world_in(home)).open_being() as being:
        await take(world, being, ONE_OF_EACH)
        await checkpoint(being)
        before = files_under(home / ".dsh")
        shutil.rmtree(home / ".dsh")
        await take(world, being, ONE_OF_EACH, ONE_OF_EACH)
        in_state = await tally.marks_in_state(being)
        assert in_state.items() <= tally.expected(2 * ONE_OF_EACH).items()
        assert in_state.items() <= (await marks_after_a_crash(home)).items()
        with pytest.raises(LockedError):
            FileStore(home / ".dsh").acquire()
    assert "was deleted" in caplog.text
    assert {path for path in before if path.endswith(".json")} <= files_under(home / ".dsh").keys()


async def test_a_deleted_workspace_is_not_made_again(home):
    with pytest.raises(StoreError, match="No such file"):
        async with world_in(home).open_being():
            shutil.rmtree(home)
    assert not home.exists()


@pytest.mark.parametrize("folder", [".", "journal", "sensory", "hormone", "cards/tally/state"])
async def test_a_file_in_place_of_a_folder_is_named_and_left_alone(home, folder):
    file = home / ".dsh" / folder
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("mine")
    mode = file.stat().st_mode
    with pytest.raises(StoreError) as refusal:
        await marks_of(world_in(home))
    assert str(file) in str(refusal.value)
    assert (file.read_text(), file.stat().st_mode) == ("mine", mode)
    file.unlink()
    assert await marks_of(world_in(home)) == tally.expected(0)


async def test_a_folder_in_place_of_a_file_is_named(home):
    (home / ".dsh/hormone/state.json").mkdir(parents=True)
    with pytest.raises(StoreError, match=r"hormone.state\.json"):
        await marks_of(world_in(home))


@contextmanager
def not_as_root():
    """Permissions do not hold for root."""
    if os.geteuid():
        yield
        return
    os.seteuid(65534)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
async def test_a_read_only_workspace_needs_a_state_dir_elsewhere(home):
    await marks_of(world_in(home))  # imports everything while that is still allowed
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        (workspace := tally.furnish(Path(folder, "workspace"))).chmod(0o555)
        here, elsewhere = world_in(workspace), world_in(workspace, FileStore(Path(folder, "state")))
        with not_as_root():
            with pytest.raises(StoreError, match="Permission denied; set state_dir"):
                await marks_of(here)
            assert await marks_of(elsewhere) == tally.expected(0)
        workspace.chmod(0o755)
