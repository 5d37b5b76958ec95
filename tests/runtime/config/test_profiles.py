"""Quick forms of the yardstick's goals."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bench import traffic
from bench import yardstick_lives as lives
from bench.yardstick import CHEERFUL, PROFILES, UPSET, coder_goals
from tests.actors.hormone.scenes import BLAME, PRAISE, expect, scene, tools, valence
from vagus import ToolResult, TurnEnd

LIGHTEST, BUSY_AND_SMOOTH, HEAVIEST = 2_000, 2_009, 2_015


@pytest.mark.parametrize("seed", [LIGHTEST, BUSY_AND_SMOOTH, HEAVIEST])
async def test_a_coder_is_neither_stuck_nor_numb(seed):
    goals = coder_goals([await lives.coding_life(seed, days=2)])
    assert [goal for goal in goals if goal.missed] == []


async def test_the_defaults_miss_those_goals():
    goals = coder_goals([await lives.coding_life(2_011, profile=None, days=2)])
    missed = " ".join(goal.name for goal in goals if goal.missed)
    assert "energy is out" in missed
    assert "dopamine is out" in missed


async def test_a_coder_feels_failures_that_never_come_three_in_a_row():
    async with lives.life("coder") as diary:
        for _ in range(4):
            await diary.world.advance(minutes=7.5)
            await tools(diary.being, "xx.")
        seen = await diary.look()
    assert "cortisol" in seen.outside
    assert seen.tone in UPSET


@pytest.mark.parametrize("seed", [2_000, 2_001, 2_005])
async def test_a_companion_takes_praise_and_blame_to_heart(seed):
    assert await lives.tone_after_chat(seed, praise=1 / 3) in CHEERFUL
    assert await lives.tone_after_chat(seed, blame=1 / 3) in UPSET
    assert await lives.tone_after_chat(seed) == "neutral"


@pytest.mark.parametrize("profile", [None, "coder"])
async def test_only_a_companion_lets_words_move_affect(profile):
    async with scene(profile=profile) as (_, being):
        for message in (PRAISE, BLAME):
            await being.emit(message)
            assert await valence(being) == 0.05


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("seed", [2_000, 2_001])
async def test_a_quiet_day_heals_the_worst(profile, seed):
    label, cortisol = await lives.day_after_the_worst(seed, profile)
    assert label == "neutral"
    assert cortisol <= 0.75


@pytest.mark.parametrize(("profile", "month", "day"), [("coder", 3, 27), ("companion", 10, 23)])
async def test_neither_profile_nags_even_as_the_clocks_change(profile, month, day):
    start = datetime(2026, month, day, tzinfo=ZoneInfo("Europe/Berlin"))
    seen = await lives.manners(2_000, profile, start)
    assert (seen.most_on_a_date, seen.in_quiet_hours, seen.most_unanswered) == (1, 0, 3)


async def test_the_users_own_key_wins_and_leaves_the_rest_of_the_profile():
    async with scene(profile="coder", hormone={"error_cortisol": 0.1}) as (_, being):
        await tools(being, "xxx")
        await expect(being, cortisol=0.2 + 0.3 + 0.35)


@pytest.mark.parametrize(
    "generate",
    [
        traffic.light_coding,
        traffic.heavy_coding,
        traffic.bad_day,
        traffic.daily_chat,
        traffic.week_away,
    ],
)
def test_traffic_is_seeded_and_in_time_order(generate):
    moments = list(generate(1))
    assert moments == list(generate(1)) != list(generate(2))
    assert moments == sorted(moments, key=lambda moment: moment.at)


def test_heavy_coding_is_as_heavy_as_it_says():
    events = [moment.what for moment in traffic.heavy_coding(1, days=3)]
    failed = [not event.ok for event in events if isinstance(event, ToolResult)]
    assert events.count(TurnEnd()) == 300
    assert len(failed) / 300 == pytest.approx(22.5, abs=1)
    assert lives.share(failed) == pytest.approx(0.12, abs=0.01)
