"""How long emotions last, what they move, and who learns of them."""

import json

import pytest

import vagus
import vagus.blocking
from tests.support import vagus as run
from vagus import Acquaint, Deed, Feel, News, Prospect, UserMessage
from vagus.history.audit import audit
from vagus.testing import World

FRIEND, BETRAYAL = Acquaint("ann", 0.6, 0.7), Deed(-1, "ann", "burnt my orchard")


def companion(**settings):
    return World("2026-06-01 12:00", config=vagus.Config(profile="companion", **settings))


async def after(*events, hours=0, **settings):
    world = companion(**settings)
    async with world.open_being() as being:
        await being.emit(*events)
        await world.advance(hours=hours)
        return await being.snapshot()


@pytest.mark.parametrize("affection", [0.3, 1])
async def test_a_friends_betrayal_colours_days_and_is_not_told_after_four_weeks(affection):
    world = companion()
    async with world.open_being() as being:
        await being.emit(Acquaint("ann", 1, affection), BETRAYAL)
        await world.advance(hours=34)
        await being.emit(UserMessage("hello", speaker="ann"))
        now = await being.snapshot()
        assert (now.bond.stage, now.affect_core.valence < -0.1) == ("strained", True)
        assert "burnt my orchard" in await being.prompt_line()
        world.set_clock("2026-06-30 12:00")
        await being.emit(UserMessage("hello", speaker="ann", session="new"))
        assert "orchard" not in await being.prompt_line("new")
        assert (await being.snapshot()).emotion.emotions == ()


async def test_a_slight_passes_in_an_hour_and_slights_add_up():
    slight = Deed(-0.2, "ann")
    assert (await after(slight, hours=0.5)).emotion.emotions
    assert not (await after(slight, hours=1)).emotion.emotions
    assert [one.intensity for one in (await after(slight, slight)).emotion.emotions] == [0.36]


async def test_the_same_news_twice_is_no_stronger():
    assert (await after(*[News(-0.5, "ann")] * 9)).emotion == (
        await after(News(-0.5, "ann"))
    ).emotion


async def test_a_feel_moves_the_mood_as_ever_and_then_lasts():
    grief, off = Feel(-0.9, 0.3, "a death"), {"emotion": {"enabled": False}}
    assert (await after(grief)).affect_core == (await after(grief, **off)).affect_core
    assert (await after(grief, hours=24)).affect_core.valence < -0.2
    assert (await after(grief, hours=24, **off)).affect_core.valence > 0


async def test_trifles_do_not_outweigh_a_betrayal():
    gifts = [Deed(0.3, "ann", f"gift {n}") for n in range(10)]
    assert (await after(BETRAYAL, *gifts)).affect_core.valence < -0.25


async def test_fear_anger_and_grief_look_different():
    bare = {"expression_bias": {"masking": False}, "hours": 1}
    events = BETRAYAL, Prospect("the raid", -1, 0.9), Feel(-1, cause="a death")
    anger, fear, grief = [await after(event, **bare) for event in events]
    assert fear.affect_core.dominance < 0.4 < 0.7 < anger.affect_core.dominance
    assert (anger.face.eyes, anger.body.ears) == ("narrow", "tilted")
    assert (fear.face.eyes, fear.body.ears) == ("away", "drooped")
    assert min(vagus.avatar(anger)["angry"], vagus.avatar(grief)["sad"]) > 0.9
    assert vagus.avatar(fear)["angry"] == 0 < 0.4 < vagus.avatar(fear)["surprised"]
    assert vagus.avatar(await after(events[2], hours=1))["sad"] < 0.5


async def test_deeds_draw_on_no_allowance_and_its_own_move_no_bond():
    thanks = [UserMessage("thanks", speaker="ann")] * 50
    spent, helped = await after(*thanks), await after(*thanks, Deed(1, "ann"))
    assert helped.bond.affection - spent.bond.affection > 0.3
    assert (await after(FRIEND, Deed(-1, "ann", own=True))).bond.affection == 0.7


@pytest.mark.parametrize(("trait", "touchy"), [("neuroticism", 1), ("agreeableness", -1)])
async def test_temperament_shapes_the_emotion_and_the_bond(trait, touchy):
    events = FRIEND, Deed(-0.7, "ann")
    more, less = [await after(*events, hours=6, temperament={trait: t}) for t in (touchy, -touchy)]
    assert more.emotion.emotions[0].intensity > 1.5 * less.emotion.emotions[0].intensity
    assert more.bond.affection < less.bond.affection - 0.1


async def test_a_characters_speech_moves_its_bond_and_is_no_humans_company():
    insults = [UserMessage("you're useless", "character", speaker="bob")] * 5
    heard, alone = await after(*insults), await after(UserMessage("thanks", "urge", speaker="bob"))
    assert (heard.bond.speaker, heard.bond.affection < -0.1) == ("bob", True)
    assert alone.bond.last_seen is None
    assert heard.as_dict() | {"bond": 0} == alone.as_dict() | {"bond": 0}


