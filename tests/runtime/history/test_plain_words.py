"""`why` as a person reads it: sentences for labels, and one row for each kind of cause."""

import math
import re
from datetime import UTC, datetime, timedelta

import pytest

import vagus
from tests.runtime.history.lives import stored_life
from tests.support import vagus as command
from tests.support import vagus_json
from vagus import Acquaint, Deed, Feel, News, Outcome, Prospect, UserMessage
from vagus.actors.emotion.kinds import NAMES
from vagus.testing import World

LABELS = "mood", "tone", "underlying_tone", "mask", "gate", "stage"
CODE = re.compile(r"[<>≤≥=_{}]")


def companion(language="en", **settings):
    config = vagus.Config(profile="companion", timezone="UTC", language=language, **settings)
    return World("2026-03-02 09:00", config=config)


def bases(why):
    return [basis.name for basis in why.rests_on]


async def test_a_mood_names_its_events_and_the_values_that_it_rests_on():
    world = companion()
    async with world.open_being() as being:
        calm = await being.why("mood")
        await world.advance(minutes=5)
        await being.emit(Feel(0.8, 0.6, "she got the job"))
        await world.advance(minutes=5)
        why, earlier = await being.why("mood"), await being.why("mood", calm.at)
    assert why.summary == (
        "Its mood is bright, because it feels good and is lively."
        " What cheers it: “she got the job” (09:05)."
    )
    assert bases(why) == ["valence", "arousal"]
    assert earlier.summary == calm.summary and "Nothing has moved it" in calm.summary


async def test_a_masked_tone_says_what_it_hides_and_why():
    world = World(config=vagus.Config(timezone="UTC"))
    async with world.open_being() as being:
        for _ in range(2):
            await world.advance(minutes=1)
            await being.emit(Outcome(good=False))
        tone, mask = await being.why("tone"), await being.why("mask")
    assert "Underneath it is terse" in tone.summary
    for why in (tone, mask):
        assert "a setback at work (2 times: 09:01, 09:02)" in why.summary
    assert bases(tone) == ["underlying_tone", "mask"]
    assert bases(mask) == ["valence", "dominance"]


async def test_the_gate_tells_of_the_last_message_and_of_a_request_for_quiet():
    world = companion()
    async with world.open_being() as being:
        assert "Nobody has spoken to it yet" in (await being.why("gate")).summary
        await being.emit(UserMessage("stop messaging me"))
        await world.advance(hours=9)
        why = await being.why("gate")
    assert "spoken to it since 09:00" in why.summary and "asked for quiet" in why.summary
    assert "connection" in bases(why)


async def test_a_stage_names_what_made_it_and_familiarity_adds_up():
    world = companion()
    async with world.open_being() as being:
        await being.emit(Acquaint("ann", 0.5, 0.4), UserMessage("hi"))
        await world.advance(days=2)
        await being.emit(
            Deed(-1, "ann", cause="burnt my orchard"), UserMessage("so", speaker="ann")
        )
        await world.advance(hours=1)
        why, known = await being.why("stage"), await being.why("familiarity:ann")
        assert (await being.why("stage:")).value == "stranger"
        assert (await being.why("stage:ann", world.now - timedelta(days=1))).value == "friend"
        reading = (await being.snapshot()).bond
    assert (why.name, why.value) == ("stage:ann", "strained")
    assert "“burnt my orchard” (09:00)" in why.summary
    assert bases(why) == ["bond.affection:ann", "bond.familiarity:ann"]
    assert round(known.value, 3) == reading.familiarity
    assert math.fsum(cause.share for cause in known.causes) == pytest.approx(known.value, abs=1e-9)
    named = {"how the host set it", "burnt my orchard", "time spent talking"}
    assert {cause.cause for cause in known.causes} == named


