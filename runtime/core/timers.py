"""The actors' timers. Each fires on marks: the multiples of its period since the Unix epoch."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from math import inf, lcm

Periods = tuple[tuple[int, int], ...]  # (actor's bit, seconds)


class Timers:
    __slots__ = ("_at_phase", "_cycle", "next_mark")

    def __init__(self, periods: Iterable[tuple[int, int]], now: float) -> None:
        """`periods` has (actor's bit, seconds). The first marks are those after `now`."""
        seconds, self._cycle, self._at_phase = _schedule(tuple(periods))
        self.next_mark = min([mark_after(now, period) for period in seconds], default=inf)

    def fire(self) -> int:
        """The actors that are due at `next_mark`, which moves on."""
        due, wait = self._at_phase(int(self.next_mark) % self._cycle)
        self.next_mark += wait
        return due


@lru_cache(64)
def _schedule(periods: Periods) -> tuple[set[int], int, Callable[[int], tuple[int, float]]]:
    """The different periods, the cycle after which their marks repeat, and a table of those."""
    seconds = {period for _, period in periods}

    @lru_cache(1_024)
    def at_phase(phase: int) -> tuple[int, float]:
        """Who is due this far into the cycle, and the time until the next mark."""
        due = sum(bit for bit, period in periods if not phase % period)
        return due, float(min(period - phase % period for period in seconds))

    return seconds, lcm(*seconds), at_phase


def mark_after(instant: float, period: int) -> float:
    return (instant // period + 1) * float(period)
