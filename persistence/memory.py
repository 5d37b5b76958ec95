"""Reads a memory: a chatlog with a file for each day, and a timeline of hours."""

import re
from collections.abc import Iterator
from datetime import date
from hashlib import md5
from itertools import islice

from vagus.persistence.commit import Document
from vagus.persistence.folding import Block, fold, has_escapes, is_cased
from vagus.persistence.logs import blocks, entries
from vagus.persistence.store import Store, read_each

CHATLOG = "chatlog"
STATE_LOG = "state_log"
TIMELINE = "timeline/timeline.jsonl"
OWN_HOME = ""  # that of the being's own memory, which is no card's
DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.jsonl")
WORD = re.compile(r"\w+|[^\x00-\x7f]")
SPACES = re.compile(r"\s+")
ID_DIGITS = 12  # after its day


def log_path(home: str, log: str) -> str:
    return f"{home}/MEMORY/{log}" if home else f"memory/{log}"


def day_of(path: str) -> str:
    """That of a day's file, in ISO 8601."""
    return path.rpartition("/")[2][:10]


def entry_id(day: str, digest: str) -> str:
    return f"{day.replace('-', '')}-{digest[:ID_DIGITS]}"


def with_id(entry: Document, day: str) -> Document:
    """A card's entries, and those of earlier releases, store none. A day has each of them once."""
    if entry.get("id") is not None:
        return entry
    if not isinstance(digest := entry.get("hash"), str):
        said = f"{entry.get('role')}|{entry.get('content')}".encode()
        digest = md5(said, usedforsecurity=False).hexdigest()
    return entry | {"id": entry_id(day, digest)}


def day_files(store: Store, folder: str) -> list[str]:
    """Their paths, the oldest first."""
    return [f"{folder}/{name}" for name in store.names(folder) if DAY_FILE.fullmatch(name)]


class MemoryLogs:
    """The logs of the card whose files are under `home`, or the being's own.

    Each method returns at most `limit` entries, the newest first, from the days `start` to `end`
    inclusive. A `query` matches whatever its letter case, accents and spaces.
    """

    def __init__(self, store: Store, home: str) -> None:
        self._store = store
        self._home = home

    def chatlog(
        self, query: str | None, start: date | None, end: date | None, limit: int | None
    ) -> list[Document]:
        """The messages whose content contains `query`."""
        found = islice(self._daily(CHATLOG, query, "content", start, end), limit)
        # A card's format has no ids.
        return [with_id(entry, day) if self._home == OWN_HOME else entry for day, entry in found]

    def state_log(self, start: date | None, end: date | None, limit: int | None) -> list[Document]:
        """The recorded changes of the card's state."""
        return [e for _, e in islice(self._daily(STATE_LOG, None, "command", start, end), limit)]

    def timeline(
        self, query: str | None, start: date | None, end: date | None, limit: int | None
    ) -> list[Document]:
        """The hours whose summary contains `query`."""
        slots: dict[str, Document] = {}
        path = log_path(self._home, TIMELINE)
        for slot in _matching(path, self._store.read(path) or b"", None, "summary"):
            slots.setdefault(str(slot.get("date_hour")), slot)  # The latest line counts.
        wanted = _plain(query)
        hours = (hour for hour in sorted(slots, reverse=True) if _within(hour[:10], start, end))
        return list(
            islice((slots[h] for h in hours if _contains(slots[h], "summary", wanted)), limit)
        )

    def _daily(
        self, log: str, query: str | None, field: str, start: date | None, end: date | None
    ) -> Iterator[tuple[str, Document]]:
        paths = reversed(day_files(self._store, log_path(self._home, log)))
        within = [path for path in paths if _within(day_of(path), start, end)]
        for path, data in read_each(self._store, within):
            yield from ((day_of(path), entry) for entry in _matching(path, data, query, field))


def _matching(path: str, data: bytes, query: str | None, field: str) -> Iterator[Document]:
    wanted = _plain(query)
    lines = (line for block in blocks(data) for line in _lines_that_may_hold(wanted, block))
    return (e for e in entries(lines, path) if _contains(e, field, wanted))


def _contains(entry: Document, field: str, wanted: str) -> bool:
    return not wanted or wanted in _plain(entry.get(field))


def _plain(text: object) -> str:
    return SPACES.sub(" ", fold(str(text or "")))


def _within(day: str, start: date | None, end: date | None) -> bool:
    return (start is None or day >= str(start)) and (end is None or day <= str(end))


def _lines_that_may_hold(wanted: str, raw: bytes) -> Iterator[bytes]:
    """The last one first. Only the longest word counts, as JSON writers differ in the rest."""
    if not (word := max(WORD.findall(wanted), key=len, default="")):
        return reversed(raw.split(b"\n"))
    block = Block(raw, folded=is_cased(word))
    needles = [word.encode(), *[b"\\u"] * has_escapes(raw)]
    spans = {span for needle in needles for span in block.spans_with(needle)}
    return map(block.line, sorted(spans, reverse=True))
