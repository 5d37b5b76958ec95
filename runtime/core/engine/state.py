"""A being's whole state, and how it is dumped and restored."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import msgspec

from vagus.actors.rules import AnyRules, Instant
from vagus.bus.errors import ActorError
from vagus.bus.subscriptions import Bus
from vagus.core import keys
from vagus.core.actor import Actor, Faults
from vagus.core.engine.effects import Recorder
from vagus.core.graph import Graph
from vagus.core.records import Record
from vagus.core.routine import Routine, routine_at
from vagus.core.timers import Timers
from vagus.persistence.documents import FORMAT_VERSION, refuse_newer


class Dump(msgspec.Struct, omit_defaults=True):
    version: int
    now: Instant
    states: dict[str, memoryview]  # views, so that decoding copies none of them
    faults: dict[str, Faults] = {}
    seq: int = 0
    known: keys.Keys = {}
    routine: Routine | None = None


class EngineState:
    def __init__(
        self, graph: Graph, states: Mapping[str, Any], now: float, routine: Routine | None = None
    ) -> None:
        """An actor that has no state is disabled."""
        self.routine = routine = routine_at(routine, graph.setup)
        graph = graph.variant(routine.zone, routine.day_starts) if routine else graph.home
        self.graph, self.locale = graph, graph.locale
        topology = self.topology = graph.topology
        self.actors = [Actor(rules, states.get(rules.name), topology) for rules in graph.rules]
        self.states = [actor.state for actor in self.actors]
        self.now = now
        self.ticks = 0
        self.dirty = 0  # who has run since this was last cleared
        self.keys: keys.Keys = {}
        self.keys_bit = topology.everyone + 1  # stands for them in `dirty`
        self.memory_bit = self.keys_bit << 1  # and this for an entry in the memory
        self.routine_bit = self.memory_bit << 1
        self.bus = Bus(graph.topics)
        self.recorder: Recorder | None = None
        self.timers = self._timers(now)
        self._listened = 0  # whose readings have a subscriber
        self._ticking = sum(actor.bit for actor in self.actors if actor.ticks)
        self.urges_are_heard = False  # whether they count as heard with no subscriber
        self._urge_unheard = False  # whether the gate is yet to learn that one had no subscriber
        self._key: int | None = None  # that of the call under way
        self._absent: dict[str, memoryview] = {}  # the states of actors not in this graph

    @property
    def next_due(self) -> float:
        """When the next timer fires."""
        return self.timers.next_mark

    def actor(self, name: str) -> Actor:
        return self.actors[self.topology.index[name]]

    def working(self, name: str) -> Actor:
        """Raises `ActorError` if it is off."""
        actor = self.actor(name)
        if actor.off:
            why = "disabled" if actor.state is None else "switched off after repeated faults"
            raise ActorError(f"{name} is {why}")
        return actor

    def put(self, name: str, state: Any) -> None:
        actor = self.actor(name)
        actor.state = self.states[actor.index] = state
        self.dirty |= actor.bit

    def follow(self, routine: Routine | None) -> None:
        """Takes up a routine, and the graph for its zone and hours. No state changes."""
        self.routine = routine
        self.dirty |= self.routine_bit
        graph = self.graph.variant(routine.zone, routine.day_starts) if routine else self.graph.home
        self.graph, self.locale = graph, graph.locale
        for actor, rules in zip(self.actors, graph.rules, strict=True):
            actor.rules = rules

    def reconfigure(self, graph: Graph) -> None:
        """Takes up other constants, for the same actors and periods. No record is written."""
        self.graph = graph
        self.follow(self.routine)
        self.dirty |= self.topology.everyone  # as their files hold their readings

    def forget(self, speaker: str, idle: Iterable[AnyRules] = ()) -> bool:
        """Takes a speaker's bond and id out of every state. Returns whether an actor's held them.

        `idle` has the rules for the states that are kept for actors which do not run now. No record
        is written, as it would name the speaker: see `storage.forgetting`.
        """
        for rules in idle:
            if packed := self._absent.get(rules.name):
                left = rules.forget(rules.unpack(packed, self.now), speaker)
                self._absent[rules.name] = memoryview(rules.pack(left))
        self.keys = keys.without(self.keys, speaker)
        self.dirty |= self.keys_bit
        before = self.states.copy()
        for actor in self.actors:
            if actor.state is not None:
                self.put(actor.rules.name, actor.rules.forget(actor.state, speaker))
        return any(old is not new for old, new in zip(before, self.states, strict=True))

    def dump(self) -> bytes:
        """All that `restore` needs to go on from here. A card is named, not included."""
        living = [actor for actor in self.actors if actor.state is not None]
        states = self._absent | {a.rules.name: memoryview(a.rules.pack(a.state)) for a in living}
        faults = {a.rules.name: a.faults for a in living if a.faults.in_a_row}
        seq, known = self.bus.seq, self.keys
        return _encode(Dump(FORMAT_VERSION, self.now, states, faults, seq, known, self.routine))

    @classmethod
    def restore(cls, graph: Graph, data: bytes) -> Self:
        """Raises `ValueError` if the bytes are damaged, and `StoreError` for a newer format."""
        dump = _decode(data)
        refuse_newer(dump.version, "the being's state")
        now, packed = dump.now, dump.states
        states = {
            rules.name: rules.unpack(own, now)
            if (own := packed.pop(rules.name, None)) is not None
            else rules.start(now)
            for rules in graph.home.enabled
        }
        engine = cls(graph, states, now, dump.routine)
        engine.bus.seq, engine.keys, engine._absent = dump.seq, dump.known, packed
        for name in dump.faults.keys() & states.keys():
            engine.actor(name).resume(dump.faults[name])
        return engine

    def copy(self) -> Self:
        """States never change, so another thread may use the copy while this one goes on."""
        states = {actor.rules.name: actor.state for actor in self.actors if not actor.off}
        return type(self)(self.graph, states, self.now, self.routine)

    def detached_views(self) -> Mapping[str, Any]:
        """The present views by name, for another thread. One that fails raises, and is no fault."""
        states, now, actors, every = self.states.copy(), self.now, self.actors, self.graph.rules
        index_of = self.topology.index

        class Views(dict[str, Any]):
            def __missing__(self, name: str) -> Any:
                rules, state = every[index_of[name]], states[index_of[name]]
                if state is None:
                    return rules.neutral
                seen = [self[every[index].name] for index in actors[index_of[name]].sees]
                return self.setdefault(name, rules.view(state, now, seen))

        return Views()

    def _timers(self, now: float) -> Timers:
        return Timers([(actor.bit, actor.period) for actor in self.actors if actor.period], now)

    def _record(self, *records: Record) -> None:
        if self.recorder:
            self.recorder.write(*records)


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Dump).decode
