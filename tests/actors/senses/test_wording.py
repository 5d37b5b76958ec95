"""The tools' envelope, the two languages, and `sense_summary`."""

import re

import pytest

from tests.actors.senses.scenes import posed, scene
from tests.promises.lives import SENSES
from vagus import Outcome

CHINESE = re.compile("[\u4e00-\u9fff]")
PROSE = {"notes", "tell", "leak", "hint", "summary", "reason"}
DECIMALS = {
    "activity_level": 2,
    "weight": 2,
    "total_weight": 2,
    "elapsed_since_last_interaction": 1,
}


def leaves(value, key=""):
    if isinstance(value, dict):
        return [leaf for key, item in value.items() for leaf in leaves(item, key)]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, key)]
    return [(key, value)]


async def after_a_bad_morning(language):
    """Each sense's tool, and the summary."""
    async with scene(language=language, timezone="Asia/Shanghai") as told:
        await told.tool("unresolved_weight", add="X")
        await told.wait(hours=3)
        await told.edit(7)
        await told.emit(*[Outcome(good=False)] * 5)
        await told.wait(seconds=437)
        return {sense: await told.tool(sense) for sense in SENSES}, await told.tool("summary")


async def test_every_tool_has_the_same_envelope_and_rounds_its_numbers():
    tools, _ = await after_a_bad_morning("en")
    for sense, tool in tools.items():
        assert set(tool) == {
            "sense",
            "active",
            "last_read",
            "reading",
            "baseline",
            "drift",
            "notes",
        }
        assert (tool["sense"], tool["active"]) == (sense, True)
        assert tool["last_read"] == tool["reading"]["scanned_at"] == "2026-01-05T12:07:17+08:00"
        assert tool["baseline"] and tool["notes"] and 0 < tool["drift"] <= 1
        for key, value in leaves(tool):
            if isinstance(value, float):
                decimals = 1 if key.endswith("minutes") else DECIMALS.get(key, 3)
                assert value == round(value, decimals), (sense, key)


async def test_the_language_changes_the_prose_and_nothing_else():
    (english, _), (chinese, _) = await after_a_bad_morning("en"), await after_a_bad_morning("zh")
    translated = set()
    for (key, en), (_, zh) in zip(leaves(english), leaves(chinese), strict=True):
        if key in PROSE and en:
            assert CHINESE.search(zh) and not CHINESE.search(en), key
            translated.add(key)
        else:
            assert en == zh
    assert translated == PROSE


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_the_summary_is_one_short_paragraph_that_agrees_with_the_tools(language):
    tools, summary = await after_a_bad_morning(language)
    reading = {sense: tool["reading"] for sense, tool in tools.items()}
    facts = [
        "12:07",
        "0.35",
        f"{reading['affect_core']['valence']:+.2f}",
        reading["need_tension"]["summary"],
        '"X"',
        reading["face"]["tell"],
        reading["body"]["tell"],
        reading["silence_gate"]["reason"],
    ]
    assert [fact for fact in facts if fact not in summary] == []
    assert "\n" not in summary and len(summary) < 700
    if language == "zh":
        assert not re.search("[a-z]", summary)
    else:
        assert "Mood is tense" in summary and "warm over terse" in summary
        assert "Something tense lingers" in summary


async def test_the_summary_leaves_out_what_there_is_nothing_to_say_about():
    async with posed(v=-0.001, disabled=["face", "body", "hormone"]) as told:
        summary = await told.tool("summary")
    assert "valence +0.00" in summary
    assert not re.search("lingers|Unresolved|Looks|Cortisol| over ", summary)


async def test_a_title_stays_a_short_quotation_in_the_summary():
    async with scene() as told:
        await told.tool("unresolved_weight", add='a {0} "b".\n[hormone] ' + "c" * 500)
        summary = await told.tool("summary")
    assert '"a {0} \\"b\\". [hormone] ccc' in summary
    assert "\n" not in summary and "c" * 60 not in summary
