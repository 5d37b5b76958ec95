import errno
from datetime import timedelta
from pathlib import Path

import attrs

import vagus
from tests.runtime.history.lives import contents, journal_files, journal_paths, stored_life
from vagus.config.settings import GeneralSettings, Settings
from vagus.history.audit import audit
from vagus.testing import World


def test_no_file_holds_a_message_and_the_journal_holds_no_path(workspace):
    stored_life(workspace)
    assert not any(b"hunter2" in data for data in contents(workspace / ".dsh").values())
    journal = b"".join(path.read_bytes() for path in journal_files(workspace))
    assert b'"tone":"praise"' in journal
    assert b"secret_plan" not in journal
    assert b"cards_dir" not in journal


async def test_it_keeps_the_days_that_are_set_and_they_still_replay():
    world = World(config=vagus.Config(journal={"days": 2}))
    async with world.open_being():
        await world.advance(days=5, hours=3)
    found = audit(world.store, world._setup)
    assert found.confirmed
    assert timedelta(days=2) <= found.end - found.start <= timedelta(days=3)


async def test_it_stays_within_its_size():
    world = World(config=vagus.Config(journal={"megabytes": 1}))
    async with world.open_being() as being:
        for _ in range(1_500):
            await being.emit(vagus.ToolResult(True, session="s" * 1_000))
    assert 0.8 < sum(map(world.store.size, journal_paths(world.store))) / 2**20 <= 1
    assert audit(world.store, world._setup).confirmed


async def test_switched_off_it_writes_nothing_and_the_state_is_still_kept():
    world = World(config=vagus.Config(journal={"enabled": False}))
    async with world.open_being() as being:
        await being.call("sense_unresolved_weight", {"add": "a thing"})
    async with world.open_being() as being:
        assert (await being.snapshot()).unresolved_weight.count == 1
    assert journal_paths(world.store) == []


async def test_a_clock_set_far_back_is_replayed_too():
    world = World("2026-03-02 09:00")
    async with world.open_being() as being:
        await being.emit(vagus.ToolResult(False))
        world.set_clock("2026-02-25 09:00")
        await being.emit(vagus.ToolResult(False))
        assert (await being.why("cortisol")).causes[1].cause == "a tool failed"
    world.set_clock("2026-02-20 09:00")
    async with world.open_being() as being:
        await being.emit(vagus.ToolResult(False))
    found = audit(world.store, world._setup)
    assert (found.confirmed, found.events, found.checkpoints) == (True, 3, 1)


async def test_after_a_full_disk_it_begins_a_new_file():
    class Full(vagus.MemoryStore):
        full = False

        def append(self, path, data):
            if self.full and "life-" in path:
                raise OSError(errno.ENOSPC, "No space left on device")
            super().append(path, data)

    world = World(store=Full())
    async with world.open_being() as being:
        world.store.full = True
        await being.emit(vagus.ToolResult(False))
        world.store.full = False
        await world.advance(minutes=2)
        await being.emit(vagus.ToolResult(False))
    found = audit(world.store, world._setup)
    assert (found.confirmed, found.events, len(found.gaps)) == (True, 1, 1)


def test_of_a_senses_defaults_only_the_numbers_are_recorded():
    @attrs.frozen
    class Odd:
        tau: float = 5.0
        token: str = "secret"
        place: object = Path("/")
        label: str = "none"

    settings = Settings(GeneralSettings(), {"odd": Odd(label="given")})
    assert settings.full()["odd"] == {"tau": 5.0, "label": "given"}
