"""Bonds as a host meets them."""

import json
from math import fsum

import pytest
import trio

from tests.support import driver_of, vagus
from vagus import Compacted, Config, FileStore, InputError, UserMessage, open_being
from vagus.core.engine import Engine
from vagus.testing import World

AWKWARD = "</script><b>\x1b[31m\n{x}"


def world_with(store=None, **bond):
    return World("2026-06-01 20:00", config=Config(profile="companion", bond=bond), store=store)


async def bond_of(being, speaker=None):
    return (await being.call("sense_bond", {"speaker": speaker}))["reading"]


async def evenings(world, being, count, **tones):
    for _ in range(count):
        for speaker, tone in tones.items():
            for said in ("neutral", tone, "neutral"):
                await being.emit(UserMessage("", speaker=speaker, tone=said))
        world.set_clock(world.now.replace(day=world.now.day + 1))


async def line_for(being, speaker, **fields):
    await being.emit(UserMessage("hello", speaker=speaker, **fields))
    return await being.prompt_line(session=fields.get("session"))


async def test_unless_enabled_there_is_no_bond_and_speakers_change_nothing():
    async def after(speaker):
        async with World(config=Config(profile="dsh")).open_being() as being:
            for text in ("you're useless", "you're useless", "I'm sorry. Thank you so much!"):
                await being.emit(UserMessage(text, speaker=speaker))
            assert "sense_bond" not in [tool.name for tool in being.tools]
            return await being.snapshot()

    named, plain = await after("ann"), await after(None)
    assert named.bond is None
    assert named.as_dict() == plain.as_dict()
    assert (named.hormone.cortisol, named.hormone.dopamine) == (0.44, 0.5)


async def test_the_tool_reads_the_latest_speaker_or_the_one_named():
    world = world_with()
    async with world.open_being() as being:
        await evenings(world, being, 12, ann="praise", bob="blame")
        await being.emit(UserMessage("you're useless", speaker="cy", addressed=False))
        latest, ann, cy = [await bond_of(being, name) for name in (None, "ann", "cy")]
        nobody = await bond_of(being, "dee")
    assert (latest["speaker"], latest["stage"]) == ("bob", "strained")
    assert (ann["stage"], ann["days_known"]) == ("friend", 12)
    assert ann["last_seen"].startswith("2026-06-12T20:00")
    assert cy["affection"] == 0 < cy["familiarity"]
    assert (nobody["stage"], nobody["familiarity"], nobody["last_seen"]) == ("stranger", 0, None)


async def test_each_new_stage_is_published():
    world = world_with()
    async with world.open_being() as being, being.subscribe("bond/change") as changes:
        await evenings(world, being, 12, ann="praise")
        seen = [(one.speaker, one.previous, one.stage) for one in changes.drain()]
    assert seen == [("ann", "stranger", "acquaintance"), ("ann", "acquaintance", "friend")]


async def test_the_line_tells_the_stage_only_when_the_model_may_not_know_it():
    config = Config(profile="companion", prompt={"style": "tagged", "moods": False})
    world = World("2026-06-01 20:00", config=config)
    async with world.open_being() as being:
        await evenings(world, being, 12, bob="blame", ann="praise")
        assert "bond: friend" in await line_for(being, "ann")
        assert "bond" not in await line_for(being, "ann")
        await being.emit(UserMessage("hi all", speaker="bob", addressed=False))
        assert "bond" not in await line_for(being, "ann")
        assert "bond: strained" in await line_for(being, "bob")
        assert "bond" not in await line_for(being, "a stranger")
        assert "bond: friend" in await line_for(being, "ann")
        await world.advance(hours=12)
        assert "bond" not in await line_for(being, "ann")
        assert "bond: friend" in await line_for(being, "ann", session="phone")
        await being.emit(Compacted("phone"))
        assert "bond: friend" in await line_for(being, "ann", session="phone")


@pytest.mark.parametrize("profile", [None, "companion", "dsh"])
async def test_each_session_is_told_the_stage_of_its_own_speaker(profile):
    prompt = {"style": "tagged", "moods": False}
    config = Config(profile=profile, bond={"enabled": True}, prompt=prompt)
    world = World("2026-06-01 20:00", config=config)
    async with world.open_being() as being:
        await evenings(world, being, 12, bob="blame", ann="praise")
        for name in ("ann", "bob", "cy"):
            await being.emit(UserMessage("hi", speaker=name, session=name[0]))
        ann, bob, cy = [await being.prompt_line(session) for session in "abc"]
    assert "bond: friend" in ann and "bond: strained" in bob and "bond" not in cy


async def test_hormones_make_room_for_the_stage():
    outside = {"cortisol_above": 0, "boredom_above": 0}
    config = Config(profile="dsh", bond={"enabled": True}, hormone=outside)
    world = World("2026-06-01 20:00", config=config)
    async with world.open_being() as being:
        await evenings(world, being, 12, ann="praise")
        line = await line_for(being, "ann")
    assert all(words in line for words in ("cortisol", "boredom", "bond: friend"))


