"""`changed` and `visible`, which body and face share."""

import pytest

from tests.actors.senses.scenes import scene
from vagus import Outcome

pytestmark = pytest.mark.parametrize("sense", ["body", "face"])


async def test_changed_compares_with_what_the_tool_last_returned_across_restarts(sense):
    async with scene() as told:
        assert await told.read(sense, "changed visible") == [True, True]
        assert await told.read(sense, "changed visible") == [False, False]
        await told.restart(seconds=1)
        assert await told.read(sense, "changed visible") == [False, False]
        await told.emit(Outcome(good=False), Outcome(good=False))
        await told.restart(minutes=6)
        assert await told.read(sense, "changed visible") == [True, True]
        assert not await told.read(sense, "changed")


async def test_only_its_own_tool_counts_as_having_shown_it(sense):
    async with scene() as told, told.being.subscribe():
        await told.tool("summary")
        await told.tool("face" if sense == "body" else "body")
        await told.wait(minutes=10)
        assert getattr(await told.being.snapshot(), sense).changed
        assert await told.read(sense, "changed")
        assert not getattr(await told.being.snapshot(), sense).changed


async def test_showing_it_causes_no_message_then_or_at_the_next_tick(sense):
    async with scene() as told:
        await told.restart(days=10)
        async with told.being.subscribe(f"sense/{sense}") as bus:
            assert await told.read(sense, "changed")
            await told.wait(minutes=10)
            assert not bus.drain()
