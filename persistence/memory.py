"""Reads a memory: a chatlog with a file for each day, and a timeline of hours."""

import json
import re
from collections.abc import Iterator
from datetime import date
from itertools import islice

from vagus.persistence.commit import Document
from vagus.persistence.folding import Block, has_escapes, is_cased
from vagus.persistence.logs import blocks, entries
from vagus.persistence.search.ranking import Search, ranked
from vagus.persistence.store import Store, read_each

CHATLOG = "chatlog"
STATE_LOG = "state_log"
TIMELINE = "timeline/timeline.jsonl"
OWN_HOME = ""  # that of the being's own memory, which is no card's
DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.jsonl")
WORD = re.compile(r"\w+|[^\x00-\x7f]")
SHARP_S = (rb"\u00df", rb"\u1e9e")  # Each folds to "ss".


def log_path(home: str, log: str) -> str:
    return f"{home}/MEMORY/{log}" if home else f"memory/{log}"


class MemoryLogs:
    """The logs of the card whose files are under `home`, or the being's own.

    Each method but `search` returns at most `limit` entries, the newest first, from the days
    `start` to `end` inclusive. A `query` matches in any letter case.
    """

    def __init__(self, store: Store, home: str) -> None:
        self._store = store
        self._home = home

    def chatlog(
        self, query: str | None, start: date | None, end: date | None, limit: int | None
    ) -> list[Document]:
        """The messages whose content contains `query`."""
        return list(islice(self._daily(CHATLOG, query, "content", start, end), limit))

    def state_log(self, start: date | None, end: date | None, limit: int | None) -> list[Document]:
        """The recorded changes of the card's state."""
        return list(islice(self._daily(STATE_LOG, None, "command", start, end), limit))

    def timeline(
        self, query: str | None, start: date | None, end: date | None, limit: int | None
    ) -> list[Document]:
        """The hours whose summary contains `query`."""
        slots: dict[str, Document] = {}
        path = log_path(self._home, TIMELINE)
        for slot in _matching(path, self._store.read(path) or b"", None, "summary"):
            slots.setdefault(str(slot.get("date_hour")), slot)  # The latest line counts.
        wanted = (query or "").casefold()
        hours = (hour for hour in sorted(slots, reverse=True) if _within(hour[:10], start, end))
        return list(
            islice((slots[h] for h in hours if _contains(slots[h], "summary", wanted)), limit)
        )

    def search(self, search: Search) -> list[Document]:
        """The chatlog's entries that fit best, the best first."""
        every = (block for _, data in self._days(CHATLOG, None, None) for block in blocks(data))
        return ranked(every, search, log_path(self._home, CHATLOG))

    def _daily(
        self, log: str, query: str | None, field: str, start: date | None, end: date | None
    ) -> Iterator[Document]:
        for path, data in self._days(log, start, end):
            yield from _matching(path, data, query, field)

    def _days(self, log: str, start: date | None, end: date | None) -> Iterator[tuple[str, bytes]]:
        folder = log_path(self._home, log)
        names = filter(DAY_FILE.fullmatch, reversed(self._store.names(folder)))
        paths = [f"{folder}/{name}" for name in names if _within(name[:10], start, end)]
        return read_each(self._store, paths)


def _matching(path: str, data: bytes, query: str | None, field: str) -> Iterator[Document]:
    wanted = (query or "").casefold()
    prefilter = _Prefilter(wanted)
    lines = (line for block in blocks(data) for line in prefilter.lines(block))
    return (e for e in entries(lines, path) if _contains(e, field, wanted))


def _contains(entry: Document, field: str, wanted: str) -> bool:
    return wanted in str(entry.get(field) or "").casefold()


def _within(day: str, start: date | None, end: date | None) -> bool:
    return (start is None or day >= str(start)) and (end is None or day <= str(end))


class _Prefilter:
    """Picks out, by their bytes, the lines that may hold a keyword. Only those are parsed.

    It looks for the keyword's longest word, as JSON writers differ in how they spell the rest.
    """

    def __init__(self, wanted: str) -> None:
        word = max(WORD.findall(wanted), key=len, default="")
        self._needle, self._escaped = word.encode(), json.dumps(word)[1:-1].encode()
        self._cased = is_cased(word)
        if any(is_cased(letter) for letter in word if not letter.isascii()):
            self._escapes = [b"\\u"]  # The escape of a letter does not show its other case.
        else:
            self._escapes = [self._escaped, *(SHARP_S if "ss" in f"s{word}s" else ())]

    def lines(self, raw: bytes) -> Iterator[bytes]:
        """The lines of a block that may match, the last one first."""
        if not self._needle:
            return reversed(raw.split(b"\n"))
        escapes = self._escapes if has_escapes(raw) else []
        block = Block(raw, fold=self._cased or bool(escapes))
        spans = {span for needle in {self._needle, *escapes} for span in block.spans_with(needle)}
        return map(block.line, sorted(spans, reverse=True))
