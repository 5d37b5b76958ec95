"""The wiring as numbers. An actor's place in it is its index, and a set of actors is a bit mask."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from vagus.actors.wiring import WIRING, Wire

T = TypeVar("T")


class Memo(dict[int, T]):
    """A function of a mask, as a table that fills itself."""

    def __init__(self, function: Callable[[int], T]) -> None:
        self._function = function

    def __missing__(self, mask: int) -> T:
        return self.setdefault(mask, self._function(mask))


# From a set of actors to those of them who go first, and everyone in the tiers after theirs.
Order = Memo[tuple[tuple[int, ...], int]]


class Routes:
    """The actors of a tier need nothing from each other, so they may run in any order."""

    def __init__(self, wiring: Sequence[Wire]) -> None:
        self.everyone = (1 << len(wiring)) - 1
        self.members = Memo(_members)
        self.index = {wire.actor.name: index for index, wire in enumerate(wiring)}
        self.sees = [tuple(self.index[actor.name] for actor in wire.sees) for wire in wiring]
        self.hearers: dict[type, tuple[int, ...]] = {}
        upstream: list[list[int]] = []
        for index, wire in enumerate(wiring):
            for kind in wire.hears:
                self.hearers[kind] = (*self.hearers.get(kind, ()), index)
            senders = [i for i, other in enumerate(wiring) if set(other.sends) & set(wire.hears)]
            upstream.append([*senders, *self.sees[index]])
            if any(other >= index for other in upstream[index]):
                raise ValueError(f"{wire.actor.name} is wired above an actor that it depends on")
        # Whose readings may change with an actor's state: its own, and of all who see it.
        self.reach = [1 << index for index in range(len(wiring))]
        for index in reversed(range(len(wiring))):
            for seen in self.sees[index]:
                self.reach[seen] |= self.reach[index]
        awaited = {other for others in upstream for other in others}
        self.tiers = _tiers(upstream, awaited)
        self.mark_tiers = _tiers(upstream, {i for i in awaited if not wiring[i].steady})
        self.event_order: Order = Memo(partial(_first_of, self.tiers))
        self.mark_order: Order = Memo(partial(_first_of, self.mark_tiers))


def _members(mask: int) -> tuple[int, ...]:
    return tuple(index for index in range(mask.bit_length()) if mask >> index & 1)


def _tiers(upstream: list[list[int]], awaited: set[int]) -> list[int]:
    """Each tier costs a turn of the event loop, so those that nobody awaits all go last."""
    depths: list[int] = []
    for others in upstream:
        depths.append(max((depths[other] + (other in awaited) for other in others), default=0))
    tiers = [0] * (max(depths) + 1)
    for index, depth in enumerate(depths):
        tiers[depth if index in awaited else -1] |= 1 << index
    return tiers


def _first_of(tiers: list[int], actors: int) -> tuple[tuple[int, ...], int]:
    first = next(number for number, tier in enumerate(tiers) if tier & actors)
    return _members(tiers[first] & actors), sum(tiers[first + 1 :])


ROUTES = Routes(WIRING)
