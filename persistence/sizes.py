"""Bounds the JSON values that a host passes in, at a cost that is bounded too."""

import reprlib
from collections.abc import Collection
from itertools import chain

import msgspec

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.persistence.text import check_storable


def bounded_json(value: object, name: str, most: int) -> bytes:
    """`value` as JSON. Raises `InputError` if it cannot be stored, or takes over `most` bytes."""
    check_not_vast(value, name, most)
    check_storable(value, name)
    if len(data := msgspec.json.encode(value)) > most:
        raise _too_large(name, most)
    return data


def check_not_vast(value: object, name: str, most: int) -> None:
    """Refuses a value with more characters, digits and members than `most` bytes could hold.

    It stops counting there. A list that a level holds many times over is walked only once.
    """
    left = most
    level: list[tuple[Collection[object], int]] = [([value], 1)]
    # `check_storable` has better words for what is nested deeper, or holds itself.
    for _ in range(limits.NESTING + 2):
        inner: dict[int, tuple[Collection[object], int]] = {}
        for parent, times in level:
            for item in chain(parent, parent.values()) if isinstance(parent, dict) else parent:
                if isinstance(item, str):
                    left -= len(item) * times
                elif isinstance(item, int):
                    left -= item.bit_length() // 4 * times  # no more than its digits
                elif isinstance(item, (list, tuple, dict)) and item:
                    left -= len(item) * times
                    earlier = inner[id(item)][1] if id(item) in inner else 0
                    inner[id(item)] = item, earlier + times
                if left < 0:
                    raise _too_large(name, most)
        if not (level := list(inner.values())):
            return


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        return "so large a number" if x.bit_length() > 200 else repr(x)  # `repr` can refuse it


def shown(value: object) -> str:
    """A short form of a refused value for its error, however large the value is."""
    brief = _Brief()
    brief.maxlevel, brief.maxstring, brief.maxother = 2, 60, 60
    return brief.repr(value)[:60]


def _too_large(name: str, most: int) -> InputError:
    return InputError(f"{name} takes more than {most:,} bytes")
