"""Reads a card's memory: a chatlog with a file for each day, and a timeline of hours."""

import json
import re
from collections.abc import Iterator
from datetime import date
from itertools import islice

from vagus.persistence.commit import Document
from vagus.persistence.logs import entries
from vagus.persistence.store import Store

CHATLOG = "MEMORY/chatlog"
STATE_LOG = "MEMORY/state_log"
TIMELINE = "MEMORY/timeline/timeline.jsonl"
DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.jsonl")
BLOCK_BYTES = 2**18  # a search lets go of the interpreter between blocks


class Memory:
    """Each method gives the newest entries first. `start` and `end` are days, and both count."""

    def __init__(self, store: Store, home: str) -> None:
        self._store = store
        self._home = home

    def chatlog(
        self, query: str | None, start: date | None, end: date | None, limit: int | None
    ) -> list[Document]:
        return list(islice(self._daily(CHATLOG, query, "content", start, end), limit))

    def state_log(self, start: date | None, end: date | None, limit: int | None) -> list[Document]:
        return list(islice(self._daily(STATE_LOG, None, "command", start, end), limit))

    def timeline(
        self, query: str | None, start: date | None, end: date | None, limit: int | None
    ) -> list[Document]:
        slots: dict[str, Document] = {}
        for slot in self._search(f"{self._home}/{TIMELINE}", query, "summary"):
            slots.setdefault(str(slot.get("date_hour")), slot)
        hours = [hour for hour in slots if _within(hour[:10], start, end)]
        return [slots[hour] for hour in sorted(hours, reverse=True)[:limit]]

    def _daily(
        self, log: str, query: str | None, field: str, start: date | None, end: date | None
    ) -> Iterator[Document]:
        folder = f"{self._home}/{log}"
        for name in reversed(self._store.names(folder)):
            if DAY_FILE.fullmatch(name) and _within(name[:10], start, end):
                yield from self._search(f"{folder}/{name}", query, field)

    def _search(self, path: str, query: str | None, field: str) -> Iterator[Document]:
        wanted = (query or "").casefold()
        lines = (
            line
            for block in _blocks(self._store.read(path) or b"")
            for line in _likely(block, wanted)
        )
        return (e for e in entries(lines, path) if wanted in str(e.get(field, "")).casefold())


def _within(day: str, start: date | None, end: date | None) -> bool:
    return (start is None or day >= str(start)) and (end is None or day <= str(end))


def _blocks(data: bytes) -> Iterator[bytes]:
    """Whole lines, from the end."""
    end = len(data)
    while end > 0:
        start = data.rfind(b"\n", 0, max(0, end - BLOCK_BYTES)) + 1
        yield data[start:end]
        end = start


def _likely(block: bytes, wanted: str) -> list[bytes]:
    """The lines that may hold `wanted`, last first. Only these need to be parsed."""
    if wanted and b"\\u" not in block:  # another writer's escapes could hide anything
        needle = json.dumps(wanted, ensure_ascii=False)[1:-1]
        folded = block.decode(errors="replace").casefold()
        if needle not in folded:
            return []
        pairs = zip(block.split(b"\n"), folded.split("\n"), strict=True)
        return [line for line, text in pairs if needle in text][::-1]
    return block.split(b"\n")[::-1]
