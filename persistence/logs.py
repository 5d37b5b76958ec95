"""Files of JSON lines: reading them past damage, and working out what to add to them."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import msgspec

from vagus.persistence.commit import Document, Line, Slot
from vagus.persistence.documents import parse
from vagus.persistence.store import Store

log = logging.getLogger("vagus")
REMEMBERED_LOGS = 8
BLOCK_BYTES = 2**18  # Other threads get to run between the blocks of a long log.


class Logs(NamedTuple):
    """A being's logs, for reading them without a checkpoint first."""

    store: Store
    holder: object  # of the being in this process. What is learnt of the logs lasts as long.
    being: str = ""  # if that holds many
    waiting: Callable[[], Sequence[Line]] = tuple  # committed, and maybe not in the store yet


def encode_line(value: object) -> bytes:
    """One line of JSON, with its newline."""
    return msgspec.json.encode(value) + b"\n"


def entries(lines: Iterable[bytes], path: str) -> Iterator[Document]:
    """Parses the lines. A damaged one is skipped with a warning, and stays in its file."""
    warned = False
    for line in lines:
        if (entry := parse(line)) is not None:
            yield entry
        elif line.strip() and not warned:
            warn_of_damage(path)
            warned = True


def warn_of_damage(path: str) -> None:
    log.warning("%s has a damaged line, which is skipped and left in place", path)


def blocks(data: bytes) -> Iterator[bytes]:
    """Cuts `data` into blocks of whole lines, the last block first."""
    end = len(data)
    while end > 0:
        start = data.rfind(b"\n", 0, max(0, end - BLOCK_BYTES)) + 1
        yield data[start:end]
        end = start


class KnownKeys(NamedTuple):
    """The keys in the first `size` bytes of a log."""

    size: int
    tail: bytes  # If those bytes no longer end with this, the log was written anew.
    keys: set[str]


class Appender:
    """Turns `Line`s into the bytes to append, without reading a log again for each batch.

    `known` is what an earlier one learnt of the same logs, whoever has changed them since.
    """

    def __init__(self, store: Store, known: dict[str, KnownKeys] | None = None) -> None:
        self._store = store
        self._known = {} if known is None else known

    def addition(self, path: str, lines: list[Line]) -> tuple[int, bytes]:
        """Where the log ends now, and what to put there."""
        size = self._store.size(path) or 0
        if unique := lines[0].unique:
            _, tail, held = self._catch_up(path, unique)
            fresh = dict[str, Line]()
            for line in lines:
                fresh.setdefault(str(line.value[unique]), line)
            lines = [line for key, line in fresh.items() if key not in held]
        else:
            tail = (size and self._store.read(path, size - 1)) or b""
        text = b"".join(encode_line(line.value) for line in lines)
        return size, b"\n" + text if text and tail and not tail.endswith(b"\n") else text

    def _catch_up(self, path: str, unique: str) -> KnownKeys:
        size, tail, keys = self._known.pop(path, KnownKeys(0, b"", set()))
        data = self._store.read(path, size - len(tail)) or b""
        if not data.startswith(tail):
            size, tail, keys, data = 0, b"", set(), self._store.read(path) or b""
        for block in blocks(new := data[len(tail) :]):
            keys.update(map(str, _values_of(unique, block, path)))
        last_line = data[data.rfind(b"\n", 0, -1) + 1 :]
        known = self._known[path] = KnownKeys(size + len(new), last_line, keys)
        if len(self._known) > REMEMBERED_LOGS:
            del self._known[next(iter(self._known))]
        return known


def _values_of(key: str, block: bytes, path: str) -> list[object]:
    try:
        return [row.value for row in _decoder_of(key).decode_lines(block)]
    except (ValueError, RecursionError):
        return [entry.get(key) for entry in entries(block.splitlines(), path)]


@cache
def _decoder_of(key: str) -> msgspec.json.Decoder[Any]:
    """A decoder that reads only one key of each line, which is several times as fast."""
    row = msgspec.defstruct("Row", [("value", Any, None)], rename={"value": key}, gc=False)
    return msgspec.json.Decoder(row)


def with_slot(data: bytes, slot: Slot) -> bytes:
    """The log with the slot's line in place of the one with its key, or else at the end."""
    wanted, line = slot.value[slot.key], encode_line(slot.value)
    needle, end = msgspec.json.encode(wanted), len(data)
    while (found := data.rfind(needle, 0, end)) >= 0:
        start, stop = data.rfind(b"\n", 0, found) + 1, data.find(b"\n", found) + 1 or len(data)
        if (parse(data[start:stop]) or {}).get(slot.key) == wanted:
            return data[:start] + line + data[stop:]
        end = start
    return data + line if data.endswith(b"\n") or not data else data + b"\n" + line
