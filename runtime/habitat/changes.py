"""The log of what the beings published, which subscribers in any worker follow by position.

A change is stored with no position, as PostgreSQL's sequence numbers can commit out of order, and
a reader would skip the late ones. Positions are given to committed changes, under one lock.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

import msgspec

from vagus.actors.locale import DAY
from vagus.bus import publications
from vagus.bus.publications import Fault, Publication
from vagus.core.graph import EVENT_TOPICS
from vagus.habitat.database import Transaction
from vagus.persistence import documents

TOPICS = tuple(topic for topic in EVENT_TOPICS if topic != "urge")  # an urge goes to one caller
PAGE = 500
PRUNED_AT_ONCE = 20_000


class StoredChange(NamedTuple):
    position: int
    being: str
    topic: str
    data: bytes

    def message(self) -> Any:
        """Its publication, with `being_id` and `cursor`."""
        place = {"being_id": self.being, "cursor": str(self.position)}
        try:
            kind = kinds()[self.topic]
            return msgspec.convert(msgspec.json.decode(self.data) | place, kind, str_keys=True)
        except (ValueError, TypeError, KeyError) as error:
            cause = f"a change cannot be read: {error}"
            return kinds()["runtime/fault"](source="store", error=cause, **place)


class ChangePage(NamedTuple):
    changes: list[StoredChange]
    end: int  # the position that it leads to
    head: int  # the latest position
    lagged: Publication | None  # comes first, if changes were lost before these


def record(
    tx: Transaction, being: str, revision: int, now: float, messages: Sequence[Publication]
) -> None:
    insert = """
        INSERT INTO vagus_changes (being, revision, at, topic, message, ordinal)
        VALUES (?, ?, ?, ?, ?, (
            SELECT coalesce(max(ordinal) + 1, 0) FROM vagus_changes
            WHERE being = ? AND revision = ?
        ))
    """
    for one in messages:  # A revision comes twice if the row was damaged.
        row = being, revision, now, one.topic, msgspec.json.encode(one)
        tx.execute(insert, *row, being, revision)
    if tx.exclusive:  # it has the lock anyway, which spares a subscriber the transaction
        number(tx)


def record_fault(tx: Transaction, being: str, cause: str, now: float) -> None:
    """For a being that cannot be woken, and so has no new revision."""
    record(tx, being, 0, now, [fault(cause, now)])
    tx.notify()


def fault(cause: str, now: float) -> Fault:
    return Fault(source="store", error=cause, at=datetime.fromtimestamp(now, UTC))


def head(tx: Transaction) -> tuple[bool, int]:
    """Whether any committed change has no position yet, and the latest position."""
    unnumbered = "EXISTS (SELECT 1 FROM vagus_changes WHERE position IS NULL)"
    ((waiting, latest),) = tx.execute(f"SELECT {unnumbered}, numbered FROM vagus_habitat")
    return bool(waiting), latest


def number(tx: Transaction) -> int:
    """Gives positions to the committed changes, and returns the latest. It keeps the lock."""
    latest: int = tx.execute(f"SELECT numbered FROM vagus_habitat {tx.for_update}")[0][0]
    # A being's calls take turns, so its rowids are in its order.
    query = "SELECT being, revision, ordinal FROM vagus_changes WHERE position IS NULL"
    if keys := tx.execute(f"{query} ORDER BY rowid"):
        tx.execute_many(
            "UPDATE vagus_changes SET position = ? WHERE (being, revision, ordinal) = (?, ?, ?)",
            [(position, *key) for position, key in enumerate(keys, latest + 1)],
        )
        tx.execute("UPDATE vagus_habitat SET numbered = ?", latest := latest + len(keys))
    return latest


def page_after(tx: Transaction, position: int, now: float) -> ChangePage:
    # One statement, so that no pruning comes between the bounds and the rows.
    query = """
        SELECT numbered, pruned, position, being, topic, message FROM vagus_habitat LEFT JOIN (
            SELECT * FROM vagus_changes WHERE position > ? ORDER BY position LIMIT ?
        ) AS page ON 1 = 1 ORDER BY position
    """
    rows = tx.execute(query, position, PAGE)
    head, pruned = rows[0][:2]
    changes = [StoredChange(*row[2:]) for row in rows if type(row[2]) is int]
    lagged = None
    if not pruned <= position <= head:  # too old, or from a database that has since lost its end
        resumed = min(max(position, pruned), head)
        at, missed = datetime.fromtimestamp(now, UTC), abs(resumed - position)
        lagged = kinds()["runtime/lagged"](at=at, missed=missed, cursor=str(resumed))
    return ChangePage(changes, changes[-1].position if len(changes) == PAGE else head, head, lagged)


def prune(tx: Transaction, now: float) -> bool:
    """Deletes the oldest changes, up to the first of the last day. False if some are left."""
    latest = number(tx)
    ((pruned,),) = tx.execute("SELECT pruned FROM vagus_habitat")
    query = "SELECT position FROM vagus_changes WHERE position > ? AND at BETWEEN ? AND ?"
    kept = tx.execute(f"{query} ORDER BY position LIMIT 1", pruned, now - DAY, now + DAY)
    last: int = kept[0][0] - 1 if kept else latest
    if (end := min(last, pruned + PRUNED_AT_ONCE)) > pruned:
        tx.execute("DELETE FROM vagus_changes WHERE position <= ?", end)
        tx.execute("UPDATE vagus_habitat SET pruned = ?", end)
    return bool(end == last)


def erase(tx: Transaction, being: str) -> None:
    _lock_positions(tx)
    tx.execute("DELETE FROM vagus_changes WHERE being = ?", being)


def forget(tx: Transaction, being: str, speaker: str) -> None:
    """Deletes those of a being's changes that name the speaker."""
    rows = tx.execute("SELECT revision, ordinal, message FROM vagus_changes WHERE being = ?", being)
    if keys := [(being, *key) for *key, message in rows if names(message, speaker)]:
        _lock_positions(tx)
        delete = "DELETE FROM vagus_changes WHERE (being, revision, ordinal) = (?, ?, ?)"
        tx.execute_many(delete, keys)


