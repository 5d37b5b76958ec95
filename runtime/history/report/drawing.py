"""Turns times and values into SVG paths, in a box that is 1000 wide and 100 high."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

from vagus.actors.curves import clamp
from vagus.actors.locale import DAY, HOUR, MINUTE, Locale
from vagus.history.causes import day_of

WIDTH, HEIGHT = 1000, 100
COLUMNS = 500  # The details on hover have this many steps across the page.
TICK_STEPS = (
    *(MINUTE * n for n in (1, 2, 5, 10, 15, 30)),
    *(HOUR * n for n in (1, 2, 3, 6, 12)),
    *(DAY * n for n in (1, 2, 3, 7, 14, 30, 60, 90, 180, 365)),
)
T = TypeVar("T")


class Scale(NamedTuple):
    """The range of values that one row shows."""

    low: float
    high: float

    def y(self, value: float) -> float:
        """The height at which `value` is drawn, counted from the top."""
        return round(HEIGHT * (self.high - value) / (self.high - self.low), 1)

    def labels(self) -> tuple[tuple[float, str], ...]:
        """The height and the text of each end, and of a zero that has room between them."""
        has_room = HEIGHT / 3 <= self.y(0) <= HEIGHT * 2 / 3
        values = self.high, *[0.0] * has_room, self.low
        return tuple((self.y(value), f"{value:z.4g}") for value in values)


class Tick(NamedTuple):
    """A label on the time axis."""

    x: float
    label: str
    is_date: bool


class Axis(NamedTuple):
    """The span of time that the page shows. Its drawing methods return SVG path data."""

    start: float
    end: float
    locale: Locale

    def x(self, at: float) -> float:
        """The place of a time, kept inside the box."""
        return round(WIDTH * clamp((at - self.start) / (self.end - self.start)), 1)

    def column(self, at: float) -> int:
        """The hover column that is nearest to a time."""
        return min(COLUMNS, max(0, round(COLUMNS * (at - self.start) / (self.end - self.start))))

    @property
    def columns(self) -> list[float]:
        """The time of each hover column."""
        return [self.start + (self.end - self.start) * n / COLUMNS for n in range(COLUMNS + 1)]

    def by_column(self, samples: Sequence[tuple[float, T]]) -> list[T]:
        """For each hover column, the value of the first sample that is not before it."""
        times = [at for at, _ in samples]
        return [samples[min(len(times) - 1, bisect_left(times, at))][1] for at in self.columns]

    def line(self, curve: Iterable[tuple[float, float]], scale: Scale) -> str:
        """Draws a curve. Each unit of width keeps its extremes, so that no peak is lost."""
        start, unit = self.start, (self.end - self.start) / WIDTH
        kept: list[tuple[float, float]] = []
        for _, group in groupby(curve, lambda point: (point[0] - start) // unit):
            by_value = sorted(group, key=itemgetter(1))
            kept += sorted({by_value[0], by_value[-1]})
        return "L".join(f"{self.x(at):g} {scale.y(value):g}" for at, value in kept)

    def bands(self, spans: Iterable[tuple[float, float]]) -> str:
        """Draws a box of full height for each span of time."""
        edges = dict.fromkeys((self.x(start), self.x(end)) for start, end in spans)
        return "".join(f"M{a:g} 0H{b:g}V{HEIGHT}H{a:g}Z" for a, b in edges if b > a)

    def runs(self, labels: Iterable[tuple[float, str]]) -> dict[str, str]:
        """The bands in which each label held."""
        starts = [next(group) for _, group in groupby(labels, lambda sample: sample[1])]
        spans: dict[str, list[tuple[float, float]]] = {}
        for (start, label), (end, _) in zip(starts, [*starts[1:], (self.end, "")], strict=False):
            spans.setdefault(label, []).append((start, end))
        return {label: self.bands(held) for label, held in spans.items()}

    def strokes(self, times: Iterable[float]) -> str:
        """Draws a vertical line at each time."""
        return "".join(f"M{x:g} 0V{HEIGHT}" for x in dict.fromkeys(map(self.x, times)))

    def nights(self, first_hour: float, last_hour: float) -> str:
        """Draws a band between these local hours of each day."""
        dusk, length = timedelta(hours=first_hour), timedelta(hours=(last_hour - first_hour) % 24)
        starts = (midnight + dusk for midnight in self._local_times(DAY, self.start - DAY))
        return self.bands((start.timestamp(), (start + length).timestamp()) for start in starts)

    def ticks(self, most: int) -> list[Tick]:
        """The labels of the axis, at round local times."""
        span, ticks = self.end - self.start, []
        step = next((s for s in TICK_STEPS if span / s <= most), span / most // DAY * DAY)
        for at in self._local_times(step, self.start):
            is_date = at.time() == time()
            day = f"{at:%Y-%m}" if span > 365 * DAY else day_of(at, self.locale.language)
            if at.timestamp() >= self.start:
                ticks.append(
                    Tick(self.x(at.timestamp()), day if is_date else f"{at:%H:%M}", is_date)
                )
        return ticks

    def _local_times(self, step: float, since: float) -> Iterator[datetime]:
        """From the midnight before `since`, by the wall clock."""
        at = datetime.combine(self.locale.local(since).date(), time(), self.locale.zone)
        while at.timestamp() <= self.end:
            yield at
            at += timedelta(seconds=step)
