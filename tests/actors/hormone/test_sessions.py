"""Each conversation has its own turn and its own streak of failures."""

import pytest

from tests.actors.hormone.scenes import UNCOUPLED, expect, saved, scene, tools, turn
from vagus import InputError, Usage
from vagus.bus import limits

PLAIN = UNCOUPLED | {"daily_budget": 1_000, "cortisol_start": 0, "dopamine_start": 0}


async def test_parallel_conversations_do_not_end_each_others_turns():
    async with scene(hormone=PLAIN) as (_, being):
        await being.emit(Usage(300, session="a"))
        await tools(being, "x", "a")
        await turn(being, "", 500)
        await expect(being, energy=0.9)
        await turn(being, ".", 100, "b")
        await expect(being, energy=0.8, dopamine=0.35)
        await turn(being, ".", 0, "a")
        await expect(being, energy=0.5, dopamine=0.35)


async def test_a_streak_is_one_sessions_and_outlives_its_turn_and_a_restart():
    async with scene(hormone=PLAIN) as (world, being):
        await turn(being, "xx", session="a")
        await tools(being, "x.", "b")
        await expect(being, cortisol=0.24)
    async with world.open_being() as being:
        await tools(being, "x", "a")
        await expect(being, cortisol=0.47)


@pytest.mark.parametrize(("seconds", "dose", "cost"), [(0, 0.23, 0.3), (1, 0.08, 0)])
async def test_a_session_is_forgotten_after_more_than_a_day(seconds, dose, cost):
    async with scene(hormone=PLAIN) as (world, being):
        await being.emit(Usage(300))
        await tools(being, "xx")
        await world.advance(days=1, seconds=seconds)
        before = (await being.snapshot()).hormone
        await turn(being, "x")
        await expect(being, cortisol=before.cortisol + dose, energy=before.energy - cost)


async def test_closing_settles_the_open_turns_oldest_first():
    async with scene(hormone=PLAIN) as (world, being):
        await being.emit(Usage(100, session="z"))
        await world.advance(seconds=1)
        await being.emit(Usage(200, session="a"))
        await tools(being, ".", "a")
        await tools(being, "x", "z")
    settled = [(row["why"], row["energy"]) for row in saved(world)["history"][-2:]]
    assert settled == [("turn-end", 0.8), ("turn-done", 0.6)]
    async with world.open_being() as being:
        await turn(being, "", session="a")
        await expect(being, energy=0.6, dopamine=0.35)


async def test_one_open_turn_too_many_is_refused_and_a_mere_streak_makes_room():
    async with scene(hormone=PLAIN) as (_, being):
        for number in range(limits.SESSIONS):
            await being.emit(Usage(100, session=str(number)))
        with pytest.raises(InputError, match="1,000 sessions have an open turn"):
            await tools(being, "x", "late")
        await expect(being, cortisol=0)
        await turn(being, "x", session="0")
        await tools(being, "x", "late")
        await turn(being, "x", session="1")
        await expect(being, cortisol=0.24, energy=0.7)
