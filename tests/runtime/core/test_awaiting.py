"""Where an actor is not `awaited_on_marks`, no result may depend on when it runs."""

import pytest
import trio
from msgspec import Struct

from tests.runtime.core.test_engine import graph_for, newborn, setup_for
from vagus.actors.rules import Reading, Rules
from vagus.actors.wiring import BUILT_IN
from vagus.bus.messages import Files
from vagus.bus.requests import Request
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import Setup
from vagus.core.graph import Topology
from vagus.core.wave import Wave
from vagus.simulation.workload import steps


class Settled(Reading, frozen=True):
    messages: int


class Nothing(Struct, frozen=True):
    pass


class Settles(Rules):
    """It uses a part of a view that a mark changes, and that no built-in actor uses."""

    name = "settles"
    state_type = Nothing
    sees = ("need_tension",)

    def view(self, state, now, seen):
        return (seen[0].settle,)

    def reading(self, view):
        return Settled(view[0].messages if view[0] else 0)


def mark_by_mark(engine, until):
    while engine.next_due <= until:
        yield from engine.advance(engine.next_due)
    yield from engine.advance(until)


def life(setup, tiers=None):
    """What two days publish and end in. With `tiers`, each runs backwards on every mark."""
    engine = newborn(graph_for(setup))
    engine.join(inbox := Inbox(engine.bus.match(["*"]), 100_000))
    order = [actor for tier in tiers or () for actor in engine.actors[::-1] if actor.bit & tier]
    for at, messages in trio.run(steps, setup, "ember", 2):
        for wave in mark_by_mark(engine, at):
            assert isinstance(wave, Wave)
            if not (tiers and wave.due):
                engine.run_wave(wave)
                continue
            for actor in order:
                if wave.called & actor.bit:
                    actor.run(wave)
        match messages:
            case [Files() as files]:
                engine.run_inline(engine.see(files))
            case [Request() as request]:
                engine.run_inline(engine.ask(request))
            case [_, *_]:
                engine.run_inline(engine.emit(messages))
    return inbox.drain(), engine.dump()


def with_settles():
    return Setup(setup_for().given, senses=(Settles,))


@pytest.mark.parametrize("profile", [None, "dsh", "companion"])
def test_a_mark_comes_out_the_same_with_each_actor_before_those_that_it_does_not_await(profile):
    setup = setup_for(profile)
    assert life(setup, graph_for(setup).topology.mark_tiers) == life(setup)


def test_a_hosts_sense_waits_for_all_that_it_sees():
    setup = with_settles()
    assert life(setup, graph_for(setup).topology.mark_tiers) == life(setup)


def test_an_actor_that_is_wrongly_not_awaited_changes_the_life():
    pulse, *others = BUILT_IN
    wrong = Topology((pulse._replace(awaited_on_marks=False), *others))
    assert life(setup_for(), wrong.mark_tiers) != life(setup_for())

    setup = with_settles()
    routes = graph_for(setup).topology.routes
    wrong = Topology(
        [route._replace(awaited_on_marks=route.rules is pulse.rules) for route in routes]
    )
    assert life(setup, wrong.mark_tiers) != life(setup)
