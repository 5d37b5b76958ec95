"""Many bonds as a hash table of packed rows, of which a message decodes only one.

A table never changes: an update copies one bucket and shares the others. A bucket has the rows of
its bonds, the least familiar first, and their ids in the same order. The one user's id is empty.
"""

import os
import struct
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import itemgetter
from typing import Any

import msgspec

from vagus.actors.bond.growth import STAGES, Bond

Bucket = tuple[memoryview, memoryview]  # views, so that restoring a dump copies no bucket
Summary = tuple[int, bytes]  # of a bucket: how many bonds it has, and their lowest rank
Table = Mapping[str, Bucket]  # by the names in `BUCKETS`; one that was never used is absent

BUCKETS = tuple(f"{number:02}" for number in range(64))
EMPTY: Bucket = memoryview(b""), memoryview(b"")
END = b"\xff"  # of an id; UTF-8 never has this byte
# The rank comes first and is big-endian, so that rows sort by it as bytes.
ROW = struct.Struct(">fidfdBeeeef?")
RANK_BYTES = 4


class Paged(Table):
    """A table whose buckets are kept elsewhere, but for those that have `changed` since."""

    def __init__(
        self, stored: dict[str, Summary], fetch: Callable[[str], Bucket], changed: dict[str, Bucket]
    ) -> None:
        self.stored, self.fetch, self.changed = stored, fetch, changed

    def __getitem__(self, name: str) -> Bucket:
        is_stored = name in self.stored and name not in self.changed
        return self.fetch(name) if is_stored else self.changed[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored | self.changed)

    def __len__(self) -> int:
        return len(self.stored | self.changed)


def bucket_of(speaker: str) -> str:
    return _home(speaker.encode())


def find(table: Table, speaker: str) -> Bond | None:
    key = speaker.encode()
    rows, ids = _opened(table, _home(key))
    if (start := _start(ids, key)) < 0:
        return None
    return _unpacked(ROW.unpack_from(rows, ids.count(END, 0, start) * ROW.size))


def put(table: Table, speaker: str, bond: Bond) -> Table:
    key, row = speaker.encode(), _packed(bond)
    rows, ids = _without(*_opened(table, name := _home(key)), key)
    starts = range(0, len(rows), ROW.size)
    place = bisect_right(starts, row, key=lambda start: rows[start : start + ROW.size])
    at, cut = place * ROW.size, len(ids) - len(ids.split(END, place)[-1])
    return _with(table, name, rows[:at] + row + rows[at:], ids[:cut] + key + END + ids[cut:])


def remove(table: Table, speaker: str) -> Table:
    """The same object, if there is no such bond."""
    if find(table, speaker) is None:
        return table
    name = _home(key := speaker.encode())
    return _with(table, name, *_without(*_opened(table, name), key))


def alias_for(speaker: str) -> str:
    """A random id that has the same bucket, so that it can take the speaker's very place."""
    while _home((alias := f"~{os.urandom(8).hex()}").encode()) != _home(speaker.encode()):
        pass
    return alias


def renamed(table: Table, speaker: str, alias: str) -> Table:
    key = speaker.encode()
    rows, ids = _opened(table, name := _home(key))
    if (start := _start(ids, key)) < 0:
        return table
    return _with(table, name, rows, ids[:start] + alias.encode() + ids[start + len(key) :])


def with_room(table: Table, most: int) -> Table:
    """Drops the least familiar bonds until one more fits."""
    for _ in range(size(table) + 1 - most):
        _, name = min((rank, name) for name, (count, rank) in summaries(table).items() if count)
        table = remove(table, _opened(table, name)[1].partition(END)[0].decode())
    return table


def size(table: Table) -> int:
    if isinstance(table, Paged):
        return sum(count for count, _ in summaries(table).values())
    return sum(map(len, map(itemgetter(0), table.values()))) // ROW.size


def summaries(table: Table) -> dict[str, Summary]:
    if isinstance(table, Paged):
        return table.stored | summaries(table.changed)
    return {
        n: (len(rows) // ROW.size, rows[:RANK_BYTES].tobytes()) for n, (rows, _) in table.items()
    }


def bonds_in(buckets: Iterable[Bucket]) -> Iterator[tuple[str, Bond]]:
    for rows, ids in buckets:
        speakers = map(bytes.decode, bytes(ids).split(END)[:-1])
        yield from zip(speakers, map(_unpacked, ROW.iter_unpack(rows)), strict=True)


def table_of(bonds: Iterable[tuple[str, Bond]], names: Iterable[str] = ()) -> Table:
    """The table of these bonds. It has the buckets in `names` even if they are empty."""
    found: dict[str, dict[bytes, bytes]] = {name: {} for name in names}
    for speaker, bond in bonds:
        found.setdefault(_home(key := speaker.encode()), {})[key] = _packed(bond)
    table = {}
    for name, rows in found.items():
        keys = sorted(rows, key=rows.__getitem__)
        table[name] = _bucket(b"".join(map(rows.__getitem__, keys)), END.join([*keys, b""]))
    return table


def check(table: Table) -> None:
    """Raises `ValueError` if the rows are not those of bonds."""
    if table.keys() - BUCKETS:
        raise ValueError("the table of bonds is damaged")
    try:
        bonds = [bond for _, bond in bonds_in(map(checked, table.values()))]
    except IndexError:
        raise ValueError("a bond has no stage") from None
    msgspec.convert(msgspec.to_builtins(bonds), list[Bond])


def checked(bucket: Bucket) -> Bucket:
    """Raises `ValueError` unless it has a row for each id."""
    rows, ids = bucket
    if len(rows) != bytes(ids).count(END) * ROW.size:
        raise ValueError("a bucket of bonds is damaged")
    return bucket


def _with(table: Table, name: str, rows: bytes, ids: bytes) -> Table:
    if isinstance(table, Paged):
        return Paged(table.stored, table.fetch, table.changed | {name: _bucket(rows, ids)})
    return {**table, name: _bucket(rows, ids)}


def _home(key: bytes) -> str:
    return BUCKETS[zlib.crc32(key) % len(BUCKETS)]


def _start(ids: bytes, key: bytes) -> int:
    return (END + ids).find(END + key + END)


def _bucket(rows: bytes, ids: bytes) -> Bucket:
    return memoryview(rows), memoryview(ids)


def _opened(table: Table, name: str) -> tuple[bytes, bytes]:
    rows, ids = table.get(name, EMPTY)
    return bytes(rows), bytes(ids)


def _without(rows: bytes, ids: bytes, key: bytes) -> tuple[bytes, bytes]:
    if (start := _start(ids, key)) < 0:
        return rows, ids
    at = ids.count(END, 0, start) * ROW.size
    return rows[:at] + rows[at + ROW.size :], ids[:start] + ids[start + len(key) + 1 :]


def _packed(bond: Bond) -> bytes:
    first_day, last_seen, familiarity, affection, stage, *rest, rank = msgspec.structs.astuple(bond)
    return ROW.pack(rank, first_day, last_seen, familiarity, affection, STAGES.index(stage), *rest)


def _unpacked(row: tuple[Any, ...]) -> Bond:
    fields = [*row[1:], row[0]]
    fields[4] = STAGES[fields[4]]
    return Bond(*fields)
