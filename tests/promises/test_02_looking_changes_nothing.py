"""Reads leave every later value the same. Only what was last shown is remembered."""

from hypothesis import given, settings
from hypothesis import strategies as st

import vagus
from tests.promises.lives import (
    SENSES,
    Call,
    Look,
    differences,
    during,
    exact,
    live,
    lives,
    plain,
    under_every_profile,
)
from vagus.testing import World

SHOWING = ("body", "face")
READ_ONLY = [f"sense_{name}" for name in (*SENSES, "hormone", "summary") if name not in SHOWING]
reads = st.just(Look()) | st.builds(Call, st.sampled_from([*READ_ONLY, "dlc_get_state"]))
showings = st.builds(Call, st.sampled_from([f"sense_{name}" for name in SHOWING]))


async def outcome(life, profile):
    world = life.world(profile)
    async with world.open_being() as being, being.subscribe(buffer=100_000) as bus:
        await live(world, being, life)
        values = [await exact(being)]
        await world.advance(hours=1)
        return {"values": [*values, await exact(being)], "bus": plain(bus.drain())}


@under_every_profile
@settings(max_examples=30)
@given(life=lives(), data=st.data())
async def test_any_reads_leave_the_values_and_the_bus_the_same(profile, life, data):
    watched = life.plus(data.draw(during(life, reads, min_size=5, max_size=30)))
    assert not differences(await outcome(life, profile), await outcome(watched, profile))


@under_every_profile
@settings(max_examples=25)
@given(life=lives(), data=st.data())
async def test_the_body_and_face_tools_change_only_what_was_last_shown(profile, life, data):
    watched = life.plus(data.draw(during(life, showings, min_size=2, max_size=10)))
    outcomes = [await outcome(life, profile), await outcome(watched, profile)]
    for found in outcomes:
        for values in found["values"]:
            for name in SHOWING:
                del values[name]["state"]
        for message in found["bus"]:
            if message["topic"].removeprefix("sense/") in SHOWING:
                del message["reading"]["changed"], message["reading"]["visible"]
    assert not differences(*outcomes)


@under_every_profile
async def test_the_prompt_line_remembers_only_what_it_said(profile):
    async def after_failures(asking):
        world = World(config=vagus.Config(profile=profile))
        async with world.open_being() as being:
            lines = []
            for _ in range(12):
                await being.emit(vagus.ToolResult(ok=False))
                lines += [await being.prompt_line()] if asking else []
                await world.advance(minutes=1)
            await world.advance(hours=3)
            return any(lines), (await being.snapshot()).as_dict()

    (said_something, asked), (_, unasked) = await after_failures(True), await after_failures(False)
    assert said_something
    assert asked == unasked
