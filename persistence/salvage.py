"""Finds the most that can still be used of a damaged state file."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import jiter
import msgspec

from vagus.persistence.commit import Document

NUMBER_CHARACTERS = "0123456789.eE+-"


def readable_start(data: bytes) -> Document:
    """The values that stand whole before the place where the JSON breaks."""
    text = data.decode("utf-8-sig", errors="replace")
    try:
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            text = text[: error.pos].rstrip(NUMBER_CHARACTERS)  # a cut number is still a number
        value = jiter.from_json(text.encode(), partial_mode=True)
    except (ValueError, RecursionError):
        return {}
    # Encoding turns NaN and the infinities into null.
    return msgspec.json.decode(msgspec.json.encode(value)) if isinstance(value, dict) else {}


def usable_part(document: Document, usable: Callable[[Document], bool]) -> Document | None:
    """The document without the keys, and the rows of its lists, that make it unusable."""
    bare: Document = {
        key: [] if isinstance(value, list) else value for key, value in document.items()
    }
    kept = next((part for part in _parts(bare) if part and usable(part)), None)
    if kept is None:
        return None
    for key in kept:
        if isinstance(document[key], list):
            kept[key] = _usable_rows(kept, key, document[key], usable)
    return kept if usable(kept) else None


def _parts(document: Document) -> Iterator[Document]:
    """All of it, then all but one key, then ever shorter starts."""
    pairs = list(document.items())
    yield document
    for index in reversed(range(len(pairs))):
        yield dict(pairs[:index] + pairs[index + 1 :])
    for length in reversed(range(len(pairs))):
        yield dict(pairs[:length])


def _usable_rows(
    document: Document, key: str, rows: list[Any], usable: Callable[[Document], bool]
) -> list[Any]:
    if usable(document | {key: rows}):
        return rows
    if len(rows) < 2:
        return []
    halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    return [row for half in halves for row in _usable_rows(document, key, half, usable)]
