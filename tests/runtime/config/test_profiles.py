"""Quick forms of the yardstick's goals."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bench import traffic
from bench import yardstick_lives as lives
from bench.yardstick import (
    CHEERFUL,
    PROFILES,
    TRAFFIC,
    UPSET,
    live,
    month_of_chat,
    most_out_of_range,
    work_goals,
)
from tests.actors.hormone.scenes import BLAME, HELLO, PRAISE, expect, scene, tools, valence
from vagus import ToolResult, TurnEnd
from vagus.config import profile_files
from vagus.config.setup import Setup

LIGHTEST, BUSY_AND_SMOOTH, HEAVIEST = 2_000, 2_009, 2_015


@pytest.mark.parametrize("seed", [LIGHTEST, BUSY_AND_SMOOTH, HEAVIEST])
async def test_a_working_agent_is_neither_stuck_nor_numb(seed):
    goals = work_goals([await lives.coding_life(seed, days=2)])
    assert [goal for goal in goals if goal.missed] == []


@pytest.mark.parametrize("kind", [kind for kind in TRAFFIC if "coding" not in kind])
async def test_with_no_settings_no_hormone_is_pinned_and_no_urge_is_rude(kind):
    seen = await live(kind, None, 2_000)
    assert most_out_of_range(seen.turns) <= 0.2
    assert seen.urges
    assert not any(seen.urges)


async def test_dsh_misses_those_goals_but_heeds_a_request_for_quiet():
    assert most_out_of_range((await live("a bad day", "dsh", 2_000)).turns) > 0.8
    urges = (await live("comings and goings", "dsh", 2_000)).urges
    broken = {manner for urge in urges for manner in urge}
    assert broken == {"a second on one date", "after a parting", "in mid-turn"}


@pytest.mark.parametrize("profile", PROFILES)
async def test_no_clause_comes_evening_after_evening(profile):
    assert await month_of_chat(profile, 2_000) <= 1 / 3


@pytest.mark.parametrize(("hours", "is_bored"), [(24, False), (48, True)])
async def test_a_day_alone_passes_with_the_first_message_and_two_do_not(hours, is_bored):
    async with lives.life(None) as diary:
        await diary.being.emit(HELLO)
        await diary.world.advance(hours=hours)
        await diary.being.emit(HELLO)
        assert ("boredom" in (await diary.look()).outside) == is_bored


@pytest.mark.parametrize("name", profile_files.NAMES)
def test_a_profile_holds_only_what_sets_it_apart(name):
    defaults = Setup().settings
    for key, given in profile_files.built_in(name).items():
        if isinstance(given, dict):
            table = defaults.tables[key]
            assert [k for k, value in given.items() if value == getattr(table, k)] == []
        else:
            assert given != getattr(defaults.general, key)


async def test_failures_are_felt_though_they_never_come_three_in_a_row():
    async with lives.life(None) as diary:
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


@pytest.mark.parametrize("profile", [None, "coder", "dsh"])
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


@pytest.mark.parametrize(("profile", "month", "day"), [(None, 3, 27), ("companion", 10, 23)])
async def test_no_urge_is_rude_even_as_the_clocks_change(profile, month, day):
    start = datetime(2026, month, day, tzinfo=ZoneInfo("Europe/Berlin"))
    seen = await lives.lived(traffic.comings_and_goings(2_000, start), profile, start)
    assert len(seen.urges) >= 4
    assert not any(seen.urges)


async def test_the_users_own_key_wins_and_leaves_the_rest_of_the_profile():
    async with scene(profile="dsh", hormone={"error_cortisol": 0.1}) as (_, being):
        await tools(being, "xxx")
        await expect(being, cortisol=0.2 + 0.3 + 0.15)


@pytest.mark.parametrize(
    "generate",
    [
        traffic.light_coding,
        traffic.heavy_coding,
        traffic.bad_day,
        traffic.daily_chat,
        traffic.week_away,
        traffic.comings_and_goings,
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
