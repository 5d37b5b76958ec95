"""Reads a card's memory: a chatlog with a file for each day, and a timeline of hours."""

import json
import re
from collections.abc import Iterator
from datetime import date
from itertools import islice

from vagus.persistence.commit import Document
from vagus.persistence.logs import blocks, entries
from vagus.persistence.store import Store

CHATLOG = "MEMORY/chatlog"
STATE_LOG = "MEMORY/state_log"
TIMELINE = "MEMORY/timeline/timeline.jsonl"
DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.jsonl")
WORD = re.compile(r"\w+|[^\x00-\x7f]")
SHARP_S = ("ß".encode(), "ẞ".encode(), rb"\u00df", rb"\u1e9e")  # Each folds to "ss".


class Memory:
    """The logs of the card whose files are under `home`.

    Each method returns at most `limit` entries, the newest first, from the days `start` to `end`
    inclusive. A `query` matches in any letter case.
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
        for slot in self._search(f"{self._home}/{TIMELINE}", None, "summary"):
            slots.setdefault(str(slot.get("date_hour")), slot)  # The latest line counts.
        wanted = (query or "").casefold()
        hours = (hour for hour in sorted(slots, reverse=True) if _within(hour[:10], start, end))
        return list(
            islice((slots[h] for h in hours if _contains(slots[h], "summary", wanted)), limit)
        )

    def _daily(
        self, log: str, query: str | None, field: str, start: date | None, end: date | None
    ) -> Iterator[Document]:
        folder = f"{self._home}/{log}"
        for name in reversed(self._store.names(folder)):
            if DAY_FILE.fullmatch(name) and _within(name[:10], start, end):
                yield from self._search(f"{folder}/{name}", query, field)

    def _search(self, path: str, query: str | None, field: str) -> Iterator[Document]:
        wanted = (query or "").casefold()
        prefilter, data = _Prefilter(wanted), self._store.read(path) or b""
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
        self._cased = word != word.upper()
        # Lowering bytes is much quicker than folding text, but knows only the ASCII letters.
        self._needs_folding = any(
            letter != letter.upper() for letter in word if not letter.isascii()
        )
        self._sharp = SHARP_S if "ss" in f"s{word}s" else ()

    def lines(self, block: bytes) -> Iterator[bytes]:
        """The lines of `block` that may match, the last one first."""
        if not self._needle:
            return reversed(block.split(b"\n"))
        escapes = self._escaped != self._needle and _has(block, b"\\u")
        lowered = block.lower() if self._cased or escapes else block
        if self._needs_folding or any(_has(lowered, s) for s in self._sharp):
            return self._folded_lines(block)
        needles = (self._needle, self._escaped) if escapes else (self._needle,)
        spans = {span for needle in needles for span in _lines_with(needle, lowered)}
        return (block[start:end] for start, end in sorted(spans, reverse=True))

    def _folded_lines(self, block: bytes) -> Iterator[bytes]:
        folded = block.decode(errors="replace").casefold().encode()
        if self._needle in folded or b"\\u" in block:
            for line, text in zip(block.split(b"\n")[::-1], folded.split(b"\n")[::-1], strict=True):
                if self._needle in text or b"\\u" in line:
                    yield line


def _has(data: bytes, rare: bytes) -> bool:
    return rare[0] in data and rare in data  # One byte is found many times faster than two.


def _lines_with(needle: bytes, data: bytes) -> Iterator[tuple[int, int]]:
    end = 0
    while (found := data.find(needle, end)) >= 0:
        end = data.find(b"\n", found) + 1 or len(data)
        yield data.rfind(b"\n", 0, found) + 1, end
