"""Reads and writes state files. Of a damaged one it keeps a copy, and all that is still usable."""

import itertools
import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import msgspec

from vagus.bus.errors import InputError, StoreError
from vagus.persistence.commit import Document
from vagus.persistence.store import Store
from vagus.persistence.text import to_text

FORMAT_VERSION = 1
BOM = b"\xef\xbb\xbf"
# Reading a document of the wrong shape raises one of these.
WRONG_SHAPE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, InputError)
NUMBER_CHARACTERS = "0123456789.eE+-"

T = TypeVar("T")
Reader = Callable[[dict[str, Document]], T]
log = logging.getLogger("vagus")


def encode(document: Document) -> bytes:
    """The bytes of a state file: indented JSON."""
    return msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n"


def parse(data: bytes) -> Document | None:
    """The JSON object in `data`, or None if it holds anything else."""
    try:
        return msgspec.json.decode(to_text(data), type=Document)
    except (ValueError, RecursionError):
        return None


def peek(data: bytes, path: str) -> Document:
    """As much of a file as parses. Raises `StoreError` if it is of a newer format."""
    document = parse(data) or _readable_start(data)
    refuse_newer(document.get("version"), path)
    return document


def load(store: Store, paths: Iterable[str], read: Reader[T]) -> tuple[T, dict[str, Document]]:
    """What `read` makes of the files that exist, and the documents that it was given.

    A file that `read` cannot use whole is set aside, and replaced by what is usable of it. The
    files are tried one by one, so that damage to one costs no other.
    """
    found = {path: data for path in paths if (data := store.read(path)) is not None}
    whole = {path: doc for path, data in found.items() if (doc := parse(data)) is not None}
    for path, document in whole.items():
        refuse_newer(document.get("version"), path)
    if len(whole) == len(found):
        with suppress(*WRONG_SHAPE):
            return read(whole), whole
    kept: dict[str, Document] = {}
    for path, data in found.items():
        usable = partial(_usable, read, kept, path)
        if path in whole and usable(whole[path]):
            kept[path] = whole[path]
            continue
        part = _usable_part(peek(data, path), usable)
        set_aside(store, path, data)
        if part is None:
            store.delete(path)
        else:
            store.write(path, encode(part))
            kept[path] = part
    return read(kept), kept


def refuse_newer(version: object, path: str) -> None:
    """Raises `StoreError` if `version` is a later format than this release reads."""
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format {version}, and this Vagus reads up to {FORMAT_VERSION}: upgrade it"
        )


def set_aside(store: Store, path: str, data: bytes) -> None:
    """Keeps a copy of a damaged file beside it, and logs a warning."""
    names = (f"{path}.damaged-{number}" for number in itertools.count(1))
    aside = next(name for name in names if store.read(name) in (None, data))
    store.write(aside, data)
    log.warning("%s is damaged; what could be read is kept, and all of it is in %s", path, aside)


def _usable(read: Reader[object], others: dict[str, Document], path: str, it: Document) -> bool:
    try:
        read(others | {path: it})
    except WRONG_SHAPE:
        return False
    return True


def _readable_start(data: bytes) -> Document:
    """The values that stand whole before the place where the JSON breaks."""
    text = to_text(data, "replace")
    try:
        if (end := _break_in(text)) is not None:
            # A number that was cut short would parse, as another number.
            text = _closed(text[:end].rstrip(NUMBER_CHARACTERS))
        value = json.loads(text)
        # Encoding turns NaN and the infinities into null.
        return msgspec.json.decode(msgspec.json.encode(value), type=Document)
    except (ValueError, RecursionError):
        return {}


def _break_in(text: str) -> int | None:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return error.pos
    return None


def _closed(start: str) -> str:
    """The start of a JSON text, less what is unfinished at its end, and with its brackets shut."""
    while start and (end := _break_in(start)) is not None:
        shut = (start + bracket for bracket in "]}")
        fitting = (text for text in shut if _break_in(text) in (None, len(text)))
        start = start[:end] if end < len(start) else next(fitting, start.rstrip()[:-1])
    return start


def _usable_part(document: Document, usable: Callable[[Document], bool]) -> Document | None:
    """The document without the keys, and the rows of its lists, that make it unusable."""
    bare: Document = {
        key: [] if isinstance(value, list) else value for key, value in document.items()
    }
    kept = next((part for part in _parts(bare) if part and usable(part)), None)
    if kept is None:
        return None
    for key in kept:
        if isinstance(document[key], list):
            kept[key] = _usable_rows(kept, key, document[key], usable)
    return kept if usable(kept) else None


def _parts(document: Document) -> Iterator[Document]:
    """Yields the whole document, then each way to leave out one key, then ever shorter starts."""
    pairs = list(document.items())
    yield document
    for index in reversed(range(len(pairs))):
        yield dict(pairs[:index] + pairs[index + 1 :])
    for length in reversed(range(len(pairs))):
        yield dict(pairs[:length])


def _usable_rows(
    document: Document, key: str, rows: list[Any], usable: Callable[[Document], bool]
) -> list[Any]:
    if usable(document | {key: rows}):
        return rows
    if len(rows) < 2:
        return []
    halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    return [row for half in halves for row in _usable_rows(document, key, half, usable)]
