"""The gate, and the manners of the urge. A being that starts at 09:00 wishes to speak by 11:00."""

from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest

from tests.actors.hormone.scenes import HELLO, scene, turn
from vagus import Config, Snooze, UrgeUndelivered, UserMessage
from vagus.actors.senses.silence_gate import verdict
from vagus.history.audit import audit
from vagus.testing import World

NEW_YORK = {"timezone": "America/New_York"}
EAGER = {"first_delay": 0, "unanswered_limit": 10, "daily_limit": 1}


@asynccontextmanager
async def listening(start="2026-03-02 09:00", **settings):
    async with scene(start, **settings) as (world, being), being.subscribe("urge") as urges:
        yield world, being, urges


def times(urges, form="%d %H:%M"):
    return [f"{urge.at:{form}}" for urge in urges.drain()]


async def not_before(being, form="%d %H:%M"):
    at = (await being.snapshot()).silence_gate.next_urge_not_before
    return at and f"{at:{form}}"


@pytest.mark.parametrize(
    ("activity", "late", "initiative", "quiet", "speaks", "confidence", "reason"),
    [
        (0.7, True, 1, 9, False, 0.85, "busy"),
        (0.69, True, 0.84, 9, False, 0.8, "too late"),
        (0, True, 0.1, 9, False, 0.8, "too late"),
        (0, True, 0.85, 9, True, 0.8, "wants"),
        (0.4, False, 0.34, 0, False, 0.75, "little to say"),
        (0.4, False, 1, 1.9, False, 0.7, "only just"),
        (0.4, False, 0.7, 2, True, 0.8, "wants"),
        (0.39, False, 0.69, 0, True, 0.6, "no hurry"),
        (0, False, 0.5, 9, True, 0.6, "no hurry"),
        (0, False, 0.49, 9, False, 0.55, "not yet"),
        (0, False, 0.35, 9, False, 0.55, "not yet"),
    ],
)
def test_the_first_rule_that_holds_wins(
    activity, late, initiative, quiet, speaks, confidence, reason
):
    decision = verdict(activity, late, initiative, quiet)
    assert decision[:2] == (speaks, confidence)
    assert reason in decision.reason.en


async def test_the_reading_shows_the_live_inputs():
    async with scene() as (world, being):
        await world.touch(*"abcdefgh")
        await world.advance(seconds=30)
        reading = (await being.call("sense_silence_gate"))["reading"]
    assert (reading["should_stay_silent"], reading["confidence"]) == (True, 0.7)
    assert reading["next_urge_not_before"] == "2026-03-02T11:00:00Z"
    assert reading["inputs"] == {
        "initiative": pytest.approx(0.15 + 0.45 * 0.5 + 0.25 * 0.55 + 0.0525 + 0.0175, abs=0.002),
        "activity_level": 0.4,
        "elapsed_since_last_interaction": 0.5,
        "is_late_night": False,
        "day_phase": "morning",
    }


async def test_it_waits_two_four_and_eight_hours_gives_up_and_begins_again_when_answered():
    async with listening() as (world, being, urges):
        await world.advance_to("2026-03-02 16:00")
        assert await not_before(being) == "03 08:00"  # 23:00 is quiet
        await world.advance_to("2026-03-05 12:01")
        assert times(urges) == ["02 11:00", "02 15:00", "03 08:00"]
        assert await not_before(being) is None
        await being.emit(HELLO)
        assert await not_before(being) == "05 14:01"
        await world.advance(hours=3)
        assert times(urges) == ["05 14:05"]


async def test_an_urge_says_why_since_when_and_what_is_open():
    async with listening() as (world, being, urges):
        await world.advance(hours=2)
        for title in ("tax", "roof"):
            await being.call("sense_unresolved_weight", {"add": title})
        await being.emit(HELLO)  # at the very instant of the first urge, and so its answer
        await world.advance(hours=2)
        first, second = urges.drain()
    assert (first.hours_since_dialogue, first.unresolved) == (None, None)
    assert (second.hours_since_dialogue, second.unresolved.title) == (2, "tax")
    assert second.reason == "wants to speak, and they are free"


async def test_the_agents_own_messages_and_work_are_no_answer():
    async with listening() as (world, being, urges):
        for _ in range(48):
            await world.advance(hours=1)
            await being.emit(UserMessage("Are you there?", source="assistant"))
            await turn(being, ".")
        assert times(urges) == ["02 11:00", "02 15:00", "03 08:00"]


async def test_no_urge_goes_out_while_they_are_busy():
    async with listening() as (world, _, urges):
        await world.advance_to("2026-03-02 10:51")
        await world.touch(*(f"{number}.py" for number in range(14)))
        await world.advance(hours=1)
        assert times(urges) == ["02 11:25"]


async def test_an_urge_that_was_missed_is_not_made_up_for():
    async with scene() as (world, _):
        pass
    await world.advance_to("2026-03-02 20:01")
    async with world.open_being() as being, being.subscribe("urge") as urges:
        await world.advance(minutes=10)
        world.set_clock("2026-03-04 03:02")  # asleep through the whole of the next day
        assert await not_before(being) == "04 08:00"
        assert times(urges) == ["02 20:05"]


@pytest.mark.parametrize(
    "until",
    [
        datetime(2026, 3, 2, 13, 30),
        datetime(2026, 3, 2, 18, 30, tzinfo=UTC),
        datetime(2026, 3, 2, 18, 30, tzinfo=UTC).timestamp(),
    ],
)
async def test_a_snooze_holds_the_urge_back_through_a_message_and_a_restart(until):
    async with scene(**NEW_YORK) as (world, being):
        await being.emit(Snooze(until))
        await being.emit(HELLO)
    async with world.open_being() as being, being.subscribe("urge") as urges:
        assert await not_before(being) == "02 13:30"
        await world.advance(hours=6)
        assert times(urges) == ["02 13:30"]


