"""Rounding for readings, half up. `round(x, n)` goes by way of text, and takes thrice as long."""

from math import floor


def tenths(value: float) -> float:
    return floor(value * 10.0 + 0.5) / 10.0


def hundredths(value: float) -> float:
    return floor(value * 100.0 + 0.5) / 100.0


def thousandths(value: float) -> float:
    return floor(value * 1000.0 + 0.5) / 1000.0
