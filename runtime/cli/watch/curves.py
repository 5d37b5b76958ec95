"""The last two hours of each level: from the journal up to now, and from readings after that."""

from collections.abc import Mapping
from typing import Any

from vagus.history.quantities import QUANTITIES
from vagus.history.timeline import Timeline
from vagus.persistence.store import Store

COLUMNS = 20
COLUMN_SECONDS = 360
Columns = dict[str, dict[int, float]]  # for each level, from a column's number to its last value


class Curves:
    def __init__(self) -> None:
        self._columns: Columns = {name: {} for name in QUANTITIES}
        self._shown = range(0)

    def add(self, readings: Mapping[str, Any], now: float) -> None:
        column = int(now // COLUMN_SECONDS)
        self._shown = range(column - COLUMNS + 1, column + 1)
        for name, quantity in QUANTITIES.items():
            kept = {n: value for n, value in self._columns[name].items() if n in self._shown}
            value = quantity.value_in(readings)
            self._columns[name] = kept if value is None else kept | {column: value}

    def fill_in(self, past: Columns) -> None:
        for name, columns in past.items():
            self._columns[name] = columns | self._columns[name]

    def __getitem__(self, name: str) -> list[float | None]:
        """Oldest first, with None where nothing is known."""
        return [self._columns[name].get(column) for column in self._shown]


def read_past(store: Store, now: float) -> Columns:
    """It replays the journal, so it blocks. With no journal there is no past."""
    past = Timeline(now - COLUMNS * COLUMN_SECONDS, now, step=COLUMN_SECONDS / 6)
    curves = past.live(store).curves
    return {
        name: {int(at // COLUMN_SECONDS): value for at, value in curves[name]}
        for name in QUANTITIES
    }
