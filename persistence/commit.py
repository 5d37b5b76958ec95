"""A change that must last, as one record. Applying it twice gives what applying it once does."""

from typing import Any

from msgspec import Struct

Document = dict[str, Any]


class Item(Struct, frozen=True, array_like=True):
    """Adds an item to the `items` of the document at `path`, replacing one with the same `id`.

    If `gone` is true, it removes that item instead.
    """

    path: str
    value: Document
    gone: bool = False


class Line(Struct, frozen=True, array_like=True):
    """Appends to the log at `path`, unless a line there has the same value under `unique`."""

    path: str
    value: Document
    unique: str | None = None


class Slot(Struct, frozen=True, array_like=True):
    """Adds a line to the log at `path`, replacing one with the same value under `key`."""

    path: str
    value: Document
    key: str


class Prune(Struct, frozen=True, array_like=True):
    """Deletes the files in `folder` that match the glob `pattern`, but for the last `keep` by name.

    If `keep` is 0, all are kept.
    """

    folder: str
    pattern: str
    keep: int


class Commit(Struct, frozen=True, omit_defaults=True):
    """Changes that are stored together or not at all.

    `documents` replace only files that exist, so that a deleted file stays deleted. `created` are
    written in any case.
    """

    documents: dict[str, Document] = {}
    created: dict[str, Document] = {}
    items: list[Item] = []
    lines: list[Line] = []
    slots: list[Slot] = []
    prunes: list[Prune] = []
