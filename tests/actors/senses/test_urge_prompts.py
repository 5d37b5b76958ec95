"""What an urge asks a model to write, and the trips that hold it back."""

import re
from contextlib import asynccontextmanager
from datetime import timedelta
from itertools import pairwise

import msgspec
import pytest

import vagus
from vagus import Deed, News, UserMessage
from vagus.testing import World

ITEMS = "sense_unresolved_weight"
GUILT = r"miss|lonely|wait|ignor|forg[eo]t|hurt|angry|disappoint|想念|孤单|等了|不理|失望|生气"
# By the evening's number: what is said, and what the line or the next urge then has.
STORY = {
    "en": {
        4: ("I GOT THE JOB!!!", "good news"),
        11: ("my dog died today", "hard time"),
        17: ("You never listen. You're useless.", "quarrel"),
        21: ("Off to Lisbon for ten days", "trip"),
    },
    "zh": {
        4: ("我考上了！", "好消息"),
        11: ("我的狗今天死了", "难过"),
        17: ("你真没用", "不太愉快"),
        21: ("我要去里斯本玩十天", "这一趟"),
    },
}


@asynccontextmanager
async def companion(**settings):
    world = World("2026-06-01 20:00", config=vagus.Config(**{"profile": "companion"} | settings))
    async with world.open_being() as being, being.subscribe("urge") as urges:

        async def after(**time):
            await world.advance(**time)
            return urges.drain()

        yield being, after


async def five_weeks(language):
    """Each evening's lines, and the urges of the day after it."""
    story, days = STORY[language], []
    async with companion(language=language) as (being, after):
        for day in range(35):
            lines = []
            texts = ["hi", story.get(day, ["what do herons eat?"])[0], "thanks, good night"]
            for text in texts[: 2 if day == 17 else 3] if not 21 < day < 33 else []:
                await being.emit(UserMessage(text))
                lines.append(await being.prompt_line())
            days.append((lines, await after(days=1)))
    return days


@pytest.mark.parametrize("language", STORY)
async def test_five_weeks_of_chat(language):
    days = await five_weeks(language)
    for day, (_, shown) in STORY[language].items():
        assert shown in next(urge for _, urges in days[day:] for urge in urges).prompt
    assert not any(urges for _, urges in days[21:31])
    prompts = [urge.prompt for _, urges in days for urge in urges]
    assert len(prompts) > 15
    assert all(one != other for one, other in pairwise(prompts))
    assert not re.search(GUILT, " ".join(prompts))


async def test_it_tells_the_time_and_counts_the_unanswered_with_no_reproach():
    async with companion() as (being, after):
        await being.emit(UserMessage("thanks, good night"), Deed(-1, cause="lied"))
        first, second, third = await after(days=9)
        assert f"{first.hours_since_dialogue:.0f} hours ago, and it ended warmly" in first.prompt
        assert "unanswered" not in first.prompt
        assert "1 message of yours" in second.prompt
        assert "2 messages of yours" in third.prompt
        assert not re.search(f"{GUILT}|lied", first.prompt + second.prompt + third.prompt)


async def test_news_is_asked_about_once_and_only_of_its_speaker():
    async with companion() as (being, after):
        await being.emit(UserMessage("I feel so alone", speaker="ann"), News(-1, "ann", "biopsy"))
        await being.emit(UserMessage("hello", speaker="bob"))
        urge, *_ = await after(days=1)
        assert urge.speaker == "bob"
        assert not re.search("biopsy|hard time", urge.prompt)
        await being.emit(UserMessage("hello", speaker="ann"))
        assert ['"biopsy"' in urge.prompt for urge in await after(days=4)][:2] == [True, False]


async def test_an_item_is_asked_about_once_after_it_is_due():
    async with companion() as (being, after):
        added = await being.call(ITEMS, {"add": "the interview", "due": "8 June 2026 15:00"})
        assert added["reading"]["unresolved_items"][0]["due"].startswith("2026-06-08T15:00")
        told = []
        for day in range(1, 14):
            await being.emit(UserMessage("hello"))
            words = [await being.prompt_line(), *(u.prompt for u in await after(days=1))]
            told += [day for text in words if "interview" in text]
        assert told == [8]


async def test_an_urge_that_reached_nobody_leaves_the_item_to_be_asked():
    async with companion() as (being, after):
        await being.call(ITEMS, {"add": "the exam", "due": "2026-06-01 21:00"})
        await being.emit(UserMessage("good night"))
        for _ in range(2):
            while not (urges := await after(hours=1)):
                pass
            [urge] = urges
            assert urge.unresolved.title == "the exam"
            assert '"the exam"' in urge.prompt
            await being.emit(vagus.UrgeUndelivered())


async def test_an_item_from_one_speakers_session_is_not_raised_with_another():
    async with companion() as (being, after):
        await being.emit(UserMessage("hello", speaker="ann", session="a"))
        await being.call(ITEMS, {"add": "the scan", "due": "2026-06-01 19:00"}, session="a")
        await being.emit(UserMessage("hello", speaker="bob", session="b"))
        assert "scan" not in await being.prompt_line("b")
        assert not any("scan" in urge.prompt or urge.unresolved for urge in await after(days=1))
        assert "scan" in await being.prompt_line("a")


async def test_a_due_time_outlasts_a_restart_and_a_bad_one_is_refused():
    world = World("2026-06-01 20:00")
    async with world.open_being() as being:
        added = await being.call(ITEMS, {"add": "the exam", "due": "2026-06-02T09:00+02:00"})
        for due in "soon", "9999-12-31", "0001-01-01":
            with pytest.raises(vagus.InputError, match="due"):
                await being.call(ITEMS, {"add": "x", "due": due})
    async with world.open_being() as being:
        assert (await being.call(ITEMS))["reading"] == added["reading"]


@pytest.mark.parametrize("profile", ["companion", None])
async def test_a_postcard_does_not_end_a_trip(profile):
    async with companion(profile=profile) as (being, after):
        await being.emit(UserMessage("I'm away for ten days"))
        assert await after(days=3) == []
        await being.emit(UserMessage("the trams here are lovely"))
        assert await after(days=7) == []
        assert ["trip" in urge.prompt for urge in await after(days=3)][:2] == [True, False]


async def test_coming_back_early_ends_it():
    async with companion() as (being, after):
        await being.emit(UserMessage("Off to Lisbon for ten days"))
        await after(days=3)
        await being.emit(UserMessage("I'm back, it rained"))
        assert await after(days=1)


async def test_a_trip_holds_nothing_back_under_dsh():
    async with companion(profile="dsh") as (being, after):
        await being.emit(UserMessage("Off to Lisbon for ten days"))
        first, *_ = await after(days=2)
        assert timedelta(hours=first.hours_since_dialogue) < timedelta(days=1)


def test_an_urge_that_an_earlier_release_stored_still_decodes():
    stored = (
        '{"topic":"urge","at":"2026-06-02T09:00:00Z","seq":3,"reason":"may speak, no hurry",'
        '"hours_since_dialogue":13.0,"unresolved":{"id":"u-1","title":"t","note":"",'
        '"created_at":"2026-06-01T09:00:00Z","age_days":1.0,"weight":0.27}}'
    )
    urge = msgspec.json.decode(stored, type=vagus.Urge)
    assert (urge.prompt, urge.speaker, urge.unresolved.due) == ("", None, None)
