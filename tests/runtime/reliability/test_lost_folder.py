"""The state folder is deleted, replaced or moved while a being holds it."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from bench.soak import tally
from tests.persistence.disks import files_under
from tests.runtime.reliability.beings import (
    ONE_OF_EACH,
    checkpoint,
    killed,
    marks_of,
    take,
    world_in,
)
from tests.support import refusal, running, vagus
from vagus import LockedError, ToolResult


def restore(state):
    shutil.rmtree(state)
    shutil.copytree(state.parent.parent / "backup", state)


def restore_without_journal(state):
    restore(state)
    shutil.rmtree(state / "journal")


FAULTS = {
    "deleted": shutil.rmtree,
    "journal deleted": lambda state: shutil.rmtree(state / "journal"),
    "lock deleted": lambda state: (state / "journal/lock").unlink(),
    "moved": lambda state: state.rename(state.parent.parent / "moved"),
    "restored": restore,
    "restored without a journal": restore_without_journal,
}


async def backed_up(home):
    async with (world := world_in(home)).open_being() as being:
        await take(world, being, 1)
    shutil.copytree(home / ".dsh", home.parent / "backup")
    return world


def add(workspace, title):
    given = json.dumps({"add": title})
    done = vagus("call", "sense_unresolved_weight", given, "--workspace", workspace)
    assert done.returncode == 0, done.stderr


def titles(workspace):
    stored = json.loads((workspace / ".dsh/sensory/unresolved_weight.json").read_text())
    return [item["title"] for item in stored["items"]]


@pytest.mark.parametrize("fault", FAULTS)
async def test_what_another_stored_after_the_fault_is_never_overwritten(home, fault, caplog):
    world = await backed_up(home)
    with pytest.raises(LockedError, match="no longer"):
        async with world.open_being() as first:
            FAULTS[fault](home / ".dsh")
            async with world_in(home, start=world.now).open_being() as second:
                await second.call("sense_unresolved_weight", {"add": "afterwards"})
            theirs = files_under(home)
            with pytest.raises(LockedError, match="open the being again"):
                await take(world, first, 1, first=1)
            with pytest.raises(LockedError):
                await first.card().memory.recall()
            calm = (await first.snapshot()).hormone.cortisol
            await first.emit(ToolResult(ok=False))
            assert (await first.snapshot()).hormone.cortisol > calm
    assert files_under(home) == theirs
    assert titles(home) == ["afterwards"]
    assert caplog.text.count("no longer") == 1


@pytest.mark.parametrize("fault", [restore, restore_without_journal])
async def test_a_backup_that_was_put_in_place_is_left_alone(home, fault):
    world = await backed_up(home)
    with pytest.raises(LockedError):
        async with world.open_being() as being:
            await take(world, being, ONE_OF_EACH, first=1)
            fault(home / ".dsh")
            before = files_under(home), sorted(home.rglob("*"))
    assert (files_under(home), sorted(home.rglob("*"))) == before


@pytest.mark.parametrize("fault", ["deleted", "journal deleted", "lock deleted", "moved"])
@pytest.mark.parametrize("in_place", [False, True])
async def test_a_folder_that_nobody_took_is_written_again(home, fault, in_place):
    world = world_in(home, dlc={"in_place": in_place})
    async with killed(world, home) as being:
        await take(world, being, ONE_OF_EACH)
        await checkpoint(being)
        FAULTS[fault](home / ".dsh")
        await take(world, being, ONE_OF_EACH, first=ONE_OF_EACH)
    async with world.open_being() as being:
        marks = await tally.marks_in_state(being)
    assert marks.items() <= tally.expected(2 * ONE_OF_EACH).items()


async def test_a_workspace_that_is_moved_away_and_back_loses_nothing(home):
    async with (world := world_in(home)).open_being() as being:
        await take(world, being, 1)
        away = home.rename(home.with_name("away"))
        with suppress(Exception):
            await checkpoint(being)
        assert not home.exists()
        away.rename(home)
        await take(world, being, 1, first=1)
    assert await marks_of(world) == tally.expected(2)


@pytest.mark.parametrize("fault", ["deleted", "journal deleted", "restored"])
def test_a_call_after_the_fault_outlives_vagus_run(home, fault):
    add(home, "backed up")
    shutil.copytree(home / ".dsh", home.parent / "backup")
    with running(home) as process:
        FAULTS[fault](home / ".dsh")
        add(home, "afterwards")
        process.send_signal(signal.SIGTERM)
        assert str(home / ".dsh") in process.communicate(timeout=60)[1]
    assert titles(home)[-1:] == ["afterwards"]


def test_vagus_run_goes_on_from_a_backup_that_was_put_in_place(home):
    add(home, "backed up")
    shutil.copytree(home / ".dsh", home.parent / "backup")
    (home / "vagus.toml").write_text("[time_sense]\nperiod = 1\n")
    with running(home) as process:
        add(home, "since the backup")
        process.send_signal(signal.SIGSTOP)
        restore(home / ".dsh")
        process.send_signal(signal.SIGCONT)
        assert any("no longer" in line for line in process.stderr)
        assert any("living in" in line for line in process.stderr)
        add(home, "afterwards")
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=60)
    assert titles(home) == ["backed up", "afterwards"]


def test_commands_work_in_a_workspace_that_was_moved(home):
    with running(home) as process:
        add(home, "before")
        moved = home.rename(home.with_name("moved"))
        add(moved, "afterwards")
        assert "moved" in process.communicate(timeout=60)[1]
        assert process.returncode == 1
    assert titles(moved) == ["before", "afterwards"]
    assert not home.exists()


def test_a_command_that_cannot_reach_a_moved_holder_says_so(home):
    with running(home):
        moved = home.rename(home.with_name("too long for a socket " * 5))
        assert f"moved from {home}" in refusal(vagus("status", "--workspace", moved))


def test_the_soak_in_short():
    command = [sys.executable, "-m", "bench.soak.folders", "--faults=5"]
    done = subprocess.run(command, cwd=Path(tally.__file__).parents[2], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
