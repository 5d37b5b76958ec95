"""How the types of a card say which spellings they accept. Loading and the schemas read this."""

from typing import Any, ClassVar, NamedTuple

from attrs import field, frozen
from msgspec import Struct

from vagus.persistence.card_files import Problem


class Place(Struct, frozen=True, gc=False):
    file: str
    path: str

    def child(self, key: str | int) -> "Place":
        return Place(self.file, self.path + (f"[{key}]" if isinstance(key, int) else f".{key}"))

    def error(self, message: str) -> Problem:
        return Problem("error", self.file, self.path, message)

    def warning(self, message: str) -> Problem:
        return Problem("warning", self.file, self.path, message)


NOWHERE = Place("", "")


def spelled(
    *keys: str, bare: bool = False, single: bool = False, least: float | None = None
) -> dict[str, Any]:
    """A field's metadata.

    `keys` are its names in a file, the first that is there winning. With `bare` its value may
    stand for the whole object. With `single` one value may stand for a list of one.
    """
    return {"keys": keys, "bare": bare, "single": single, "least": least}


@frozen(kw_only=True, eq=False, repr=False)
class Written:
    """Something that an author wrote, and where."""

    at: Place = NOWHERE
    json: dict[str, Any] = field(factory=dict)  # as it was written, unknown keys included


class Family(NamedTuple):
    """Types that are told apart by the value of one key."""

    key: str
    kinds: dict[str, type[Written]]
    default: type[Written]  # when the key is absent
    unknown: type[Written]


class Tagged:
    """The base of a family of types."""

    __slots__ = ()
    family: ClassVar[Family]
