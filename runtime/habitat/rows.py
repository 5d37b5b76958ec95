"""A being's row in a habitat: what it holds, and how it is read and written."""

from typing import NamedTuple

import msgspec

from vagus.bus.publications import Urge
from vagus.habitat.database import Transaction
from vagus.persistence.documents import WRONG_SHAPE

COLUMNS = "being, revision, due, settings, urge, bookmark, state"
INSERT = f"INSERT INTO vagus_beings ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
UPDATE = """
    UPDATE vagus_beings SET revision = ?, due = ?, settings = ?, urge = ?, bookmark = ?, state = ?
    WHERE being = ?
"""
# A file with a random number, which tells a being from an erased one that had its id.
LIFE_PATH = "life"
LIFE = f"SELECT data FROM vagus_files WHERE being = ? AND path = '{LIFE_PATH}' LIMIT 1"


class Bookmark(NamedTuple):
    """Where the journal goes on, which spares a call the search."""

    digest: bytes = b""  # of the configuration under which it was written
    number: int = 0
    start: int = 0
    size: int = 0


class BeingRow(NamedTuple):
    being: str
    revision: int = 0  # 0 until it is stored
    due: float | None = None
    settings: str | None = None
    urge: bytes | None = None  # one that a call came upon, and that nobody has taken yet
    bookmark: bytes | None = None
    state: bytes = b""
    life: bytes | None = None  # no column, but the file at `LIFE_PATH`, which `lock` brings along

    def read_bookmark(self) -> Bookmark:
        try:
            return _decode_bookmark(self.bookmark or b"")
        except WRONG_SHAPE:
            return Bookmark()

    def read_urge(self) -> Urge | None:
        try:
            return msgspec.json.decode(self.urge, type=Urge) if self.urge else None
        except WRONG_SHAPE:
            return None

    def read_life(self) -> int:
        """It is 0 for a being that an earlier release stored."""
        return int.from_bytes(self.life) if isinstance(self.life, bytes) else 0


class BornMeanwhileError(Exception):
    """Another worker stored the same newborn first, so the call must begin again."""


def read(tx: Transaction, being: str) -> BeingRow:
    found = tx.execute(f"SELECT {COLUMNS} FROM vagus_beings WHERE being = ?", being)
    return BeingRow(*found[0]) if found else BeingRow(being)


def lock(tx: Transaction, being: str) -> BeingRow:
    """Reads it for a change, and keeps other workers off it until the transaction ends."""
    query = f"SELECT {COLUMNS}, ({LIFE}) FROM vagus_beings WHERE being = ? {tx.for_update}"
    found = tx.execute(query, being, being)
    return BeingRow(*found[0]) if found else BeingRow(being)


def write(tx: Transaction, row: BeingRow) -> None:
    being, *values, _ = row
    if row.revision > 1:
        tx.execute(UPDATE, *values, being)
    elif tx.exclusive:
        tx.execute(INSERT, being, *values)
    elif not tx.execute(f"{INSERT} ON CONFLICT DO NOTHING RETURNING 1", being, *values):
        raise BornMeanwhileError


_decode_bookmark = msgspec.msgpack.Decoder(Bookmark).decode
