from math import exp

import pytest

from tests.actors.senses.scenes import JUST, dsh_scene, scene
from vagus import Outcome

RESIDUE = "residue_trace"
SETBACK, SUCCESS = Outcome(good=False), Outcome(good=True)
# Affect is back at its baseline a moment after each outcome, so no mark adds a trace.
FLEETING = {"valence_tau": 0.01, "arousal_tau": 0.01, "dominance_tau": 0.01, "valence_push": 0}
FULL_SETBACK = (1.05 / 2 + 0.65) / 3 / 0.5  # the shock of a setback whose share is 1


def shocked_by(shock):
    return scene(affect_core=FLEETING | {"setback_share": shock / FULL_SETBACK})


async def test_no_trace():
    async with scene() as told:
        fields = "lingering dominant_residue active_events top_contributions"
        assert await told.read(RESIDUE, fields) == [0, "none", 0, []]


@pytest.mark.parametrize(
    ("shock", "tau"), [(0.5 + JUST, 360), (0.5 - JUST, 180), (0.25 + JUST, 180), (0.25 - JUST, 45)]
)
async def test_the_stronger_the_shock_the_slower_it_fades(shock, tau):
    async with shocked_by(shock) as told:
        await told.emit(SETBACK)
        assert await told.read(RESIDUE, "lingering") == round(shock, 3)
        await told.wait(minutes=61, seconds=20)
        left, tool = round(shock * exp(-184 / 3 / tau), 3), await told.tool(RESIDUE)
    assert tool["reading"]["lingering"] == tool["drift"] == left
    trace = {"at": "2026-01-05T09:00:00Z", "age_minutes": 61.3, "shock": round(shock, 3)}
    assert tool["reading"]["top_contributions"] == [trace | {"contribution": left}]


async def test_a_shock_is_at_most_one():
    async with scene(residue_trace={"full_shock_drift": 0.05}) as told:
        await told.emit(SETBACK)
        assert await told.read(RESIDUE, "lingering") == 1


async def test_a_hundredth_or_less_counts_as_nothing():
    async with shocked_by(0.2) as told:
        await told.emit(SETBACK)
        await told.wait(minutes=134)  # 45 ln 20 is 134.8
        assert await told.read(RESIDUE, "lingering active_events") == [0.01, 1]
        await told.wait(minutes=1)
        assert await told.read(RESIDUE, "lingering dominant_residue") == [0, "none"]


async def test_each_tier_keeps_one_trace_and_lingering_is_the_largest_not_the_sum():
    async with dsh_scene(affect_core=FLEETING) as told:
        await told.emit(*[SETBACK] * 5)
        shocks = [round(FULL_SETBACK * (1 - 0.75**n), 3) for n in (5, 3, 1)]
        top = await told.read(RESIDUE, "top_contributions")
        assert [trace["shock"] for trace in top] == shocks
        assert await told.read(RESIDUE, "lingering active_events") == [shocks[0], 3]


@pytest.mark.parametrize(("minutes", "age"), [(48, 48), (51, 0)])
async def test_a_trace_gives_way_to_a_shock_of_at_least_what_is_left_of_it(minutes, age):
    async with dsh_scene(affect_core=FLEETING) as told:
        await told.emit(*[SETBACK] * 3)  # 0.453, which has faded to 0.343 after 50.2 minutes
        await told.wait(minutes=minutes)
        await told.emit(*[SETBACK] * 2)  # 0.343
        assert (await told.read(RESIDUE, "top_contributions"))[0]["age_minutes"] == age


@pytest.mark.parametrize(
    ("outcome", "valence", "arousal", "feeling"),
    [
        (SETBACK, -0.25 - JUST, 0.55 + JUST, "tense"),
        (SETBACK, -0.25 - JUST, 0.55 - JUST, "low"),
        (SETBACK, -0.25 + JUST, 0.6, "neutral"),
        (SUCCESS, 0.3 + JUST, 0.55, "bright"),
        (SUCCESS, 0.3 - JUST, 0.55, "warm"),
        (SUCCESS, 0.3 + JUST, 0.55 - JUST, "warm"),
        (SUCCESS, 0.2 + JUST, 0.3, "warm"),
        (SUCCESS, 0.2 - JUST, 0.3, "neutral"),
    ],
)
async def test_it_names_the_feeling_as_it_was(outcome, valence, arousal, feeling):
    share = abs(valence)  # from a valence of 0
    table = {"valence_baseline": 0, "setback_share": share, "success_share": share}
    table["arousal_baseline"] = arousal if outcome.good else (arousal - share) / (1 - share)
    async with dsh_scene(affect_core=FLEETING | table) as told:
        await told.emit(outcome)
        await told.wait(minutes=10)
        assert await told.read("affect_core", "valence") == 0
        assert await told.read(RESIDUE, "dominant_residue") == feeling


@pytest.mark.parametrize("running", [True, False])
async def test_it_looks_at_affect_on_each_mark_of_a_gap_too(running):
    async with scene(affect_core={"valence_push": 0, "dominance_push": 0}) as told:
        await told.edit(20, at="2026-01-05 09:09")  # arousal peaks at 09:40
        await (told.wait if running else told.restart)(hours=1)
        shock = 0.27 * (1 - exp(-30 / 45)) / 3 / 0.5
        assert await told.read(RESIDUE, "lingering") == round(shock * exp(-20 / 45), 3)
