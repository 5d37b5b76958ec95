"""The engine run inline, with its state taken out and put back, against the actors' tasks."""

from datetime import UTC, datetime
from functools import partial

import msgspec
import pytest
import trio
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.promises.lives import differences, plain
from vagus import (
    ActorError,
    Outcome,
    StoreError,
    ToolResult,
    TurnEnd,
    Usage,
    UserMessage,
)
from vagus.actors.dlc.library import BUNDLED, load_cards
from vagus.actors.locale import DAY, HOUR
from vagus.actors.senses.silence_gate import SilenceGate
from vagus.bus.messages import Files
from vagus.bus.requests import ChangeItems, Execute, ShowFace
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import Setup
from vagus.core.engine import Engine
from vagus.core.graph import EVENT_TOPICS, Graph
from vagus.core.intake import Intake
from vagus.core.wave import Wave
from vagus.persistence.commit import Commit
from vagus.simulation.subject import open_subject
from vagus.simulation.workload import START

EMBER = load_cards([BUNDLED / "ember"])[0]["ember"][1]


def setup_for(profile=None, **more):
    given = {"timezone": "Europe/Berlin", "dlc": {"cards_dir": "bundled", "seed": 7}} | more
    return Setup(given | ({"profile": profile} if profile else {}))


def graph_for(setup, cards=(EMBER,)):
    graph = Graph(setup.with_default_card(cards))
    graph.rules[-1].offer(cards)
    return graph


def newborn(graph):
    engine = Engine(graph, {rules.name: rules.start(START) for rules in graph.enabled}, START)
    engine.run_inline(engine.start(Files()))
    engine.run_inline(engine.cross(START))
    return engine


def call_for(action, graph, now):
    if action == "prompt":
        return Engine.prompt_line
    if isinstance(action, int):
        return partial(Engine.see, files=Files((now - 1,) * action, action), quiet=False)
    if isinstance(action, ChangeItems | Execute | ShowFace):
        return partial(Engine.ask, request=action)
    return partial(Engine.emit, messages=Intake(graph, None).messages(action))


def listen(engine):
    engine.join(inbox := Inbox(frozenset(EVENT_TOPICS), 100_000))
    return inbox


def whole(engine):
    states = {actor.rules.name: plain(actor.state) for actor in engine.actors}
    if pulse := engine.actor("workspace_pulse").state:
        states["workspace_pulse"]["samples"] = plain(pulse.samples.tidy())
    states["dlc"] = {key: plain(one.state) for key, one in engine.states[-1].instances.items()}
    return {"now": engine.now, "seq": engine.bus.seq, "states": states}


actions = st.sampled_from(
    [
        *(UserMessage(text) for text in ("thanks, that works", "you broke it again", "and now?")),
        *(ToolResult(ok) for ok in (True, False, False)),
        Usage(900_000),
        TurnEnd(400_000),
        Outcome(False),
        ChangeItems(add="the flaky test"),
        Execute("ember", "/pet"),
        Execute("ember", "/market"),
        ShowFace(),
        "prompt",
        0,
        25,
    ]
)
pauses = st.sampled_from([0, 0.25, 20, 60, 85, 300, HOUR, 9 * HOUR, 3 * DAY, -HOUR, -5 * DAY])
moments = st.tuples(pauses, actions, st.booleans(), st.booleans())


