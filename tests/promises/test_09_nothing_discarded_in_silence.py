"""A damaged state file is set aside with a warning. One of a newer format is refused as it is."""

import json

import pytest

from bench.soak import tally
from tests.persistence.disks import Filmed, store_with
from tests.promises.lives import under_every_profile
from tests.support import driver_of
from vagus import Config, StoreError, ToolResult, open_being
from vagus.testing import World

DAMAGE = [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: b"[1, 2]"]


def world_of(workspace, store, profile):
    return World(config=Config(profile=profile), workspace=workspace, store=store)


async def left_by_a_crash(workspace, profile):
    """Every state file, and a ledger with more."""
    world = world_of(tally.furnish(workspace), store := Filmed(), profile)
    async with world.open_being() as being:
        await being.emit(ToolResult(ok=False))
    async with (
        world.open_being() as being,
        driver_of(being).checkpointer._writing,
    ):  # so no checkpoint comes
        for step in range(len(tally.KINDS)):
            await tally.take(being, step)
        return store.frame()


def state_files(files):
    paths = [path for path in files if path.endswith(".json")]
    assert len(paths) >= 17  # a new kind of file is walked too
    return paths


@under_every_profile
async def test_a_damaged_file_is_set_aside_with_a_warning(tmp_path, profile, caplog):
    files = await left_by_a_crash(tmp_path, profile)
    for number, path in enumerate(state_files(files)):
        damaged = DAMAGE[number % len(DAMAGE)](files[path])
        store = store_with(files | {path: damaged, f"{path}.damaged-1": b"an earlier one"})
        caplog.clear()
        for _ in range(2):
            async with world_of(tmp_path, store, profile).open_being():
                pass
        assert store.read(f"{path}.damaged-1") == b"an earlier one"
        assert store.read(f"{path}.damaged-2") == damaged
        assert [f"{path}.damaged-2" in message for message in caplog.messages] == [True]


@under_every_profile
async def test_a_newer_format_in_any_file_is_refused_and_nothing_changes(tmp_path, profile):
    files = await left_by_a_crash(tmp_path, profile)
    files["sensory/time_sense.json"] = b"damaged, but not to be mended now"
    newer = {"journal/ledger-v2-9.jsonl": [b"anything"]}
    for path in state_files(files):
        whole = json.dumps({"version": 2, "shape": "of the future"}).encode()
        newer[path] = [whole, whole[:-5]]
    for path, versions in newer.items():
        for data in versions:
            store = store_with(before := files | {path: data})
            with pytest.raises(StoreError, match=f"{path} has format 2"):
                async with world_of(tmp_path, store, profile).open_being():
                    pass
            assert store.files == before
            store.acquire()


@under_every_profile
@pytest.mark.parametrize("in_place", [False, True])
async def test_a_newer_state_in_a_cards_own_folder_is_refused(tmp_path, profile, in_place):
    (file := tally.furnish(tmp_path) / "cards/tally/state/left.json").parent.mkdir()
    file.write_text('{"version": 2}')
    config = Config(profile=profile, dlc={"in_place": in_place})
    with pytest.raises(StoreError, match=r"left\.json has format 2"):
        async with open_being(tmp_path, config=config):
            pass
    assert list(tmp_path.rglob("state/*")) == [file]
    assert file.read_text() == '{"version": 2}'
