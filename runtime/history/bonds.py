"""Bonds through a replay: what moved one speaker's bond, and the curves of many."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from math import inf
from operator import itemgetter

from msgspec.structs import replace

from vagus.actors.bond import table
from vagus.actors.bond.actor import BondReading, Bonds, BondState, moves_bond
from vagus.actors.bond.growth import Bond, Growth, Mover
from vagus.actors.curves import Traced, approach, retrace, trace
from vagus.actors.senses.affect_core import FELT
from vagus.bus.errors import InputError
from vagus.bus.events import Acquaint, Deed
from vagus.core.engine import Engine
from vagus.core.records import Record
from vagus.history.causes import Part
from vagus.history.tracing import Tracer


def bonds_of(engine: Engine) -> tuple[Bonds, BondState] | None:
    """The bond actor's rules and state, if it is on."""
    if Bonds.name not in engine.topology.index or (actor := engine.actor(Bonds.name)).state is None:
        return None
    assert isinstance(actor.rules, Bonds)
    return actor.rules, actor.state


def speaker_named(present: Engine, name: str, speaker: str | None) -> str:
    """With no `speaker`, the latest. Raises `InputError` if there is no bond with them."""
    if (bonds := bonds_of(present)) is None:
        raise InputError(f"there is no {name} to explain, as bonds are off (bond.enabled)")
    found = bonds[1].speaker if speaker is None else speaker
    if table.find(bonds[1].bonds, found) is not None:
        return found
    if speaker is not None:
        raise InputError(f"there is no bond with {speaker!r:.60}")
    if any(table.bonds_in(bonds[1].bonds.values())):
        raise InputError(f"the latest speaker was forgotten; name another, as {name}:ID")
    raise InputError("there is no bond yet, as nobody has spoken")


class BondTracer(Tracer):
    """A packed row cannot remember its moves, so the formulas run once more on a float that can."""

    looks_back = inf  # a bond outlasts any journal

    def __init__(self, name: str, speaker: str) -> None:
        super().__init__(only={Bonds.name})
        self._name, self._speaker, self._value = name, speaker, 0.0

    def on_keyframe(self, recorded: Engine, follows: bool) -> None:
        if bond := self._stored(recorded):
            cause = "earlier" if self.began is None else "unrecorded"
            self._value = retrace(self._value, getattr(bond, self._name), cause, bond.last_seen)

    def on_record(self, at: float, record: Record) -> None:
        if not moves_bond(record) or (record.speaker or "") != self._speaker:
            return
        if bonds := bonds_of(self.engine):
            now, growth = self.engine.now, bonds[0].growth
            if (bond := self._stored(self.engine)) is None:
                bond, self._value = growth.first(now), trace(0.0, "start", now)
                self.from_birth = True
            if self._name == "affection":
                traced = replace(bond, affection=self._value)
                self._value = growth.after(traced, record, now).affection
            else:
                self._value = self._familiarity_after(growth, bond, record)

    def _familiarity_after(self, growth: Growth, bond: Bond, event: Mover) -> float:
        now, cause = self.engine.now, "company"
        row = table.put({}, self._speaker, growth.after(bond, event, now))  # which rounds it
        ((_, after),) = table.bonds_in(row.values())
        if isinstance(event, Acquaint):
            return trace(after.familiarity, "acquainted", now)
        if isinstance(event, Deed):
            cause = FELT + event.cause if event.cause else "deed"
        return retrace(self._faded(growth, bond), after.familiarity, cause, now)

    def parts(self) -> tuple[float, list[Part]]:
        if not ((bonds := bonds_of(self.engine)) and (bond := self._stored(self.engine))):
            return 0.0, []
        value = self._faded(bonds[0].growth, bond)
        assert isinstance(value, Traced), "every move of a bond goes through `curves`"
        return float(value), [Part(*move) for move in value.contributions()]

    def _faded(self, growth: Growth, bond: Bond) -> float:
        if self._name == "affection":
            return growth.faded(replace(bond, affection=self._value), self.engine.now).affection
        kept = growth.faded(replace(bond, familiarity=1.0), self.engine.now).familiarity
        return approach(self._value, 0.0, kept, "time")

    def _stored(self, engine: Engine) -> Bond | None:
        return table.find(bonds[1].bonds, self._speaker) if (bonds := bonds_of(engine)) else None


class BondHistory:
    """Each bond as it was first seen and after each message, from which any time follows."""

    def __init__(self) -> None:
        self._first: table.Table | None = None
        self._steps = defaultdict[str, list[Bond]](list)

    def begin(self, engine: Engine) -> None:
        if self._first is None and (bonds := bonds_of(engine)):
            self._first = bonds[1].bonds

    def note(self, engine: Engine, speaker: str) -> None:
        if (bonds := bonds_of(engine)) and (bond := table.find(bonds[1].bonds, speaker)):
            self._steps[speaker].append(bond)

    def affection(self, rules: Bonds, speaker: str, times: Sequence[float]) -> list[float]:
        first = table.find(self._first or {}, speaker)
        steps = [*filter(None, [first]), *self._steps[speaker]]
        seen = [bond.last_seen for bond in steps]
        places = ((at, bisect_right(seen, at)) for at in times)
        return [rules.growth.faded(steps[n - 1], at).affection if n else 0.0 for at, n in places]


def most_familiar(rules: Bonds, state: BondState, now: float, count: int) -> list[BondReading]:
    ranks = ((speaker, bond.rank) for speaker, bond in table.bonds_in(state.bonds.values()))
    chosen = nlargest(count, ranks, key=itemgetter(1))
    return [rules.reading(rules.view_of(state, speaker, now)) for speaker, _ in chosen]
