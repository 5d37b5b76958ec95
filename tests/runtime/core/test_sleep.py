"""An engine that sleeps between calls, against one that lives every mark."""

import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.promises.lives import differences, plain
from tests.runtime.core.test_engine import call_for, graph_for, listen, newborn, setup_for
from vagus import Outcome, Snooze, ToolResult, Travel, TurnEnd, Urge, UrgeUndelivered, UserMessage
from vagus.actors.locale import DAY, HOUR
from vagus.bus.requests import ChangeItems, Execute
from vagus.simulation.workload import START

actions = st.sampled_from(
    [
        *(UserMessage(text) for text in ("thanks, that works", "you broke it", "good night")),
        *(ToolResult(ok) for ok in (True, False, False)),
        TurnEnd(400_000),
        Outcome(False),
        Outcome(True),
        UrgeUndelivered(),
        UserMessage("stop messaging me"),
        Snooze(START + 2 * DAY),
        *(Travel(zone) for zone in ("Asia/Kolkata", "America/Los_Angeles")),
        ChangeItems(add="the flaky test"),
        "prompt",
        *(Execute("ember", line) for line in ("/feed", "/play", "/pet", "/market", "/use chilli")),
    ]
)
pauses = st.sampled_from([0, 0.25, 20, 100, 300, 420, 1_000, HOUR, 9 * HOUR, DAY + 7, 2.6 * DAY])


def seen(engine):
    states = {actor.rules.name: actor.rules.codec.exact(actor.state) for actor in engine.actors}
    # These are anchored anew on each hour, so only their present values are the same.
    names = "need_tension", "affect_core"
    # Among shocks that are mere rounding, any may be the one that is kept.
    traces = engine.actor("residue_trace").state.traces
    states["residue_trace"] = [trace for trace in traces if trace and trace.shock > 1e-12]
    # Only a sleeper notes what it has to tell later.
    states["dlc"] = [one.state for one in engine.actor("dlc").state.instances.values()]
    return plain([states | dict(zip(names, engine.views(*names), strict=True)), engine.readings()])


def urges(inbox):
    return [message.at for message in inbox.drain() if isinstance(message, Urge)]


def news(inbox):
    said = [(m.at, getattr(m, "reason", getattr(m, "narrative_ids", ()))) for m in inbox.drain()]
    return [(at, words) for at, words in said if words]


@pytest.mark.parametrize("profile", [None, "coder", "companion"])
@settings(max_examples=25)
@given(st.lists(st.tuples(pauses, actions), min_size=3, max_size=10), st.sampled_from([0, DAY]))
@example([(0, Outcome(False))] * 6 + [(2.6 * DAY, "prompt")], DAY)
@example([(pause * HOUR, UserMessage("hi")) for pause in (17, 3, 4) * 7], DAY)  # on night shifts
@example([(9 * HOUR, UrgeUndelivered())] * 20, 0)
@example([(0, ChangeItems(add="roof")), (DAY, ChangeItems(resolve="roof")), (DAY, "prompt")], 0)
def test_one_that_is_woken_only_when_it_asks_has_the_same_values_and_urges(profile, life, ahead):
    graph = graph_for(setup_for(profile))
    running, sleeper, now = newborn(graph), newborn(graph), START
    heard = listen(running), listen(sleeper)
    for pause, action in life:
        now += pause
        running.run_inline(running.live_until(now))
        while (mark := sleeper.wakes_at(ahead)) <= now:
            sleeper.run_inline(sleeper.wake(mark))
        sleeper.run_inline(sleeper.wake(now))
        for engine in (running, sleeper):
            engine.run_inline(call_for(action, graph, now)(engine))
        assert news(heard[0]) == news(heard[1])
        assert not differences(seen(running), seen(sleeper))


def test_looking_ahead_finds_the_very_mark_of_each_urge_and_then_rests_for_good():
    engine = newborn(graph_for(setup_for("companion"), cards=()))
    inbox, marks = listen(engine), []
    while (mark := engine.wakes_at(3 * DAY)) < math.inf:
        engine.run_inline(engine.wake(mark))
        marks.append(mark)
    assert [at.timestamp() for at in urges(inbox)] == marks
    assert len(marks) == 3


@pytest.mark.parametrize(("hours", "crossings"), [(None, 2), (11, 1), (9, 0)])
def test_a_card_wakes_it_for_each_threshold_and_for_nothing_else(hours, crossings):
    dlc = {"away_limit": hours} if hours else {}
    engine = newborn(graph_for(setup_for(dlc=dlc, disabled=["silence_gate"])))
    inbox, marks = listen(engine), []
    while (mark := engine.wakes_at()) < math.inf:
        engine.run_inline(engine.wake(mark))
        marks.append(mark)
    assert [at.timestamp() for at, _ in news(inbox)] == marks
    assert len(marks) == crossings