async def test_a_snooze_into_the_past_ends_one():
    async with listening() as (world, being, urges):
        await being.emit(Snooze(datetime.max))
        await world.advance(hours=3)
        assert (await not_before(being, "%Y")) in ("8999", "9000")
        await being.emit(Snooze(0))
        await world.advance(hours=1)
        assert times(urges) == ["02 12:05"]


async def test_an_undelivered_urge_is_not_unanswered_however_often_it_is_reported():
    async with listening() as (world, being, urges):
        await being.emit(UrgeUndelivered())  # there was none
        await world.advance_to("2026-03-02 15:00")
        await being.emit(UrgeUndelivered())
        await being.emit(UrgeUndelivered())
        await world.advance(days=2)
        assert times(urges) == ["02 11:00", "02 15:00", "02 19:00", "03 08:00"]


async def test_an_undelivered_urge_still_counts_for_the_day():
    async with listening(silence_gate={"daily_limit": 1}) as (world, being, urges):
        await world.advance(hours=2)
        await being.emit(UrgeUndelivered())
        await world.advance(days=1)
        assert times(urges) == ["02 11:00", "03 08:00"]


@pytest.mark.parametrize(
    ("manners", "expected"),
    [
        ({"first_delay": 60, "backoff": 3}, ["02 10:00", "02 13:00", "02 22:00"]),
        ({"backoff": 1, "unanswered_limit": 4}, ["02 11:00", "02 13:00", "02 15:00", "02 17:00"]),
        ({"backoff": 1, "daily_limit": 2}, ["02 11:00", "02 13:00", "03 08:00"]),
        ({"quiet_from": 10, "quiet_until": 12.5}, ["02 12:30", "02 16:30", "03 00:30"]),
        ({"quiet_from": 0, "quiet_until": 0}, ["02 11:00", "02 15:00", "02 23:00"]),
        ({"quiet_from": 0, "quiet_until": 24}, []),
        ({"unanswered_limit": 0}, []),
        ({"daily_limit": 0}, []),
    ],
)
async def test_manners_are_settings_and_the_reading_foretells_each_urge(manners, expected):
    async with listening(silence_gate=manners) as (world, being, urges):
        for at in expected:
            assert await not_before(being) == at
            await world.advance_to(f"2026-03-{at}")
        assert await not_before(being) is None
        await world.advance(days=1)
        assert times(urges) == expected


async def test_the_daily_limit_goes_by_the_local_date_and_outlasts_answers_and_restarts():
    settings = {"timezone": "Pacific/Auckland", "silence_gate": {"daily_limit": 1}}
    async with scene(**settings) as (world, being):
        await world.advance(hours=3)
        await being.emit(HELLO)
    async with world.open_being() as being, being.subscribe("urge") as urges:
        await world.advance(days=1)
        assert times(urges) == ["03 08:00"]


@pytest.mark.parametrize(("opens", "last"), [(8, "12:00"), (21, "22:55")])
async def test_the_morning_spread_picks_another_time_each_day(opens, last):
    manners = EAGER | {"morning_spread": 240, "quiet_until": opens}
    async with listening("2026-03-02 00:00", silence_gate=manners) as (world, being, urges):
        foretold = []
        for _ in range(6):
            foretold.append((await being.snapshot()).silence_gate.next_urge_not_before)
            await world.advance(days=1)
        sent = [urge.at for urge in urges.drain()]
    assert all(0 <= (b - a).total_seconds() < 300 for a, b in zip(foretold, sent, strict=True))
    clock = {f"{at:%H:%M}" for at in sent}
    assert len(clock) >= 4
    assert f"{opens:02}:00" <= min(clock) < max(clock) <= last


@pytest.mark.parametrize(
    ("start", "manners", "expected"),
    [
        ("03-07 21:00", {}, "08 08:00-0400"),
        ("10-31 21:00", {}, "01 08:00-0500"),
        ("03-07 21:00", {"quiet_until": 2.5}, "08 03:00-0400"),  # there is no 02:30
        ("10-31 21:00", {"quiet_until": 1.5}, "01 01:30-0400"),  # and there are two 01:30s
        ("10-31 21:00", {"quiet_until": 1.5, "first_delay": 310}, "01 01:30-0500"),
        ("03-07 21:00", {"first_delay": 720}, "08 10:00-0400"),
        ("10-31 21:00", {"first_delay": 780}, "01 09:00-0500"),
    ],
)
async def test_quiet_hours_follow_the_clock_across_daylight_saving_and_delays_do_not(
    start, manners, expected
):
    lonely = {"connection_start": 0, "stimulation_start": 0, "resolution_start": 0}
    settings = NEW_YORK | {"silence_gate": manners, "need_tension": lonely}
    async with listening(f"2026-{start}", **settings) as (world, being, urges):
        assert await not_before(being, "%d %H:%M%z") == expected
        await world.advance(hours=14)
        assert times(urges, "%d %H:%M%z")[0] == expected


@pytest.mark.parametrize("profile", [None, "dsh"])
@pytest.mark.parametrize("hours", [7, 240])
async def test_urges_that_no_subscriber_heard_are_not_unanswered(profile, hours):
    world = World("2026-03-02 09:00", config=Config(profile=profile))
    async with world.open_being() as being:
        await being.emit(HELLO)
        for _ in range(240 // hours):
            await world.advance(hours=hours)
    async with world.open_being() as being, being.subscribe("urge") as urges:
        await world.advance(days=2)
        assert (first := urges.drain())
        await world.advance(days=5)
        assert len(first + urges.drain()) == 3
    assert audit(world.store, world._setup).confirmed
