"""Reads and writes state files, and sets a damaged one aside."""

import itertools
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import msgspec

from vagus.bus.errors import InputError, StoreError
from vagus.persistence.commit import Document
from vagus.persistence.salvage import readable_start, usable_part
from vagus.persistence.store import Store

FORMAT_VERSION = 1
BOM = b"\xef\xbb\xbf"
# What reading a document of the wrong shape raises.
WRONG_SHAPE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, InputError)

T = TypeVar("T")
Reader = Callable[[dict[str, Document]], T]
log = logging.getLogger("vagus")


def encode(document: Document) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n"


def parse(data: bytes) -> Document | None:
    try:
        return msgspec.json.decode(data.removeprefix(BOM), type=Document)
    except (ValueError, RecursionError):
        return None


def peek(data: bytes, path: str) -> Document:
    """As much of a file as parses. Raises `StoreError` if it is of a newer format."""
    document = parse(data) or readable_start(data)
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
        part = usable_part(peek(data, path), usable)
        set_aside(store, path, data)
        if part is None:
            store.delete(path)
        else:
            store.write(path, encode(part))
            kept[path] = part
    return read(kept), kept


def refuse_newer(version: object, path: str) -> None:
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format {version}, and this Vagus reads up to {FORMAT_VERSION}: upgrade it"
        )


def set_aside(store: Store, path: str, data: bytes) -> None:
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
