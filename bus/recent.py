"""Tables that keep only their latest entries."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def keep_recent(table: dict[K, V], key: K, value: V, most: int) -> None:
    """Makes this the newest entry. Past `most` of them, the oldest makes way."""
    table.pop(key, None)
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]
