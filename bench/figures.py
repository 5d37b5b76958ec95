"""Takes turns between the things to be compared, and prints what was found."""

import gc
from statistics import median, quantiles
from typing import NamedTuple


class Spread(NamedTuple):
    median: float
    least: float
    most: float

    @classmethod
    def of(cls, values):
        return cls(median(values), min(values), max(values))


def interleaved(runs, rounds):
    """From each name to its results. A first round warms up, and each round starts elsewhere."""
    names, results = list(runs), {name: [] for name in runs}
    for number in range(rounds + 1):
        start = number % len(names)
        for name in names[start:] + names[:start]:
            gc.collect()
            results[name].append(runs[name]())
    return {name: found[1:] for name, found in results.items()}


def percentiles(seconds):
    """p50 and p99, in microseconds."""
    cuts = quantiles(seconds, n=100)
    return f"{cuts[49] * 1e6:,.0f}", f"{cuts[98] * 1e6:,.0f}"


def print_table(heads, rows):
    """As Markdown, ready for the page on performance."""
    rows = [[str(cell) for cell in row] for row in (heads, *rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        print("| " + " | ".join(c.ljust(w) for c, w in zip(row, widths, strict=True)) + " |")
    print(flush=True)


def goal(what, ratio, least=None, most=None):
    """A row for a table of ratios."""
    holds = ratio >= least if most is None else ratio <= most
    wanted = f"≥ {least:g}" if most is None else f"≤ {most:g}"
    return what, f"{ratio:.2f}", wanted, "yes" if holds else "NO"


GOAL_HEADS = ("Ratio", "Measured", "Goal", "Holds")
