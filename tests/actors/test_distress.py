"""What the line says to someone who is suffering."""

import json

import pytest

from tests.actors.hormone.scenes import saved, scene, turn
from tests.actors.test_wording import SAYS
from tests.support import vagus
from vagus import Config, UserMessage
from vagus.config.setup import setup_of
from vagus.history.audit import audit

GENTLE, CHEER, NORMAL = SAYS["distress"], SAYS["dopamine"], SAYS["neutral"]
PLEASED = {"dopamine_start": 1, "dopamine_half_life": 10_000}


async def say(being, speaker=None, session=None, feeling=None, tone="neutral"):
    await being.emit(UserMessage("", speaker=speaker, session=session, feeling=feeling, tone=tone))
    return await being.prompt_line(session)


@pytest.mark.parametrize("profile", [None, "coder", "companion"])
async def test_gentleness_outlasts_thanks_and_a_moment_of_joy(profile):
    async with scene(profile=profile, hormone=PLEASED) as (world, being):
        assert await say(being, feeling="distress") == GENTLE
        for _ in range(5):
            await world.advance(hours=1)
            assert await say(being, tone="praise") == await say(being, feeling="joy") == ""
        await world.advance(hours=1, minutes=1)
        assert await say(being, feeling="joy") not in ("", GENTLE)


async def test_under_dsh_distress_changes_nothing():
    async with scene(profile="dsh", hormone=PLEASED) as (_, being):
        line = await say(being, feeling="distress")
    assert line == "[hormone] dopamine 1.00: room to say a little more"


async def test_a_request_to_be_brief_is_taken_back_and_no_item_is_raised():
    settings = {"hormone": {"cortisol_start": 1}, "unresolved_weight": {"first_weight": 1}}
    async with scene(profile="coder", **settings) as (world, being):
        assert await say(being) == SAYS["cortisol"]
        await being.call("sense_unresolved_weight", {"add": "tax"})
        assert await say(being, feeling="distress") == f"{SAYS['all_clear']} {GENTLE}"
        await world.advance(minutes=20)
        assert await say(being) == ""
        assert (await being.advice()).output_share == 1


async def test_a_strained_speaker_is_not_met_coldly():
    async with scene(profile="companion", prompt={"moods": False}) as (world, being):
        for _ in range(6):
            await say(being, "bob", tone="blame")
            await world.advance(days=1)
        assert await say(being, "bob", "new", "distress") == GENTLE
        await world.advance(days=1)
        assert await say(being, "bob", "new") == SAYS["strained"]


async def test_it_follows_the_speaker_and_nobody_else_is_told():
    async with scene(profile=None, hormone=PLEASED) as (_, being):
        assert await say(being, "ann", "group", "distress") == GENTLE
        assert await being.prompt_line("unknown") == await say(being, "bob", "b") == CHEER
        assert await say(being, "ann", "phone") == GENTLE
        assert await say(being, "bob", "group") == NORMAL  # She would read the answer too.
        assert await say(being, "ann", "group") == GENTLE


async def test_grief_on_another_day_is_told_afresh():
    async with scene(profile=None) as (world, being):
        for _ in range(2):
            assert [await say(being, feeling="distress") for _ in range(2)] == [GENTLE, ""]
            await world.advance(days=1)


async def test_it_outlasts_a_restart_and_a_clock_that_is_set_back():
    async with scene(profile=None) as (world, being):
        await say(being, "ann", "a", "distress")
    async with world.open_being() as being:
        world.set_clock(world.now.replace(year=2025))
        assert await say(being, "ann", "b") == GENTLE
        await world.advance(hours=7)
        assert await say(being, "ann", "b") == NORMAL


async def test_forgetting_a_speaker_forgets_their_distress():
    async with scene(profile=None) as (world, being):
        await say(being, "annabel", "a", "distress")
        await being.forget("annabel")
        assert await being.prompt_line("a") == NORMAL
    assert "annabel" not in json.dumps(saved(world))


@pytest.mark.parametrize("speaker", ["joy", "distress", "sessions"])
async def test_the_journal_is_whole_after_forgetting_whatever_the_speakers_name(speaker):
    async with scene(profile=None) as (world, being):
        for _ in range(2):
            await say(being, speaker, speaker, "joy")
            await say(being, speaker, "group", "distress")
            await world.advance(days=1)
        await being.forget(speaker)
    assert audit(world.store, setup_of(Config())).confirmed


@pytest.mark.parametrize(("earned", "line"), [(None, ""), ("joy", CHEER), ("work", CHEER)])
async def test_thanks_alone_bring_no_cheer(earned, line):
    async with scene(profile=None, hormone={"praise_dopamine": 0.9}) as (_, being):
        assert await say(being, tone="praise") == ""
        if earned == "work":
            await turn(being, ".")
        assert await say(being, feeling="joy" if earned == "joy" else None) == line


@pytest.mark.parametrize("case", ["thanks-in-tears", "self-blame"])
def test_the_samples_get_only_the_gentle_line(case, shared, tmp_path):
    cases = shared / "cases" / "open"
    options = "--config", cases / "companion.toml", "--topics", "urge"
    output = vagus("simulate", cases / f"{case}.jsonl", *options, cwd=tmp_path).stdout
    rows = [row for row in map(json.loads, output.splitlines()) if row.get("type") == "prompt"]
    assert {row["result"] for row in rows} == {GENTLE, ""}
