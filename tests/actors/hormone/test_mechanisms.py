"""The settings that are off unless a profile or the user turns them on."""

import pytest

from tests.actors.hormone.scenes import (
    BLAME,
    PRAISE,
    UNCOUPLED,
    expect,
    saved,
    scene,
    tools,
    turn,
    valence,
)
from vagus import Outcome


@pytest.mark.parametrize(
    ("results", "window", "clean"),
    [
        ("x..", 0, True),
        ("..x", 0, False),
        ("xx..", 0, False),
        ("....xx.", 0, True),
        ("....xx.", 3, False),
    ],
)
async def test_a_turn_judged_by_its_ending_may_recover_from_a_few_failures(results, window, clean):
    async with scene(hormone={"judge_by_ending": True, "failure_window": window}) as (_, being):
        await turn(being, results)
        await expect(being, dopamine=0.45 if clean else 0.1)


async def test_a_failure_is_a_setback_while_most_of_the_window_has_failed():
    async with scene(hormone={"failure_window": 5, "cortisol_start": 0}) as (world, being):
        await turn(being, "x.x.")
        await tools(being, "x", "other")
        await expect(being, cortisol=0.24)
        await tools(being, "x")
        await expect(being, cortisol=0.47)
        await tools(being, "..x")
        await expect(being, cortisol=0.55)
        assert await valence(being) == pytest.approx(-0.2125, abs=0.00051)
    assert [row["why"] for row in saved(world)["history"]].count("mostly-errors") == 1


async def test_rewards_wear_off_each_kind_by_itself_and_are_fresh_again_in_time():
    settings = {"habituation": 1, "dopamine_start": 0, "done_dopamine": 0.3, "praise_dopamine": 0.2}
    async with scene(hormone=settings) as (world, being):
        for dopamine in (0.3, 0.45, 0.55):
            await turn(being, ".")
            await expect(being, dopamine=dopamine)
        for dopamine in (0.75, 0.85):
            await being.emit(PRAISE)
            await expect(being, dopamine=dopamine)
    await world.advance(hours=2)
    async with world.open_being() as being:
        await turn(being, ".")
        await expect(being, dopamine=0.85 / 8 + 0.3 / 2.5)


async def test_a_working_turn_may_cost_something_besides_its_tokens():
    async with scene(hormone=UNCOUPLED | {"turn_cost": 0.05}) as (_, being):
        await turn(being, "")
        await turn(being, ".", 1_300_000)
        await expect(being, energy=0.75)


async def test_praise_and_blame_reach_affect_by_their_shares():
    async with scene(affect_core={"praise_share": 0.2, "blame_share": 0.5}) as (_, being):
        await being.emit(PRAISE)
        await being.emit(BLAME)
        affect = (await being.snapshot()).affect_core
    assert (affect.valence, affect.arousal, affect.dominance) == (-0.38, 0.675, 0.64)


@pytest.mark.parametrize(("limit", "after"), [(0.45, 0.25), (0, 0.05)])
async def test_a_success_leads_to_the_cheer_limit_and_never_down(limit, after):
    async with scene(affect_core={"success_share": 0.5, "cheer_limit": limit}) as (_, being):
        await being.emit(Outcome(True))
        assert await valence(being) == after
