"""The actors' timers. Each fires on marks: the multiples of its period since the Unix epoch."""

from collections.abc import Iterable
from math import inf


class Timers:
    __slots__ = ("_actors", "next_mark")

    def __init__(self, periods: Iterable[tuple[int, int]], now: float) -> None:
        """`periods` has (actor's bit, seconds). The first marks are those after `now`."""
        self._actors: dict[int, int] = {}  # by period
        for bit, period in periods:
            self._actors[period] = self._actors.get(period, 0) | bit
        self.next_mark = min([mark_after(now, period) for period in self._actors], default=inf)

    def fire(self) -> int:
        """The actors that are due at `next_mark`, which moves on."""
        mark, due, wait = int(self.next_mark), 0, inf
        for period, actors in self._actors.items():
            left = period - mark % period
            if left == period:
                due |= actors
            if left < wait:
                wait = left
        self.next_mark += wait
        return due


def mark_after(instant: float, period: int) -> float:
    return (instant // period + 1) * float(period)
