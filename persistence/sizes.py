"""Bounds the JSON values that a host passes in, at a cost that is bounded too."""

import reprlib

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

    It stops counting there, so it also ends for a list that holds another many times over.
    """
    left, level = most, [value]
    # `check_storable` has better words for what is nested deeper, or holds itself.
    for _ in range(limits.NESTING + 2):
        inner: list[object] = []
        for item in level:
            if isinstance(item, str | list | tuple | dict):
                left -= len(item)
            elif isinstance(item, int):
                left -= item.bit_length() // 4  # no more than its digits
            if left < 0:
                raise _too_large(name, most)
            if isinstance(item, list | tuple | dict):
                inner += [*item, *item.values()] if isinstance(item, dict) else item
        if not (level := inner):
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