@pytest.mark.parametrize("profile", [None, "coder", "companion"])
@settings(max_examples=40)
@given(st.lists(moments, min_size=5, max_size=25))
@example([(0, UserMessage("thanks"), True, True), (9 * HOUR, "prompt", True, True)])
def test_a_life_run_inline_and_dumped_anywhere_ends_as_it_does_through_the_actors(profile, life):
    setup = setup_for(profile)

    async def through_the_actors():
        results = []
        async with open_subject(setup) as subject:
            driver = subject.driver
            inbox = listen(driver.engine)
            for pause, action, awake, _ in life:
                if awake and 0 < pause < DAY:
                    await driver.live_until(subject.now + pause)
                subject.now += pause
                await driver.keep_up()
                results.append(await driver.run(call_for(action, driver.engine.graph, subject.now)))
            return plain(results), plain(inbox.drain()), whole(driver.engine)

    graph = graph_for(setup)
    engine, now, results, published = newborn(graph), START, [], []
    inbox = listen(engine)
    for pause, action, awake, dumped in life:
        if dumped:
            published += inbox.drain()
            inbox = listen(engine := Engine.restore(graph, engine.dump()))
        if awake and 0 < pause < DAY:
            engine.run_inline(engine.live_until(now + pause))
        now, before = now + pause, engine.now
        engine.run_inline(engine.advance(now))
        if engine.now < before:  # a driver looks at its workspace again, which is empty
            engine.run_inline(engine.see(Files()))
        results.append(engine.run_inline(call_for(action, graph, now)(engine)))
    inline = plain(results), plain([*published, *inbox.drain()]), whole(engine)

    assert not differences(list(inline), list(trio.run(through_the_actors)))


def test_a_call_whose_commit_fails_is_undone_and_publishes_nothing():
    engine = newborn(graph_for(setup_for()))
    inbox, before = listen(engine), engine.dump()
    call = engine.ask(Execute("ember", "/pet"))
    while isinstance(effect := next(call), Wave):
        engine.run_wave(effect)
    assert isinstance(effect, Commit)
    with pytest.raises(StoreError):
        call.throw(StoreError("full"))
    assert (engine.dump(), inbox.drain()) == (before, [])


def test_a_dump_names_its_card_and_keeps_the_state_of_what_is_not_run():
    graph = graph_for(setup_for())
    engine = newborn(graph)
    engine.run_inline(engine.ask(Execute("ember", "/pet")))
    engine.run_inline(engine.ask(ChangeItems(add="the flaky test")))
    assert EMBER.description.encode() not in engine.dump()

    fewer = graph_for(setup_for(disabled=["unresolved_weight"]), cards=())
    between = Engine.restore(fewer, engine.dump())
    assert between.states[-1].instances == {}
    assert whole(Engine.restore(graph, between.dump())) == whole(engine)


def test_an_actor_that_was_switched_off_stays_off_in_a_dump():
    graph = graph_for(setup_for())
    engine = newborn(graph)
    for _ in range(5):
        engine.actor("face").fail(engine.look(), ValueError("broken"))
    with pytest.raises(ActorError, match="switched off"):
        Engine.restore(graph, engine.dump()).working("face")


def test_a_dump_of_a_newer_format_or_a_cut_one_is_refused():
    graph = graph_for(setup_for())
    dump = newborn(graph).dump()
    with pytest.raises(StoreError, match="upgrade"):
        Engine.restore(
            graph, msgspec.msgpack.encode(msgspec.msgpack.decode(dump) | {"version": 99})
        )
    with pytest.raises(ValueError, match="truncated"):
        Engine.restore(graph, dump[:-20])


def test_the_next_timer_is_told():
    engine = newborn(graph_for(setup_for()))
    assert datetime.fromtimestamp(engine.next_due, UTC).strftime("%M:%S") == "02:00"


def test_beings_that_share_a_graph_do_not_make_each_other_search_for_a_polite_time(monkeypatch):
    def searches_of(count):
        graph = graph_for(setup_for())
        crowd = [newborn(graph) for _ in range(count)]
        for engine in crowd:
            engine.join(Inbox(engine.bus.match(["*"]), 1))
        searches.clear()
        for _ in range(100):
            for engine in crowd:
                engine.run_inline(engine.advance(engine.next_due))
        return len(searches)

    searches, search = [], SilenceGate._first_polite
    monkeypatch.setattr(SilenceGate, "_first_polite", lambda *a: searches.append(1) or search(*a))
    assert searches_of(3) == 3 * searches_of(1) > 0