def names(message: object, speaker: str) -> bool:
    """Whether a publication's JSON is of the speaker, who is "" for the one unnamed user.

    An id is any text, so only a whole one counts: in its own field, or quoted in a fault.
    """
    if not isinstance(message, bytes) or (fields := documents.parse(message)) is None:
        return True  # Nobody can tell, and nobody can read it.
    if fields.get("topic") == "runtime/fault":
        spellings = repr(speaker), msgspec.json.encode(speaker).decode()
        return bool(speaker) and any(one in str(fields.get("error")) for one in spellings)
    return _has_speaker(fields, speaker)


def _has_speaker(value: object, speaker: str) -> bool:
    if isinstance(value, list):
        return any(_has_speaker(item, speaker) for item in value)
    if not isinstance(value, dict):
        return False
    is_own = value.get("speaker", False) == (speaker or None) or value.get("session") == speaker
    return is_own or _has_speaker(list(value.values()), speaker)


def _lock_positions(tx: Transaction) -> None:
    """Before a deletion, or numbering could deadlock with it."""
    tx.execute(f"SELECT 1 FROM vagus_habitat {tx.for_update}")


@cache
def kinds() -> dict[str, Any]:
    """By topic, the types that a subscriber gets: each has a `being_id` and a `cursor`."""
    own = (kind for kind in vars(publications).values() if kind in Publication.__subclasses__())
    topics = {msgspec.structs.fields(kind)[0].default: kind for kind in own}
    return {topic: _placed(topics[topic]) for topic in (*TOPICS, "runtime/lagged")}


def _placed(kind: type[Publication]) -> Any:
    fields = [("being_id", str | None, None), ("cursor", str, "")]
    return msgspec.defstruct(kind.__name__, fields, bases=(kind,), frozen=True, kw_only=True)
