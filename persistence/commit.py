"""A change that must last, as one record. Applying it twice gives what applying it once does."""

from typing import Any

from msgspec import Struct

Document = dict[str, Any]


class Item(Struct, frozen=True, array_like=True):
    """Joins the `items` of the document at `path`, in place of one with the same `id`.

    If it is `gone`, that one leaves and none joins.
    """

    path: str
    value: Document
    gone: bool = False


class Line(Struct, frozen=True, array_like=True):
    """Joins the log at `path`, unless a line there has the same value under `unique`."""

    path: str
    value: Document
    unique: str | None = None


class Slot(Struct, frozen=True, array_like=True):
    """Joins the log at `path`, in place of a line with the same value under `key`."""

    path: str
    value: Document
    key: str


class Commit(Struct, frozen=True, omit_defaults=True):
    """`documents` replace only files that exist, so a deleted one stays gone. `created` add."""

    documents: dict[str, Document] = {}
    created: dict[str, Document] = {}
    items: list[Item] = []
    lines: list[Line] = []
    slots: list[Slot] = []
