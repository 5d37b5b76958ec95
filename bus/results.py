"""The base of what a being hands to its host."""

from collections.abc import Iterator
from typing import Any

import msgspec


class Result(msgspec.Struct, frozen=True):
    """A call's result, a reading or a message, or a part of one."""

    def as_dict(self) -> dict[str, Any]:
        """Its fields as plain JSON values, with times as ISO 8601 text."""
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return fields

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        """For `dict(result)`, which is how FastAPI encodes a class that it does not know."""
        return iter(self.as_dict().items())
