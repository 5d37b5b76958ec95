"""Many bonds as a hash table of packed rows, of which a message decodes only one.

A table never changes: an update copies one bucket and shares the others. A bucket has the rows of
its bonds, the least familiar first, and their ids in the same order. The one user's id is empty.
"""

import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import itemgetter

import msgspec

from vagus.actors.bond.growth import STAGES, Bond

Bucket = tuple[bytes, bytes]
Table = dict[str, Bucket]  # by the names in `BUCKETS`; one that was never used is absent

BUCKETS = tuple(f"{number:02}" for number in range(64))
EMPTY: Bucket = b"", b""
END = b"\xff"  # of an id; UTF-8 never has this byte
# The rank comes first and is big-endian, so that rows sort by it as bytes.
ROW = struct.Struct(">fidfdBeeeef?")


def find(table: Table, speaker: str) -> Bond | None:
    key = speaker.encode()
    rows, ids = table.get(_home(key), EMPTY)
    place = _place(ids, key)
    return None if place is None else _unpacked(rows, place)


def put(table: Table, speaker: str, bond: Bond) -> Table:
    key, row = speaker.encode(), _packed(bond)
    rows, ids = _without(table.get(name := _home(key), EMPTY), key)
    starts = range(0, len(rows), ROW.size)
    place = bisect_right(starts, row, key=lambda start: rows[start : start + ROW.size])
    at, cut = place * ROW.size, len(ids) - len(ids.split(END, place)[-1])
    return table | {name: (rows[:at] + row + rows[at:], ids[:cut] + key + END + ids[cut:])}


def remove(table: Table, speaker: str) -> Table:
    """The same object, if there is no such bond."""
    key = speaker.encode()
    bucket = table.get(name := _home(key), EMPTY)
    return table if (left := _without(bucket, key)) is bucket else table | {name: left}


def with_room(table: Table, most: int) -> Table:
    """Drops the least familiar bonds until one more fits."""
    for _ in range(size(table) + 1 - most):
        _, ids = min(filter(itemgetter(0), table.values()))
        table = remove(table, ids[: ids.index(END)].decode())
    return table


def size(table: Table) -> int:
    return sum(map(len, map(itemgetter(0), table.values()))) // ROW.size


def bonds_in(buckets: Iterable[Bucket]) -> Iterator[tuple[str, Bond]]:
    for rows, ids in buckets:
        for place, key in enumerate(ids.split(END)[:-1]):
            yield key.decode(), _unpacked(rows, place)


def table_of(bonds: Iterable[tuple[str, Bond]], names: Iterable[str] = ()) -> Table:
    """The table of these bonds. It has the buckets in `names` even if they are empty."""
    found: dict[str, dict[bytes, bytes]] = {name: {} for name in names}
    for speaker, bond in bonds:
        found.setdefault(_home(key := speaker.encode()), {})[key] = _packed(bond)
    table = {}
    for name, rows in found.items():
        keys = sorted(rows, key=rows.__getitem__)
        table[name] = b"".join(map(rows.__getitem__, keys)), b"".join(key + END for key in keys)
    return table


def check(table: Table) -> None:
    """Raises `ValueError` if the rows are not those of bonds."""
    for name, (rows, ids) in table.items():
        if name not in BUCKETS or len(rows) != ids.count(END) * ROW.size:
            raise ValueError("the table of bonds is damaged")
    try:
        bonds = [bond for _, bond in bonds_in(table.values())]
    except IndexError:
        raise ValueError("a bond has no stage") from None
    msgspec.convert(msgspec.to_builtins(bonds), list[Bond])


def _home(key: bytes) -> str:
    return BUCKETS[zlib.crc32(key) % len(BUCKETS)]


def _start(ids: bytes, key: bytes) -> int:
    return (END + ids).find(END + key + END)


def _place(ids: bytes, key: bytes) -> int | None:
    start = _start(ids, key)
    return None if start < 0 else ids.count(END, 0, start)


def _without(bucket: Bucket, key: bytes) -> Bucket:
    rows, ids = bucket
    if (start := _start(ids, key)) < 0:
        return bucket
    at = ids.count(END, 0, start) * ROW.size
    return rows[:at] + rows[at + ROW.size :], ids[:start] + ids[start + len(key) + 1 :]


def _packed(bond: Bond) -> bytes:
    first_day, last_seen, familiarity, affection, stage, *rest, rank = msgspec.structs.astuple(bond)
    return ROW.pack(rank, first_day, last_seen, familiarity, affection, STAGES.index(stage), *rest)


def _unpacked(rows: bytes, place: int) -> Bond:
    rank, *fields = ROW.unpack_from(rows, place * ROW.size)
    fields[4] = STAGES[fields[4]]
    return Bond(*fields, rank=rank)  # type: ignore[misc]