async def test_an_emotion_says_who_did_what():
    async with companion().open_being() as being:
        await being.emit(Deed(-0.9, "ann", cause="burnt my orchard"))
        anger, every, none = [await being.why(name) for name in ("anger", "emotion", "relief")]
    assert anger.summary == "It feels anger, because ann did it harm: “burnt my orchard” (09:00)."
    assert (bases(anger), bases(every)) == (["bond.stage:ann"], ["emotion.anger"])
    assert none.summary == "It does not feel this at present."


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_no_rule_code_shows_and_every_way_on_leads_somewhere(language):
    events = [
        UserMessage("", speaker="甲", tone="praise"),
        Feel(0.7, -0.8, "日落"),
        Feel(0.9, 0.9),
        News(0.6, "甲"),
        Deed(-1, "甲"),
        Feel(-1, 0.9),
        Prospect("暴雨", -0.9, 1),
        Acquaint("甲", 0.9, 0.9),
    ]
    world, said = companion(language), set()
    async with world.open_being() as being:
        for event in events:
            await being.emit(event)
            waiting, seen = [*LABELS, "emotion", *NAMES[-4:]], set()
            while waiting:
                seen.add(name := waiting.pop())
                why = await being.why(name)
                waiting += set(bases(why)) - seen - set(waiting)
                shown = [
                    why.title,
                    why.text,
                    why.summary,
                    *(b.title + b.text for b in why.rests_on),
                ]
                assert all(shown), name
                said.update(shown, (row.cause + row.when for row in why.rows(language)))
            await world.advance(hours=2.5)
    assert [text for text in said if CODE.search(text)] == []
    assert language == "en" or [text for text in said if re.search("[a-z]", text)] == []


@pytest.mark.parametrize("off", ["affect_core", "need_tension", "workspace_pulse", "hormone"])
async def test_a_label_is_explained_without_an_actor_that_it_sees(off):
    async with companion(disabled=[off]).open_being() as being:
        for name in ("tone", "mask", "gate"):
            for basis in (await being.why(name)).rests_on:
                assert (await being.why(basis.name)).text == basis.text


async def test_with_no_journal_a_mood_does_not_claim_that_nothing_happened():
    async with companion(journal={"enabled": False}).open_being() as being:
        await being.emit(Feel(0.1, cause="tea"))
        why = await being.why("mood")
    assert "Nothing" not in why.summary and "switched off" in why.notes[0]


async def test_like_causes_are_one_row_and_none_reads_as_nothing():
    world = companion()
    async with world.open_being() as being:
        for day in range(20):
            for tone in ("praise",) * 4 + ("blame",) * (day in (3, 9)):
                await being.emit(UserMessage("", tone=tone))
            await being.emit(Deed(0.01, cause=f"trifle {day}"), Deed(0.2, cause=f"gift {day}"))
            await world.advance(days=1)
        why = await being.why("affection")
    assert [(c.cause, c.count) for c in why.causes if c.cause == "praise"] == [("praise", 80)]
    rows = why.rows("en")
    assert (rows[0].cause, rows[0].when) == ("praise", "80 times, Mar 2 09:00 to Mar 21 09:00")
    assert len({row.cause for row in rows}) == len(rows) <= 13
    assert rows[-1].cause == "all smaller causes"
    assert all(round(row.share, 3) for row in rows)
    assert math.fsum(row.share for row in rows) == pytest.approx(why.value, abs=0.0005)


async def test_a_channel_and_a_threshold_go_by_names_for_people():
    world = World(config=vagus.Config(dlc={"cards_dir": "bundled"}))
    async with world.open_being() as being:
        await world.advance(hours=11)
        assert (await being.why("ember.ember.warmth")).title == "Ember's warmth"
        causes = [cause.cause for cause in (await being.why("valence")).rows("en")]
    assert "a card's threshold, “hungry”" in causes


def test_the_command_prints_the_same_sentence_and_the_way_on(workspace):
    stored_life(workspace, datetime.now(UTC) - timedelta(hours=33))
    asked = "why", "tone", "--workspace", workspace
    printed, why = command(*asked).stdout, vagus_json(*asked)
    assert why["summary"] in " ".join(printed.split())
    assert "vagus why mask" in printed
    assert not re.search("[<>≤≥=]", printed)
