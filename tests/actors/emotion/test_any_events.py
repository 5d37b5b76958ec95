"""What holds after any series of deeds, news, prospects and messages."""

import math
import random
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vagus
from tests.promises.lives import DAY, HOUR, differences, exact, plain, seconds_up_to
from vagus.actors.emotion.actor import Emotions
from vagus.actors.emotion.kinds import NAMES
from vagus.actors.emotion.settings import MOST_EMOTIONS
from vagus.actors.senses.affect_core import drift_between
from vagus.config.setup import Setup
from vagus.core.engine import Engine
from vagus.core.graph import Graph
from vagus.core.intake import Intake
from vagus.history.audit import audit
from vagus.testing import World

START = datetime(2026, 6, 1, 12, tzinfo=UTC)
effects, shares = st.floats(-1, 1) | st.sampled_from([-1, 1]), st.floats(0, 1)
speakers, causes = st.sampled_from([None, "ann", "bob"]), st.sampled_from(["", "fire", "gift"])
events = st.one_of(
    st.builds(vagus.Feel, effects, effects, causes),
    st.builds(vagus.Deed, effects, speakers, causes, st.booleans()),
    st.builds(vagus.News, effects, speakers, causes),
    st.builds(vagus.Prospect, st.just("raid"), effects, shares | st.sampled_from([0, 1])),
    st.builds(vagus.Acquaint, speakers, shares, effects),
    st.builds(
        vagus.UserMessage,
        st.sampled_from(["my dog died", "I got the job!", "you're useless"]),
        st.sampled_from(["user", "character"]),
        speaker=speakers,
    ),
)
lives = st.lists(
    st.tuples(events, seconds_up_to(HOUR) | seconds_up_to(DAY)), min_size=3, max_size=8
)
traits = st.fixed_dictionaries({"neuroticism": effects, "agreeableness": effects})


def newborn(**tables):
    graph, now = (
        Graph(Setup({"profile": "companion", "timezone": "UTC", **tables})),
        START.timestamp(),
    )
    engine = Engine(graph, {rules.name: rules.start(now) for rules in graph.enabled}, now)
    engine.run_inline(engine.start())
    return engine


def tell(engine, event):
    engine.run_inline(engine.emit(Intake(engine.graph, None).messages(event)))


@settings(max_examples=40)
@given(life=lives, temperament=traits)
def test_values_stay_in_range_and_a_sleeper_is_the_same_as_one_that_ran(life, temperament):
    running, sleeper = newborn(temperament=temperament), newborn(temperament=temperament)
    for event, pause in life:
        tell(running, event)
        tell(sleeper, event)
        emotions, affect = running.views("emotion", "affect_core")
        strengths = [one.intensity for one in emotions.emotions]
        assert strengths == sorted(strengths, reverse=True)
        assert all(0 < strength <= 1 for strength in strengths)
        assert all(0 <= x <= 1 for x in (abs(affect.valence), affect.arousal, affect.dominance))

        # The residue's leap relies on this bound.
        between = [running.look(running.now + pause * n / 8)["affect_core"] for n in range(9)]
        low, high = drift_between(between[0], between[-1])
        assert all(low - 1e-12 <= one.drift <= high + 1e-12 for one in between)

        until = running.now + pause
        running.run_inline(running.live_until(until))
        sleeper = Engine.restore(sleeper.graph, sleeper.dump())
        sleeper.run_inline(sleeper.wake(until))
    names = "emotion", "affect_core", "residue_trace", "face", "body"
    assert differences(plain(running.views(*names)), plain(sleeper.views(*names))) == []


@settings(max_examples=12)
@given(life=lives)
async def test_why_adds_up_and_tasks_agree_with_inline_and_with_a_replay(life):
    world, inline = World(START, config=vagus.Config(profile="companion")), newborn()
    async with world.open_being() as being, being.subscribe("*", buffer=10**5):
        for event, pause in [(vagus.Deed(-0.5, "ann"), 0), *life]:
            await being.emit(event)
            tell(inline, event)
            await world.advance(seconds=pause)
            inline.run_inline(inline.live_until(world.now.timestamp()))
        names = "emotion", "affect_core"
        assert (
            differences([*(await exact(being, *names)).values()], plain(inline.views(*names))) == []
        )
        now = await being.snapshot()
        shown = {axis: getattr(now.affect_core, axis) for axis in ("valence", "dominance")}
        bond = await being.call("sense_bond", {"speaker": "ann"})
        shown["affection:ann"] = bond["reading"]["affection"]
        for name in NAMES:
            shown[name] = sum(one.intensity for one in now.emotion.emotions if one.name == name)
        for name, value in shown.items():
            why = await being.why(name)
            assert why.value == pytest.approx(value, abs=0.003)
            assert math.fsum(one.share for one in why.causes) == pytest.approx(why.value, abs=1e-9)
            assert not [c for c in why.causes if "does not hold" in c.cause and abs(c.share) > 1e-6]
    assert audit(world.store, world._setup).confirmed


def test_a_flood_of_trifles_is_bounded_and_leaves_the_strongest():
    engine = newborn()
    tell(engine, vagus.Deed(-1, "ann", "fire"))
    for number in range(200):
        tell(engine, vagus.News(0.5, f"speaker {number}"))
    assert len(engine.actor("emotion").state.episodes) == MOST_EMOTIONS
    assert engine.views("emotion")[0].emotions[0].cause == "fire"


def with_many_emotions(seed):
    engine, chance = newborn(), random.Random(seed)
    for number in range(MOST_EMOTIONS):
        tell(engine, vagus.Deed(chance.uniform(-1, 1), f"s{number}", f"c{number}"))
    return engine


@pytest.mark.parametrize("seed", range(3))
def test_a_sleeper_with_many_emotions_looks_at_few_marks_and_ends_as_if_it_ran(seed, monkeypatch):
    running, sleeper = with_many_emotions(seed), with_many_emotions(seed)
    running.run_inline(running.live_until(running.now + DAY))
    looks, view = [], Emotions.view
    monkeypatch.setattr(Emotions, "view", lambda *given: looks.append(1) or view(*given))
    sleeper.run_inline(sleeper.wake(running.now))
    assert len(looks) < 288 / 2  # the marks of a day
    assert sleeper.actor("residue_trace").state == running.actor("residue_trace").state
