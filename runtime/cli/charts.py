"""Curves one line high, for a terminal."""

from collections.abc import Sequence

BLOCKS = "▁▂▃▄▅▆▇█"


def sparkline(values: Sequence[float], low: float = 0.0, high: float = 1.0) -> str:
    """A block for each value, on a fixed scale, so that a flat curve stays flat."""
    shares = ((value - low) / (high - low) if high > low else 0.0 for value in values)
    return "".join(BLOCKS[int(min(1.0, max(0.0, share)) * 7 + 0.5)] for share in shares)