@pytest.mark.parametrize("profile", [None, "dsh", "coder"])
async def test_other_profiles_are_not_moved(profile, caplog):
    async with World(config=vagus.Config(profile=profile)).open_being() as being:
        before = await being.snapshot()
        speech = UserMessage("you're useless", "character", speaker="bob")
        await being.emit(FRIEND, BETRAYAL, News(1), Prospect("raid", -1, 0.5), speech)
        assert await being.snapshot() == before
        assert before.emotion is None
        assert "sense_emotion" not in [tool.name for tool in being.tools]
        with pytest.raises(vagus.InputError, match="emotions are off"):
            await being.why("anger")
    assert caplog.text.count("emotions and bonds are off") == 1


async def test_why_names_the_cause_now_and_earlier():
    world = companion()
    async with world.open_being() as being:
        await being.emit(FRIEND, BETRAYAL, News(0.5, "bob"))
        began = world.now
        await world.advance(days=2)
        for name in ("anger", "emotion", "valence", "affection:ann"):
            causes = (await being.why(name)).causes
            assert any("burnt my orchard" in one.cause and one.at == began for one in causes)
        assert (await being.why("Happy-for")).value == 0
        assert (await being.why("emotion:happy_for", began)).value == pytest.approx(0.35)


async def test_a_model_does_not_read_another_speakers_news():
    async with companion().open_being() as being:
        await being.emit(News(-1, "ann", "her divorce"), Prospect("the raid", -1, 0.5))
        for speaker in ("ann", "bob"):
            await being.emit(UserMessage("hi", speaker=speaker, session=speaker))
        for tool in ("sense_emotion", "sense_summary"):
            hers, his = [str(await being.call(tool, session=who)) for who in ("ann", "bob")]
            assert "her divorce" in hers
            assert ("divorce" in his, "'ann'" in his, "the raid" in his) == (False, False, True)


@pytest.mark.parametrize("bobs_session", ["room", "elsewhere"])
async def test_a_turn_reads_nothing_of_someone_who_writes_meanwhile(bobs_session):
    async with companion().open_being() as being:
        await being.emit(FRIEND, Acquaint("bob", 0.6, -0.9), News(1, "ann", "her new job"))
        async with being.turn("hi", session="room", speaker="ann"):
            await being.emit(
                UserMessage("hi", speaker="bob", session=bobs_session), News(-1, "bob", "his debts")
            )
            felt, summary = [str(await being.call(t)) for t in ("sense_emotion", "sense_summary")]
    for told in (felt, summary):
        assert ("her new job" in told, "his debts" in told) == (True, False)
    assert ("friend" in summary, "strained" in summary) == (True, False)


@pytest.mark.parametrize("speaker", ["ann", None])
async def test_forget_takes_their_emotions_and_every_cause(speaker):
    world = companion(hormone={"debug": True})
    theirs = [Deed(-1, speaker, "secret one"), News(-1, speaker, "secret two")]
    if speaker:
        theirs += [Feel(1, 0, "secret three", speaker), Prospect("secret four", 1, 0.5, speaker)]
    async with world.open_being() as being:
        await being.emit(*theirs, Deed(1, "bob", "a gift"), UserMessage("hi", speaker=speaker))
        assert "secret" in await being.prompt_line(key="line")
        await world.advance(hours=30)
        await being.emit(Deed(-0.5, speaker, "secret one"))
        assert "secret" in await being.prompt_line(whole=True, key="again")
        await being.forget(speaker)
        assert [one.cause for one in (await being.snapshot()).emotion.emotions] == ["a gift"]
        await world.advance(hours=1)
    assert [path for path, data in world.store.files.items() if b"secret" in data] == []
    assert audit(world.store, world._setup).confirmed


def test_a_scenario_takes_the_events_and_the_commands_show_them(tmp_path):
    (tmp_path / "vagus.toml").write_text('profile = "companion"')
    with vagus.blocking.open_being(tmp_path) as being:
        being.emit(Deed(-1, "ann", "burnt <my> orchard"))
    assert "anger 1.00 (ann): burnt <my> orchard" in run("status", "--workspace", tmp_path).stdout
    assert "burnt <my> orchard" in run("why", "anger", "--workspace", tmp_path).stdout
    run("report", "--workspace", tmp_path, "--output", page := tmp_path / "report.html")
    assert "anger (ann): burnt &lt;my&gt; orchard" in page.read_text("utf-8")

    line = {"at": "2026-06-01 12:00", "type": "news", "effect": 1, "speaker": 7, "cause": "a job"}
    (life := tmp_path / "life.jsonl").write_text(json.dumps(line))
    out = run("simulate", life, "--config", tmp_path / "vagus.toml", "--topics", "sense/emotion")
    (felt,) = json.loads(out.stdout.splitlines()[0])["message"]["reading"]["emotions"]
    assert (felt["name"], felt["speaker"], felt["cause"]) == ("happy_for", "7", "a job")
