"""The two ways in which a value moves: it approaches a target, or it takes a dose.

Every move names its cause. A plain float forgets it. A `Traced` float remembers, so that running
the same rules over one tells how much of the present value each cause still accounts for.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple


class Move(NamedTuple):
    """value = value before × `kept` + `amount`."""

    before: "Move | None"
    kept: float
    amount: float
    cause: str
    at: float | None


class Traced(float):
    __slots__ = ("move",)
    move: Move

    def contributions(self) -> Iterator[tuple[str, float | None, float]]:
        """(cause, time, what is left of it) for each move, newest first. They add up to self."""
        move: Move | None = self.move
        left = 1.0
        while move:
            yield move.cause, move.at, move.amount * left
            left *= move.kept
            move = move.before


def trace(value: float, cause: str, at: float | None) -> float:
    """`value` as a float that remembers its moves from here on."""
    return _traced(value, Move(None, 0.0, float(value), cause, at))


def retrace(before: float, value: float, cause: str, at: float) -> float:
    """`value` with the moves of `before`. If the two differ, that is put down to `cause`."""
    if type(before) is not Traced:
        return trace(value, cause, at)
    return _traced(value, Move(before.move, 1.0, value - before, cause, at))


def replaced(before: float, value: float, cause: str, at: float) -> float:
    """`value`, in which nothing is left of what made `before`."""
    return trace(value, cause, at) if type(before) is Traced else value


def approach(value: float, target: float, kept: float, cause: str) -> float:
    """What is left when all but the share `kept` of the way to `target` has been gone."""
    moved = target + (value - target) * kept
    if type(value) is Traced:
        return _traced(moved, Move(value.move, kept, target * (1 - kept), cause, None))
    return moved


def dose(
    value: float,
    amount: float,
    cause: str,
    at: float | None = None,
    low: float = 0.0,
    high: float = 1.0,
) -> float:
    """`value` + `amount`, kept in range. The cause is credited with what fitted."""
    moved = value + amount
    moved = low if moved < low else high if moved > high else moved
    if type(value) is Traced:
        if not moved:  # nothing is left of any cause, rather than two that cancel out
            return trace(0.0, cause, at)
        return _traced(moved, Move(value.move, 1.0, moved - value, cause, at))
    return moved


def add_parts(
    value: float, amounts: Sequence[float], causes: Iterable[tuple[str, float]], low: float
) -> float:
    """`value` + the amounts, kept in range. Their (cause, time) share alike in what fitted."""
    total = sum(amounts)
    moved = min(max(value + total, low), 1.0)
    if type(value) is not Traced:
        return moved
    move, fitted = value.move, 1.0 if moved == value + total else (moved - value) / total
    for amount, (cause, at) in zip(amounts, causes, strict=True):
        move = Move(move, 1.0, amount * fitted, cause, at)
    return _traced(moved, move)


def relax(
    value: float, rest: float, kept: float, cause: str, lift: float, low: float = 0.0
) -> float:
    """Approaches `rest`, which workspace activity raises by `lift`, and stays in range."""
    gained = lift * (1.0 - kept)
    if type(value) is Traced:
        return dose(approach(value, rest, kept, cause), gained, "workspace activity", None, low)
    moved = rest + (value - rest) * kept + gained
    return low if moved < low else 1.0 if moved > 1.0 else moved


def clamp(value: float) -> float:
    return 0.0 if value < 0.0 else 1.0 if value > 1.0 else value


def _traced(value: float, move: Move) -> Traced:
    traced = Traced(value)
    traced.move = move
    return traced
