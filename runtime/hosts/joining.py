"""Joins each of a being's lines to the message before it, on the way to the model.

Strict chat templates refuse a user's message after another, or after a tool's result, and some drop
the turn's reasoning there. The outcome depends on the history alone, so each request still begins
with the one before.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
GAP = "\n\n"


def joined(
    messages: Iterable[T],
    users_text: Callable[[T], str],
    is_line: Callable[[str], bool],
    extended: Callable[[T, str], T | None],
) -> list[T]:
    """`extended` gives a copy of a message with a line at its end, or None if it takes no line."""
    kept: list[T] = []
    for message in messages:
        text = users_text(message)
        if kept and text and is_line(text) and (longer := extended(kept[-1], text)):
            kept[-1] = longer
        else:
            kept.append(message)
    return kept


def with_text(content: Any, text: str, part_type: str | None = None) -> Any:
    """A message's content with more text. A list of parts gains one, which may need a type."""
    if isinstance(content, str):
        return content + GAP + text if content else text
    return [*content, {"type": part_type, "text": GAP + text} if part_type else GAP + text]
