"""A second being on the same state gets an error that names the holder."""

import os

import pytest

from bench.soak import tally
from tests.promises.lives import under_every_profile
from tests.support import running, vagus
from vagus import Config, LockedError, open_being
from vagus.testing import World


async def refusal_of(workspace, profile):
    with pytest.raises(LockedError) as refusal:
        async with open_being(workspace, config=Config(profile=profile)):
            pass
    return str(refusal.value)


@under_every_profile
async def test_another_process_is_named_and_its_death_frees_the_state(workspace, profile):
    settings = workspace / "vagus.toml"
    settings.write_text((f'profile = "{profile}"\n' if profile else "") + settings.read_text())
    with running(workspace) as holder:
        message = await refusal_of(workspace, profile)
        assert f"{workspace / '.dsh'} is held by process {holder.pid} " in message
        added = vagus("call", "sense_unresolved_weight", '{"add": "a"}', "--workspace", workspace)
        assert added.returncode == 0, added.stderr
    async with open_being(workspace) as being:  # the holder was killed
        assert (await being.snapshot()).unresolved_weight.count == 1


@under_every_profile
async def test_a_refusal_in_the_same_process_leaves_the_lock_with_the_first(workspace, profile):
    async with open_being(workspace, config=Config(profile=profile)) as being:
        for _ in range(2):
            assert f"held by process {os.getpid()} " in await refusal_of(workspace, profile)
        await being.call("sense_unresolved_weight", {"add": "a"})
    async with open_being(workspace, config=Config(profile=profile)) as being:
        assert (await being.snapshot()).unresolved_weight.count == 1


@under_every_profile
async def test_a_store_in_memory_has_one_writer_too(profile):
    async with (world := World(config=Config(profile=profile))).open_being():
        with pytest.raises(LockedError, match="held by another being"):
            async with world.open_being():
                pass


@under_every_profile
async def test_a_card_in_place_has_one_writer_whatever_the_state_folder(tmp_path, profile):
    first, second = (
        Config(profile=profile, state_dir=name, dlc={"in_place": True}) for name in ("a", "b")
    )
    async with open_being(tally.furnish(tmp_path), config=first) as being:
        with pytest.raises(LockedError, match="tally is held by another being"):
            async with open_being(tmp_path, config=second):
                pass
        await tally.take(being, 0)
    async with open_being(tmp_path, config=second) as being:
        assert (await tally.marks_in_state(being))["left"] == 1