async def test_an_apology_on_a_later_day_or_from_another_speaker_mends_nothing():
    world = world_with()
    async with world.open_being() as being:
        await being.emit(UserMessage("", speaker="ann", tone="blame"))
        stress = (await being.snapshot()).hormone.cortisol
        await being.emit(UserMessage("", speaker="bob", tone="apology"))
        assert (await being.snapshot()).hormone.cortisol == stress
        await world.advance(days=1)
        before = await bond_of(being, "ann")
        await being.emit(UserMessage("", speaker="ann", tone="apology"))
        assert (await bond_of(being))["affection"] == before["affection"] < 0


async def test_the_least_familiar_goes_first():
    world = world_with(most_bonds=3)
    async with world.open_being() as being:
        await evenings(world, being, 2, ann="neutral", bob="neutral")
        for speaker in ("cy", "dee"):
            await being.emit(UserMessage("hi", speaker=speaker))
        known = [n for n in ("ann", "bob", "cy", "dee") if (await bond_of(being, n))["last_seen"]]
    assert known == ["ann", "bob", "dee"]


@pytest.mark.parametrize("days", [1, 30])
async def test_why_adds_up_to_affection_however_short_the_journal(days):
    world = World("2026-06-01 20:00", config=Config(profile="companion", journal={"days": days}))
    async with world.open_being() as being:
        await evenings(world, being, 6, Ann="praise", bob="blame")
        for tone in ("blame", "apology"):
            await being.emit(UserMessage("", speaker="Ann", tone=tone))
        await being.emit(UserMessage("hi", speaker="bob"))
        await world.advance(hours=3)
        why, reading = await being.why("affection:Ann"), await bond_of(being, "Ann")
        assert (await being.why("affection")).name == "affection:bob"
        with pytest.raises(InputError, match="no bond with 'ann'"):
            await being.why("affection:ann")
    assert round(why.value, 3) == reading["affection"]
    assert fsum(cause.share for cause in why.causes) == pytest.approx(why.value, abs=1e-12)
    causes = {cause.cause for cause in why.causes}
    oldest = "everything before this time" if days == 1 else "time spent talking"
    assert {"blame", "an apology", oldest} <= causes
    assert "a change that the journal does not hold" not in causes


async def test_bonds_outlast_a_restart_a_dump_and_a_clock_set_back(tmp_path):
    world = world_with(FileStore(tmp_path))
    async with world.open_being() as being:
        await evenings(world, being, 5, **{f"p{n}": "praise" for n in range(9)}, bob="blame")
        before, engine = await bond_of(being, "p3"), driver_of(being).engine
        state = engine.actor("bond").state
        assert Engine.restore(engine.graph, engine.dump()).actor("bond").state == state
    async with world.open_being() as being:
        assert driver_of(being).engine.actor("bond").state == state
        world.set_clock(world.now.replace(year=2025))
        after = await bond_of(being, "p3")
    assert after["last_seen"] == before["last_seen"].replace("2026", "2025")
    assert all(after[key] == before[key] for key in ("affection", "familiarity", "days_known"))


async def test_a_damaged_row_costs_only_that_bond(tmp_path):
    world, speakers = world_with(FileStore(tmp_path)), [f"p{n}" for n in range(100)]
    async with world.open_being() as being:
        await being.emit(*(UserMessage("hi", speaker=speaker) for speaker in speakers))
    path = max(tmp_path.glob("sensory/bonds/*.json"), key=lambda path: path.stat().st_size)
    document = json.loads(path.read_text())
    document["bonds"][0]["bond"]["affection"] = 7
    path.write_text(json.dumps(document))
    async with world.open_being() as being:
        lost = [name for name in speakers if not (await bond_of(being, name))["last_seen"]]
    assert lost == [document["bonds"][0]["speaker"]]


async def test_the_engine_forgets_one_speaker_and_no_other():
    world = world_with()
    async with world.open_being() as being:
        await evenings(world, being, 2, **{"ann": "praise", "bob-7731": "blame"})
        engine = driver_of(being).engine.copy()
    assert b"bob-7731" in engine.dump()
    assert engine.forget("bob-7731")
    assert b"bob-7731" not in engine.dump()
    assert b"ann" in engine.dump()
    assert not engine.forget("bob-7731")


def test_commands_show_a_bond_and_its_id_stays_text(tmp_path):
    async def chat():
        async with open_being(tmp_path, config=Config(profile="companion")) as being:
            await being.emit(UserMessage("thank you so much", speaker=AWKWARD))

    trio.run(chat)
    assert vagus("replay", cwd=tmp_path).returncode == 0  # though no file here names the profile
    (tmp_path / "vagus.toml").write_text('profile = "companion"\n')
    status, why = vagus("status", cwd=tmp_path).stdout, vagus("why", "bond", cwd=tmp_path).stdout
    assert "stranger: familiarity 0.02, affection +0.06" in status
    assert "praise" in why
    assert "\x1b" not in status + why
    vagus("report", "-o", "page.html", cwd=tmp_path)
    page = (tmp_path / "page.html").read_text()
    assert "familiarity 0.02, affection +0.06" in page
    assert "&lt;/script&gt;&lt;b&gt;" in page
    assert "<b>" not in page


async def test_why_asks_for_a_name_once_the_latest_speaker_is_forgotten():
    async with world_with().open_being() as being:
        await being.emit(*(UserMessage("thanks", speaker=name) for name in ("ann", "bob")))
        await being.forget("bob")
        with pytest.raises(InputError, match="affection:ID"):
            await being.why("affection")
        assert (await being.why("affection:ann")).value > 0
