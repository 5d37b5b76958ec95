from math import copysign, exp

import pytest

from tests.actors.senses.scenes import JUST, dsh_scene, reading_of, rounded, scene
from vagus import Outcome, ToolResult, TurnEnd

AFFECT, AXES = "affect_core", "valence arousal dominance"
START = (0.05, 0.35, 0.55)


def relaxed(axes, activity, minutes):
    pushes = (0.02 * (activity - 0.25), 0.03 * activity, -0.01 * activity)
    rows = zip(axes, START, pushes, (180, 45, 120), strict=True)
    rests = [(x, baseline + push * tau / 5, tau) for x, baseline, push, tau in rows]
    return [rest + (x - rest) * exp(-minutes / tau) for x, rest, tau in rests]


async def test_it_starts_at_its_baseline_and_integrates_nothing_earlier():
    async with dsh_scene() as told:
        await told.stop()
        told.world.store = type(told.world.store)()
        await told.edit(20, at="2026-01-05 08:45")
        await told.start()
        tool = await told.tool(AFFECT)
        assert tool["baseline"] == dict(zip(AXES.split(), START, strict=True))
        assert (await told.read(AFFECT, AXES), tool["drift"]) == (list(START), 0)
        await told.wait(minutes=10)  # the rebuilt sample holds from the start
        assert await told.read(AFFECT, AXES) == rounded(*relaxed(START, 1, 10))


@pytest.mark.parametrize("files", [0, 2, 12, 20])
async def test_constant_activity_is_solved_exactly(files):
    async with dsh_scene() as told:
        await told.work(files, minutes=122)
        v, a, d = relaxed(relaxed(START, 0, 2), files / 20, 120)
        assert await told.read(AFFECT, AXES) == rounded(v, a, d)
        drift = (abs(v - 0.05) / 2 + abs(a - 0.35) + abs(d - 0.55)) / 3
        assert (await told.tool(AFFECT))["drift"] == round(drift, 3)


async def test_it_integrates_the_sample_and_not_the_live_level():
    async with dsh_scene() as told:
        await told.wait(seconds=10)
        await told.edit(20)  # sampled from 09:02 to 09:32
        await told.wait(minutes=59, seconds=50)
        expected = relaxed(relaxed(relaxed(START, 0, 2), 1, 30), 0, 28)
        assert await told.read(AFFECT, AXES) == rounded(*expected)


async def test_the_value_is_kept_in_range_and_not_the_rest_that_it_heads_for():
    async with scene(affect_core={"arousal_push": 0.5}) as told:  # it heads for 4.85
        await told.work(20, minutes=6)
        assert await told.read(AFFECT, "arousal") == round(4.85 - 4.5 * exp(-4 / 45), 3)
        await told.wait(minutes=20)
        assert await told.read(AFFECT, "arousal") == 1
        await told.wait(minutes=10 + 45)
        assert await told.read(AFFECT, "arousal") == round(0.35 + 0.65 / exp(1), 3)


async def test_each_third_failure_in_a_row_is_a_setback():
    async with dsh_scene() as told:
        v, a, d = START
        for failures in range(1, 7):
            await told.emit(ToolResult(ok=False))
            if failures % 3 == 0:
                v, a = v + 0.25 * (-1 - v), a + 0.25 * (1 - a)
            assert await told.read(AFFECT, AXES) == pytest.approx([v, a, d], abs=0.00051)
        await told.wait(minutes=50)
        assert await told.read(AFFECT, AXES) == rounded(*relaxed((v, a, d), 0, 50))


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([ToolResult(ok=True), TurnEnd()], (0.0785, 0.35, 0.5635)),
        ([Outcome(good=True)], (0.0785, 0.35, 0.5635)),
        ([Outcome(good=False)], (-0.2125, 0.5125, 0.55)),
        ([ToolResult(ok=False), ToolResult(ok=True), TurnEnd()], START),
        ([TurnEnd(tokens=5000)], START),
    ],
)
async def test_work_outcomes(events, expected):
    async with dsh_scene() as told:
        await told.emit(*events)
        assert await told.read(AFFECT, AXES) == pytest.approx(expected, abs=0.00051)


async def test_shares_of_zero_switch_outcomes_off():
    async with scene(affect_core={"setback_share": 0, "success_share": 0}) as told:
        await told.emit(Outcome(good=False), Outcome(good=True))
        assert await told.read(AFFECT, AXES) == list(START)


@pytest.mark.parametrize(
    ("v", "a", "label"),
    [
        (0.25 + JUST, 0.4 - JUST, "calm"),
        (0.25 + JUST, 0.4, "bright"),
        (0.25, 0.3, "neutral"),
        (0.25, 0.9, "neutral"),
        (-0.2, 0.9, "neutral"),
        (-0.2, 0.3, "neutral"),
        (-0.2 - JUST, 0.5 + JUST, "tense"),
        (-0.2 - JUST, 0.5, "low"),
    ],
)
async def test_labels_follow_the_exact_values(v, a, label):
    assert await reading_of(AFFECT, "label", v=v, a=a) == label


async def test_a_reading_has_no_negative_zero():
    assert copysign(1, await reading_of(AFFECT, "valence", v=-0.0004)) == 1
