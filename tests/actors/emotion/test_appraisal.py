"""Which emotion each happening gives, here and in GAMYGDALA.

With `GAMYGDALA` set to the path of its `js/Gamygdala.js`, its column is checked under Node.
"""

import json
import os
import subprocess
from pathlib import Path

import msgspec
import pytest

import vagus
from vagus import Acquaint, Deed, Feel, News, Prospect, UserMessage
from vagus.actors.emotion.kinds import NAMES
from vagus.testing import World

FRIEND, ENEMY = Acquaint("ann", 0.6, 0.7), Acquaint("ann", 0.6, -0.7)
HARVEST, RAID = Prospect("harvest", 0.8, 0.8), Prospect("raid", -0.8, 0.8)
# The events, what the last gives here, and all that it gives there.
HAPPENINGS = [
    ([Feel(0.6)], "joy", "joy"),
    ([Feel(-0.6)], "distress", "distress"),
    ([Deed(0.6, "ann")], "gratitude", "gratitude joy"),
    ([Deed(-0.6, "ann")], "anger", "anger distress"),
    ([FRIEND, Deed(0.6, "ann", own=True)], "gratification", "gratification happy-for"),
    ([FRIEND, Deed(-0.6, "ann", own=True)], "remorse", "pity remorse"),
    ([FRIEND, News(0.6, "ann")], "happy_for", "happy-for"),
    ([FRIEND, News(-0.6, "ann")], "pity", "pity"),
    ([ENEMY, News(0.6, "ann")], "resentment", "resentment"),
    ([ENEMY, News(-0.6, "ann")], "gloating", "gloating"),
    ([HARVEST], "hope", "hope"),
    ([RAID], "fear", "fear"),
    ([HARVEST, Prospect("harvest", 0.8, 1)], "satisfaction", "joy satisfaction"),
    ([RAID, Prospect("raid", -0.8, 1)], "fears_confirmed", "distress fear-confirmed"),
    # Where the two differ
    ([HARVEST, Prospect("harvest", 0.8, 0)], "disappointment", "distress"),
    ([RAID, Prospect("raid", -0.8, 0)], "relief", "joy"),
    ([Prospect("harvest", 0.8, 1)], "satisfaction", "joy"),
    ([Prospect("harvest", 0.8, 0.2)], "hope", "fear"),
    ([RAID, Prospect("raid", -0.8, 0.6)], "fear", "hope"),
    ([News(-0.6, "ann")], "pity", ""),
    ([Acquaint("ann", 0.6, -0.1), News(-0.6, "ann")], "pity", "gloating"),
    ([ENEMY, Deed(-0.6, "ann", own=True)], "remorse", "gloating"),
]


async def felt_after(*events, **settings):
    async with World(config=vagus.Config(profile="companion", **settings)).open_being() as being:
        for event in events:
            await being.emit(event)
        reading = (await being.snapshot()).emotion
    return [(one.name, one.speaker, one.cause) for one in reading.emotions]


@pytest.mark.parametrize(("events", "ours", "_"), HAPPENINGS)
async def test_each_emotion_comes_from_its_row(events, ours, _):
    assert [name for name, *_ in await felt_after(*events)] == [ours]


def test_the_rows_have_all_sixteen():
    assert {ours for _, ours, _ in HAPPENINGS} == {*NAMES}
    assert len(NAMES) == 16


@pytest.mark.skipif("GAMYGDALA" not in os.environ, reason="needs GAMYGDALA and Node")
def test_gamygdala_names_what_the_table_says():
    command = ["node", Path(__file__).with_name("gamygdala.js"), os.environ["GAMYGDALA"]]
    given = msgspec.json.encode([events for events, *_ in HAPPENINGS])
    named = json.loads(subprocess.check_output(command, input=given))
    assert [" ".join(names) for names in named] == [theirs for *_, theirs in HAPPENINGS]


async def test_a_messages_feeling_is_news_of_its_speaker_with_no_cause():
    joy, grief = (UserMessage(text, speaker="ann") for text in ("I GOT THE JOB!!!", "my dog died"))
    assert await felt_after(joy) == [("happy_for", "ann", "")]
    assert await felt_after(UserMessage("my dog died")) == [("pity", None, "")]
    assert await felt_after(ENEMY, joy) == [("resentment", "ann", "")]
    assert await felt_after(ENEMY, grief) == [("pity", "ann", "")]
    assert await felt_after(ENEMY, grief, News(-1, "ann", "the dog")) == [
        ("pity", "ann", "the dog")
    ]


async def test_a_judge_may_return_events_which_are_about_the_writer():
    verdicts = {
        "a": Feel(0.5, cause="a poem"),
        "b": ("blame", Deed(-0.5, cause="an insult")),
        "my dog died": [News(-0.3, cause="their dog")],
        "d": ("neutral", "neutral", Prospect("their exam", 0.5, 0.5)),
    }
    said = (UserMessage(text, speaker="ann") for text in verdicts)
    assert {*await felt_after(ENEMY, *said, tone_of=verdicts.get)} == {
        ("joy", "ann", "a poem"),
        ("anger", "ann", "an insult"),
        ("pity", "ann", "their dog"),
        ("hope", "ann", "their exam"),
    }


async def test_a_judges_bad_news_of_an_enemy_is_not_gloated_over():
    felt = await felt_after(ENEMY, UserMessage("hm", speaker="ann"), tone_of=lambda _: News(-1))
    assert felt == [("pity", "ann", "")]


async def test_what_a_judge_cannot_mean_is_not_ignored_in_silence(caplog):
    await felt_after(UserMessage("hm"), tone_of=lambda _: vagus.TurnEnd())
    assert "returned a TurnEnd" in caplog.text


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Deed(1.5), "effect must be from -1 to 1"),
        (lambda: Deed(float("nan")), "effect must be from -1 to 1"),
        (lambda: Deed(1, ""), "speaker must not be empty"),
        (lambda: Deed(1, own="yes"), "own must be true or false"),
        (lambda: News(1, cause="x" * 1_001), "cause must be at most 1,000"),
        (lambda: Prospect(" ", 1, 1), "name must not be blank"),
        (lambda: Prospect("raid", 1, -0.1), "likelihood must be from 0 to 1"),
        (lambda: Acquaint("ann", -1, 0), "familiarity must be from 0 to 1"),
    ],
)
def test_a_wrong_field_is_named(make, words):
    with pytest.raises(vagus.InputError, match=words):
        make()
