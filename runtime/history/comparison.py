"""The life that was, beside the one that other settings would have made of the same events."""

import math
from collections import Counter
from statistics import fmean

from msgspec import Struct

from vagus.config.setup import Setup
from vagus.history.replay import Progress
from vagus.history.timeline import Curve, Timeline
from vagus.persistence.store import Store
from vagus.storage.journal import journal_files
from vagus.storage.journal_reader import covering

STRETCHES = 16


class Course(Struct, frozen=True):
    end: float
    mean: float
    low: float
    high: float
    curve: list[float]  # the means of equal stretches


class Lived(Struct, frozen=True):
    """`tones` and `gate_open` are shares of the time."""

    numbers: dict[str, Course]
    tones: dict[str, float]
    gate_open: float
    urges: int
    setbacks: int


class Comparison(Struct, frozen=True):
    recorded: Lived
    other: Lived


def compare(store: Store, other: Setup, end: float, progress: Progress = iter) -> Comparison:
    start = covering(journal_files(store), -math.inf, end)[0].start
    lives = (Timeline(start, end, setup).live(store, progress) for setup in (None, other))
    return Comparison(*map(_summed_up, lives))


def _summed_up(timeline: Timeline) -> Lived:
    tones, gates = ([label for _, label in timeline.labels[key]] for key in ("tone", "gate"))
    marks = Counter(mark.kind for mark in timeline.marks)
    return Lived(
        {
            str(name): _course(curve)
            for name, curve in timeline.curves.items()
            if name != "activity"
        },
        {tone: count / len(tones) for tone, count in Counter(tones).most_common()},
        gates.count("open") / max(1, len(gates)),
        marks["urge"],
        marks["setback"],
    )


def _course(curve: Curve) -> Course:
    values = [value for _, value in curve]
    size = math.ceil(len(values) / STRETCHES)
    means = [fmean(values[start : start + size]) for start in range(0, len(values), size)]
    return Course(values[-1], fmean(values), min(values), max(values), means)
