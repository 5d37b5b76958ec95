"""Human messages move neither the pulse, time, affect, residue, open items nor `resolution`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vagus
from tests.promises.lives import HOUR, differences, during, exact, live, lives, messages
from vagus.testing import World

CONTAINED = ("workspace_pulse", "time_sense", "affect_core", "residue_trace", "unresolved_weight")


async def contained_values(life, profile):
    """At the end of the life, and an hour later."""
    world, values = life.world(profile), []
    async with world.open_being() as being:
        await live(world, being, life)
        for later in (0, HOUR):
            await world.advance(seconds=later)
            needs = (await exact(being, "need_tension"))["need_tension"]
            values.append(await exact(being, *CONTAINED) | {"resolution": needs["resolution"]})
    return values


@pytest.mark.parametrize("profile", [None, "coder"])
@settings(max_examples=50)
@given(life=lives(), data=st.data())
async def test_any_messages_leave_the_contained_values_alone(profile, life, data):
    talkative = life.plus(data.draw(during(life, messages, min_size=3, max_size=12)))
    without = await contained_values(life, profile)
    assert not differences(without, await contained_values(talkative, profile))


async def test_nor_does_a_week_of_writing_at_night_though_the_gate_learns_from_it():
    async def at_noon(event):
        world = World("2026-06-01 05:00")
        async with world.open_being() as being:
            for pause in [17, 3, 4] * 7:
                await world.advance(hours=pause)
                await being.emit(event)
            await world.advance(hours=7)
            gate = (await being.snapshot()).silence_gate
            return await exact(being, *CONTAINED), gate.next_urge_not_before

    values, next_urge = await at_noon(vagus.UserMessage("hi"))
    assert not differences(values, (await at_noon(vagus.UserMessage("hi", "cron")))[0])
    assert next_urge.hour >= 16


async def test_a_message_does_move_the_other_needs_and_the_hormones():
    async with World().open_being() as being:
        await being.emit(vagus.UserMessage("thanks, that works"))
        now = await being.snapshot()
    assert now.need_tension.connection.saturation == 0.63
    assert now.need_tension.stimulation.saturation == 0.5
    assert now.hormone.dopamine == 0.4


async def test_a_user_may_lift_the_promise():
    config = vagus.Config(profile="dsh", affect_core={"praise_share": 0.2})
    async with World(config=config).open_being() as being:
        await being.emit(vagus.UserMessage("thanks, that works"))
        assert (await being.snapshot()).affect_core.valence == 0.24
