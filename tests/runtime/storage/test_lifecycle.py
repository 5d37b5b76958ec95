"""A being's life on a store that has the documented methods, and nothing else."""

import pytest

import vagus
from vagus.testing import World

METHODS = ("acquire", "release", "read", "size", "names", "write", "append", "sync", "delete")


class OwnStore:
    """It is no subclass of ours, and has names that a store of ours might also use."""

    root = claim = vanished = "the host's own"

    def __init__(self):
        self.kept = vagus.MemoryStore()
        for name in METHODS:
            setattr(self, name, getattr(self.kept, name))


async def test_a_hosts_own_store_is_opened_saved_and_opened_again():
    world = World(store=(store := OwnStore()), config=vagus.Config(profile="companion"))
    async with world.open_being() as being:
        await being.emit(vagus.UserMessage("thanks, that works", speaker="ann"))
        await being.emit(vagus.UserMessage("hello", speaker="bo-the-second"))
        await being.forget("bo-the-second")
        await world.advance(hours=1)
        before = await being.snapshot()
        with pytest.raises(vagus.LockedError, match=r"vagus\.open_habitat"):
            async with world.open_being():
                pass
    assert not any(b"bo-the-second" in data for data in store.kept.files.values())
    async with world.open_being() as being:
        assert (await being.snapshot()).affect_core == before.affect_core
