"""The wiring as numbers. An actor's place in it is its index, and a set of actors is a bit mask."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from vagus.actors.wiring import WIRING, Wire

T = TypeVar("T")


class Memo(dict[int, T]):
    """A function of a mask, as a table that fills itself."""

    def __init__(self, function: Callable[[int], T]) -> None:
        self._function = function

    def __missing__(self, mask: int) -> T:
        return self.setdefault(mask, self._function(mask))


def _members(mask: int) -> tuple[int, ...]:
    return tuple(index for index in range(mask.bit_length()) if mask >> index & 1)


class Routes:
    def __init__(self, wiring: Sequence[Wire]) -> None:
        self.everyone = (1 << len(wiring)) - 1
        self.members = Memo(_members)
        self.first_tier = Memo(self._first_tier)
        self.index = {wire.actor.name: index for index, wire in enumerate(wiring)}
        self.sees = [tuple(self.index[actor.name] for actor in wire.sees) for wire in wiring]
        self.hearers: dict[type, tuple[int, ...]] = {}
        # Whose readings may change with an actor's state: its own, and of all who see it.
        self.reach = [1 << index for index in range(len(wiring))]
        depths: list[int] = []
        for index, wire in enumerate(wiring):
            for kind in wire.hears:
                self.hearers[kind] = (*self.hearers.get(kind, ()), index)
            senders = [i for i, other in enumerate(wiring) if set(other.sends) & set(wire.hears)]
            upstream = [*senders, *self.sees[index]]
            if any(other >= index for other in upstream):
                raise ValueError(f"{wire.actor.name} is wired above an actor that it depends on")
            depths.append(1 + max((depths[other] for other in upstream), default=-1))
        for index in reversed(range(len(wiring))):
            for seen in self.sees[index]:
                self.reach[seen] |= self.reach[index]
        # The actors of a tier need nothing from each other, so they may run in any order.
        self.tiers = [
            sum(1 << index for index, depth in enumerate(depths) if depth == tier)
            for tier in range(max(depths) + 1)
        ]

    def _first_tier(self, actors: int) -> tuple[tuple[int, ...], int]:
        """Those of `actors` who go first, and everyone in the tiers after theirs."""
        first = next(number for number, tier in enumerate(self.tiers) if tier & actors)
        return _members(self.tiers[first] & actors), sum(self.tiers[first + 1 :])


ROUTES = Routes(WIRING)
