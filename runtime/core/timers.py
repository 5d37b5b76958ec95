"""The actors' timers. Each fires on marks: the multiples of its period since the Unix epoch."""

from collections.abc import Iterable
from heapq import heapify, heapreplace
from math import inf


class Timers:
    """One heap serves them all, with one entry for the actors that share a period."""

    __slots__ = ("_heap", "next_mark")

    def __init__(self, periods: Iterable[tuple[int, int]], now: float) -> None:
        """`periods` has (actor's bit, seconds). The first marks are those after `now`."""
        actors: dict[int, int] = {}
        for bit, period in periods:
            actors[period] = actors.get(period, 0) | bit
        self._heap = [(mark_after(now, period), period, bits) for period, bits in actors.items()]
        self._heap.append((inf, 0, 0))
        heapify(self._heap)
        self.next_mark = self._heap[0][0]

    def fire(self) -> int:
        """The actors that are due at `next_mark`, which moves on."""
        heap, mark, due = self._heap, self.next_mark, 0
        while heap[0][0] == mark:
            _, period, bits = heap[0]
            heapreplace(heap, (mark + period, period, bits))
            due |= bits
        self.next_mark = heap[0][0]
        return due


def mark_after(instant: float, period: int) -> float:
    return (instant // period + 1) * float(period)
