"""The journal could not be written for a while, or was written by a newer release."""

import json
from datetime import timedelta

import pytest

from tests.persistence.disks import files_under
from tests.runtime.reliability.beings import checkpoint, take, world_in
from tests.support import refusal, vagus
from vagus import StoreError, ToolResult


async def fail_for_two_seconds(world, being, disk, only):
    disk.fail("a full disk", only=only)
    for _ in range(2):
        await being.emit(ToolResult(ok=False))
        await world.advance(seconds=1)
    disk.heal()


@pytest.mark.parametrize("only", [["write"], ["open", "write", "unlink"]], ids="+".join)
@pytest.mark.parametrize("afterwards", [0, 3])
async def test_replay_names_a_gap_and_checks_the_rest(home, disk, only, afterwards):
    async with (world := world_in(home)).open_being() as being:
        await being.emit(ToolResult(ok=True))
        began = world.now
        await fail_for_two_seconds(world, being, disk, only)
        for _ in range(afterwards):
            await world.advance(seconds=1)
            await being.emit(ToolResult(ok=False))
    done = vagus("replay", "--workspace", home)
    assert done.returncode == 0, done.stdout
    assert f"Replayed {1 + afterwards} events" in done.stdout
    assert f"could not be written from {began:%Y-%m-%d %X} to" in done.stdout
    assert "kill" not in done.stdout


async def test_a_gap_at_the_start_of_a_file_leaves_no_damage(home, disk):
    async with (world := world_in(home)).open_being() as being:
        await world.advance_to(world.now + timedelta(days=1, seconds=-1))
        await fail_for_two_seconds(world, being, disk, ["write", "unlink"])
        await take(world, being, 1)
    found = json.loads(vagus("replay", "--workspace", home, "--json").stdout)
    assert (found["confirmed"], found["events"], len(found["gaps"])) == (True, 1, 1)


async def test_the_journal_goes_on_as_soon_as_the_state_is_saved_again(home, disk):
    async with world_in(home).open_being() as being:
        disk.fail("a full disk")
        await being.emit(ToolResult(ok=False))
        disk.heal()
        await checkpoint(being)
        found = json.loads(vagus("replay", "--workspace", home, "--json").stdout)
    assert (found["confirmed"], len(found["gaps"])) == (True, 1)


def make_newer(file, reshaped=False):
    first, rest = file.read_text().split("\n", 1)
    at, keyframe = json.loads(first)
    keyframe = ({"type": "keyframe"} if reshaped else keyframe) | {"version": 2}
    file.write_text(f"{json.dumps([at, keyframe])}\n{rest}")


@pytest.mark.parametrize("reshaped", [False, True])
async def test_a_journal_of_a_newer_format_is_refused_and_left_alone(home, reshaped):
    async with (world := world_in(home)).open_being() as being:
        await take(world, being, 1)
    make_newer(file := next(home.rglob("life-*")), reshaped)
    before = files_under(home)
    with pytest.raises(StoreError, match=f"{file.name} has format 2"):
        async with world.open_being():
            pass
    assert "newer Vagus" in refusal(vagus("replay", "--workspace", home))
    assert files_under(home) == before


async def test_an_earlier_file_of_a_newer_format_is_never_pruned(home):
    async with (world := world_in(home, journal={"days": 1})).open_being() as being:
        await world.advance(days=1, minutes=1)
        make_newer(file := min(home.rglob("life-*")))
        for _ in range(4):
            await world.advance(days=1)
            await checkpoint(being)
    assert file.exists()
    assert len(list(home.rglob("life-*"))) <= 3
