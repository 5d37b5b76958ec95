"""An open item that belongs to one speaker is not shown to a model that answers another."""

import pytest

import vagus
from vagus.testing import World

ITEMS = "sense_unresolved_weight"


def titles(result):
    return {item["title"] for item in result["reading"]["unresolved_items"]}


@pytest.mark.parametrize("shared", [False, True])
async def test_a_speakers_items_are_theirs_unless_memory_is_shared(shared):
    world = World(config=vagus.Config(profile="companion", memory={"shared": shared}))
    async with world.open_being() as being:
        async with being.turn("hi", session="a", speaker="ann"):
            await being.call(ITEMS, {"add": "her biopsy"})
        await world.advance(hours=1)
        await being.call(ITEMS, {"add": "the roof"})
        async with being.turn("hi", session="b", speaker="bob"):
            added = await being.call(ITEMS, {"add": "his exam"}, key="k")
            again = await being.call(ITEMS, {"add": "his exam"}, key="k")
            read, summary = await being.call(ITEMS), await being.call("sense_summary")
        his = {"the roof", "his exam"} | ({"her biopsy"} if shared else set())
        assert titles(added) == titles(again) == titles(read) == his
        assert ("biopsy" in summary) == shared
        assert titles(await being.call(ITEMS)) == {"her biopsy", "the roof", "his exam"}
