"""How a card's types are declared. They are read, checked and made into schemas from this."""

from collections.abc import Iterator
from typing import Any, ClassVar, dataclass_transform

import attrs
from msgspec import Struct

from vagus.persistence.card_files import Problem


class JsonPath(Struct, frozen=True, gc=False):
    """Where a value stands: a file of the card, and a path in that file."""

    file: str
    path: str

    def child(self, key: str | int) -> "JsonPath":
        step = f"[{key}]" if isinstance(key, int) else f".{key:.200}"
        return JsonPath(self.file, self.path + step)

    def error(self, message: str) -> Problem:
        return Problem("error", self.file, self.path, message)

    def warning(self, message: str) -> Problem:
        return Problem("warning", self.file, self.path, message)


NOWHERE = JsonPath("", "")


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(attrs.field,))
@attrs.frozen(kw_only=True, eq=False, repr=False, slots=False)
class Written:
    """Something that an author wrote, and where. Each subclass is a frozen attrs class.

    A class with a `tag_key` is the base of a tagged union: the value of that key in a file picks
    the subclass with that `tag`. The first subclass is the default, and the one with no tag stands
    for every unknown value.
    """

    tag_key: ClassVar[str] = ""
    tags: ClassVar[dict[str | None, type]] = {}
    at: JsonPath = NOWHERE
    json: dict[str, Any] = attrs.field(factory=dict)  # as it was written, unknown keys included

    def __init_subclass__(cls, tag_key: str = "", tag: str | None = None) -> None:
        if tag_key:
            cls.tag_key, cls.tags = tag_key, {}
        elif cls.tag_key:
            cls.tags[tag] = cls
        attrs.frozen(cls, kw_only=True, eq=False, repr=False, slots=False)


def spelled(
    *keys: str,
    bare: bool = False,
    single: bool = False,
    least: float | None = None,
    most: float | None = None,
) -> dict[str, Any]:
    """A field's metadata.

    `keys` are its names in a file, the first that is there winning. With `bare` its value may
    stand for the whole object. With `single` one value may stand for a list of one.
    """
    return {"keys": keys, "bare": bare, "single": single, "least": least, "most": most}


def fields_of(kind: type) -> Iterator[tuple[Any, tuple[str, ...]]]:
    """Each attrs field that an author writes, with its keys."""
    for field in attrs.fields(kind):
        if field.name not in ("at", "json"):
            yield field, field.metadata.get("keys") or (field.name,)


def is_comment(key: str, value: Any) -> bool:
    return key.startswith(("_", "$")) and not isinstance(value, dict | int | float)
