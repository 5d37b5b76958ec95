"""Reads and writes state files, and keeps what it can of a damaged one."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import jiter
import msgspec

from vagus.bus.errors import InputError, StoreError
from vagus.persistence.commit import Document
from vagus.persistence.store import Store

FORMAT_VERSION = 1
BOM = b"\xef\xbb\xbf"
# What reading a document of the wrong shape raises.
WRONG_SHAPE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, InputError)

T = TypeVar("T")
log = logging.getLogger("vagus")


def encode(document: Document) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n"


def parse(data: bytes) -> Document | None:
    try:
        return msgspec.json.decode(data.removeprefix(BOM), type=Document)
    except (ValueError, RecursionError):
        return None


def load(
    store: Store, paths: Iterable[str], read: Callable[[dict[str, Document]], T], mend: bool = True
) -> tuple[T, dict[str, Document]]:
    """What `read` makes of the files that exist, and the documents that it was given.

    A file that `read` cannot use whole is set aside, unless `mend` is false, and its readable
    start is used. The files are tried one by one, so that damage to one costs no other.
    """
    found = {path: data for path in paths if (data := store.read(path)) is not None}
    parsed = {path: parse(data) for path, data in found.items()}
    whole = {path: document for path, document in parsed.items() if document is not None}
    for path, document in whole.items():
        refuse_newer(document.get("version"), path)
    if len(whole) == len(found) and _usable(read, whole):
        return read(whole), whole
    kept: dict[str, Document] = {}
    for path, data in found.items():
        candidates = itertools.chain([whole[path]] if path in whole else (), _remains(data, path))
        best = next((c for c in candidates if _usable(read, kept | {path: c})), None)
        if best is not None:
            kept[path] = best
        if mend and (best is None or best is not whole.get(path)):
            set_aside(store, path, data)
            store.delete(path) if best is None else store.write(path, encode(best))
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


def _usable(read: Callable[[dict[str, Document]], object], documents: dict[str, Document]) -> bool:
    try:
        read(documents)
    except WRONG_SHAPE:
        return False
    return True


def _remains(data: bytes, path: str) -> Iterator[Document]:
    """Ever shorter starts of a document. Its last line goes, as a cut number is still a number."""
    lines = data.removeprefix(BOM).rpartition(b"\n")[0]
    try:
        document = jiter.from_json(lines, partial_mode=True, allow_inf_nan=False)
    except ValueError:
        return
    if not isinstance(document, dict):
        return
    refuse_newer(document.get("version"), path)
    while document:
        yield dict(document)
        key, value = document.popitem()
        if isinstance(value, list):
            yield document | {key: value[:-1]}
