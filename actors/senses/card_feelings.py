"""How the feelings that cards cause wear off, so that no run of commands can set the mood."""

from typing import Annotated

from msgspec import Meta, Struct

from vagus.actors.locale import HOUR, MINUTE
from vagus.actors.rules import Instant

HOURLY_BOUND = 0.4  # on all that cards move valence by, up and down, in any hour; arousal likewise
SLOT = 10 * MINUTE  # the moves of one slot are kept as one, at the time of the last

Moved = Annotated[float, Meta(ge=0)]


class MoodMove(Struct, frozen=True, array_like=True, gc=False):
    """How far cards moved each axis, either way."""

    at: Instant
    valence: Moved
    arousal: Moved


def worn_off(
    past: tuple[MoodMove, ...], valence: float, arousal: float, now: float
) -> tuple[float, float, tuple[MoodMove, ...]]:
    """What is left of a move on each axis after those of the last hour, and those with this one."""
    moves = [move for move in past if move.at >= now - HOUR]
    valence = _left_of(valence, sum(move.valence for move in moves))
    arousal = _left_of(arousal, sum(move.arousal for move in moves))
    last = moves.pop() if moves and moves[-1].at // SLOT == now // SLOT else MoodMove(now, 0, 0)
    moves.append(MoodMove(now, last.valence + abs(valence), last.arousal + abs(arousal)))
    return valence, arousal, tuple(moves)


def _left_of(amount: float, spent: float) -> float:
    return min(max(amount, -HOURLY_BOUND), HOURLY_BOUND) * max(0.0, 1 - spent / HOURLY_BOUND)
