"""A being that was stopped, or asleep, is where it would have been had it run."""

import sys
from datetime import UTC, datetime
from math import exp

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import vagus
from tests.promises.lives import (
    DAY,
    HOUR,
    Call,
    Life,
    Touch,
    act,
    differences,
    exact,
    files,
    live,
    lives,
    seconds_up_to,
    under_every_profile,
)

TEN_YEARS = 3_652 * DAY
BUSY_MORNING = Life(
    datetime(2026, 1, 5, 9, tzinfo=UTC),
    "UTC",
    [
        (10, Touch(25)),
        (20, Call("dlc_execute", {"command": "/market"})),
        (30, Call("dlc_execute", {"command": "/use chilli"})),
        (40, vagus.Outcome(good=False)),
        (200, vagus.UserMessage("back later")),
    ],
)
edits = st.lists(st.tuples(st.floats(0, 1), files), max_size=4)  # when, as a share of the gap


async def lasting_values(being):
    views = await exact(being, "affect_core", "need_tension", "residue_trace", "hormone", "dlc")
    del views["need_tension"]["settle"]  # it tells of the catch-up itself
    return views | {"hormone": views["hormone"]["levels"]}


async def values_from_now_on(world, being):
    values = [await lasting_values(being)]
    for _ in range(4):  # one more than count between two marks
        await being.emit(vagus.UserMessage("hello again"))
    await world.advance(minutes=40)
    return [*values, await lasting_values(being)]


def gap_after(life, gap, edits):
    touches = sorted((life.length + int(share * gap), touch) for share, touch in edits)
    return life._replace(moments=touches), life.at(life.length + gap)


async def having_run(life, profile, gap, edits):
    world, (meanwhile, end) = life.world(profile), gap_after(life, gap, edits)
    async with world.open_being() as being:
        await live(world, being, life.plus(meanwhile.moments))
        await world.advance_to(end)
        return await values_from_now_on(world, being)


async def having_stopped(life, profile, gap, edits):
    world, (meanwhile, end) = life.world(profile), gap_after(life, gap, edits)
    async with world.open_being() as being:
        await live(world, being, life)
    await live(world, None, meanwhile)
    await world.advance_to(end)
    async with world.open_being() as being:
        return await values_from_now_on(world, being)


async def having_slept(life, profile, gap, edits):
    world, (meanwhile, end) = life.world(profile), gap_after(life, gap, edits)
    async with world.open_being() as being:
        await live(world, being, life)
        for at, touch in meanwhile.moments:
            world.set_clock(life.at(at))
            await act(world, being, touch)
        world.set_clock(end)
        return await values_from_now_on(world, being)


@under_every_profile
@settings(max_examples=30)
@given(life=lives(), gap=seconds_up_to(HOUR) | seconds_up_to(DAY), edits=edits)
@example(life=BUSY_MORNING, gap=DAY, edits=[(0.0, Touch(4)), (0.9, Touch(60))])
@example(life=BUSY_MORNING, gap=0, edits=[])
@example(life=BUSY_MORNING, gap=100, edits=[])
async def test_any_gap_of_up_to_a_day_is_as_if_lived(profile, life, gap, edits):
    ran = await having_run(life, profile, gap, edits)
    assert not differences(ran, await having_stopped(life, profile, gap, edits))
    assert not differences(ran, await having_slept(life, profile, gap, edits))


@under_every_profile
async def test_a_longer_gap_that_began_quietly_is_as_if_lived_too(profile):
    life = BUSY_MORNING.plus([(HOUR, vagus.UserMessage("good night"))])
    journey = life, profile, 3 * DAY, [(0.8, Touch(25))]
    assert not differences(await having_run(*journey), await having_stopped(*journey))


async def test_activity_more_than_a_day_before_the_start_counts_as_quiet():
    with_old_edits = await having_stopped(BUSY_MORNING, None, 2 * DAY, [(0.45, Touch(60))])
    assert not differences(with_old_edits, await having_stopped(BUSY_MORNING, None, 2 * DAY, []))


@pytest.mark.parametrize("gap", [DAY + HOUR, 30 * DAY, TEN_YEARS])
async def test_a_long_gap_is_solved_in_closed_form(gap):
    world = BUSY_MORNING.world("dsh")
    async with world.open_being():
        pass
    await world.advance(seconds=gap)
    async with world.open_being() as being:
        now = await lasting_values(being)
    minutes, ticks = gap / 60, gap // 300
    found = [now["affect_core"]["valence"], now["need_tension"]["resolution"]]
    hunger = -0.04 * (1 - 0.13 + 0.18 * exp(-600 / 180))  # Ember feels it after ten hours
    valence = -0.13 + 0.18 * exp(-minutes / 180) + hunger * exp((600 - minutes) / 180)
    assert not differences(found, [valence, 0.5 * exp(-minutes / 360)])
    channels = now["dlc"]["ember"]["entities"]["ember"]["channels"]
    assert (channels["belly"], channels["trust"]) == (max(0, 40 - 0.125 * ticks), 10)


async def calls_to_wake_after(gap, profile):
    world, calls = BUSY_MORNING.world(profile), 0
    async with world.open_being() as being:
        await live(world, being, BUSY_MORNING)
    await world.advance(seconds=gap)

    def count(frame, event, argument):
        nonlocal calls
        calls += event == "call"

    profiler = sys.getprofile()
    sys.setprofile(count)
    try:
        async with world.open_being() as being:
            await being.snapshot()
    finally:
        sys.setprofile(profiler)
    return calls


@under_every_profile
async def test_ten_years_take_about_as_many_steps_as_two_days(profile):
    two_days = await calls_to_wake_after(2 * DAY, profile)
    for gap in (30 * DAY, TEN_YEARS):
        assert await calls_to_wake_after(gap, profile) < 1.2 * two_days


@under_every_profile
async def test_urges_are_not_made_up_for(profile):
    async def urges(asleep):
        world = BUSY_MORNING.world(profile)
        async with world.open_being() as being, being.subscribe("urge") as bus:
            end = BUSY_MORNING.at(DAY + 5 * HOUR + 150)  # in the afternoon, between two marks
            if asleep:
                world.set_clock(end)
            await world.advance_to(end)
            return bus.drain()

    assert await urges(asleep=False)
    assert not await urges(asleep=True)
