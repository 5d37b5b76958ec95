"""A call that is made of other calls takes effect whole or not at all."""

from contextlib import suppress

import pytest

from tests.runtime.core.test_engine import graph_for, newborn, setup_for
from tests.runtime.core.test_own_senses import Queue
from vagus import ActorError, InputError, Outcome, Signal, StoreError, Travel
from vagus.bus.messages import HumanMessage
from vagus.bus.requests import ChangeItems, Execute
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import Setup
from vagus.core.wave import Wave
from vagus.persistence.commit import Commit


class Journal:
    def __init__(self):
        self.writes = []

    def write(self, *records):
        self.writes.append([type(record).__name__ for record in records])


@pytest.fixture
def engine():
    engine = newborn(graph_for(Setup(setup_for("companion").given, senses=(Queue,))))
    engine.join(inbox := Inbox(engine.bus.match(["*"]), 1_000))
    engine.inbox, engine.recorder, engine.dirty = inbox, Journal(), 0
    return engine


def many(engine):
    yield from engine.once(1, engine.emit([HumanMessage("praise", "ann")], [Travel("Asia/Tokyo")]))
    yield from engine.ask(ChangeItems(add="the roof"))
    yield from engine.ask(Execute("ember", "/pet"))
    return (yield from engine.prompt_line())


def refused(engine):
    yield from many(engine)
    yield from engine.ask(ChangeItems(resolve="no such thing"))


def test_all_is_committed_and_journalled_at_once_and_publishes_as_the_calls_alone_would(engine):
    apart = type(engine).restore(engine.graph, engine.dump())
    apart.join(inbox := Inbox(apart.bus.match(["*"]), 1_000))
    commits = []
    line = engine.run_inline(engine.transaction(many(engine)), commits.append)
    assert (line, engine.dump()) == (apart.run_inline(many(apart)), apart.dump())
    assert engine.inbox.drain() == inbox.drain() != []
    ((commit,), (records,)) = commits, engine.recorder.writes
    assert (len(commit.items), bool(commit.documents)) == (1, True)
    assert records[:4] == ["HumanMessage", "Travel", "Asked", "Asked"]


def test_a_refusal_undoes_all_before_it(engine):
    before, commits = engine.dump(), []
    with pytest.raises(InputError, match="no open item"):
        engine.run_inline(engine.once(2, refused(engine)), commits.append)
    assert (engine.dump(), engine.inbox.drain(), engine.recorder.writes, commits) == (
        before,
        [],
        [],
        [],
    )
    assert str(engine.locale.zone) == "Europe/Berlin"


def test_a_commit_that_fails_undoes_all(engine):
    before, call = engine.dump(), engine.once(2, many(engine))
    while isinstance(effect := next(call), Wave):
        engine.run_wave(effect)
    assert isinstance(effect, Commit)
    with pytest.raises(StoreError):
        call.throw(StoreError("full"))
    assert (engine.dump(), engine.inbox.drain(), engine.recorder.writes) == (before, [], [])


def test_an_inner_one_that_is_refused_leaves_the_outer_one_whole(engine):
    def outer():
        yield from engine.emit([Outcome(good=False)])
        with suppress(InputError):
            yield from engine.transaction(refused(engine))

    engine.run_inline(engine.transaction(outer()))
    assert (engine.recorder.writes, engine.keys) == ([["Outcome"]], {})
    assert engine.readings()["affect_core"].valence < 0


def test_what_the_others_did_stands_after_one_actors_fault_and_is_not_done_twice(engine):
    def call():
        return engine.once(3, engine.emit([Outcome(good=False)], [Signal("ticket", {})]))

    with pytest.raises(ActorError, match="queue failed"):
        engine.run_inline(call())
    assert engine.run_inline(call()) is None
    assert engine.recorder.writes == [["Outcome", "Signal"]]
    assert "runtime/fault" in {message.topic for message in engine.inbox.drain()}


def test_what_time_alone_changed_is_dirty_but_not_urgent(engine):
    engine.recorder = None
    engine.run_inline(engine.live_until(engine.now + 600))
    assert engine.dirty & engine.actor("affect_core").bit
    assert not engine.urgent
    engine.run_inline(engine.emit([Outcome(False)]))
    engine.run_inline(engine.live_until(engine.now + 600))
    assert engine.urgent & engine.actor("affect_core").bit
    assert not engine.urgent & engine.actor("workspace_pulse").bit


@pytest.mark.parametrize(
    ("name", "is_news"),
    [
        ("silence_gate", lambda message: message.topic == "urge"),
        ("dlc", lambda message: message.topic == "dlc/change" and message.narrative_ids),
    ],
)
def test_a_mark_that_brought_news_is_urgent_as_a_crash_would_repeat_it(engine, name, is_news):
    engine.recorder, bit = None, engine.actor(name).bit
    for _ in range(5_000):
        engine.dirty = 0
        engine.run_inline(engine.advance(engine.next_due))
        if any(map(is_news, engine.inbox.drain())):
            break
    assert engine.urgent & bit
