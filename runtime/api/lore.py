"""Puts a card's lore in one message. It stays in the history, so an entry is told only once."""

import threading
from collections.abc import Hashable, Sequence

from vagus.actors.dlc.play.wording import LORE_PREFIX as PREFIX
from vagus.bus import limits

# For a host that keeps the history itself: the lines of the latest conversations.
# Each is under the key of its turn, if that had one, so that a retry is told the same again.
_told: dict[Hashable, dict[object, str]] = {}
_lock = threading.Lock()


def line_of(
    entries: Sequence[str],
    history: Sequence[str] | None,
    conversation: Hashable,
    key: int | None = None,
) -> str:
    """The message with the entries that the conversation lacks, or "". Any that do not fit wait."""
    if not entries:
        return ""
    with _lock:
        lines = _told.pop(conversation, {}) if history is None else _lines_in(history)
        lines.pop(key, None)
        told = "".join(f"\n\n{line.removeprefix(PREFIX)}\n\n" for line in lines.values())
        new, room = list[str](), limits.LORE_CHARS
        for entry in entries:
            if (len(entry) <= room or not new) and f"\n\n{entry}\n\n" not in told:
                new.append(entry)
                room -= len(entry)
        line = PREFIX + "\n\n".join(new) if new else ""
        if history is None and conversation is not None:
            _told[conversation] = lines | {line if key is None else key: line} if line else lines
            if len(_told) > limits.SESSIONS:
                del _told[next(iter(_told))]
    return line


def keep_to(history: Sequence[str], conversation: Hashable) -> None:
    """Forgets the lines that the history has lost, as to a summary, so that they are told again."""
    with _lock:
        if conversation in _told:
            _told[conversation] = _lines_in(history)


def _lines_in(history: Sequence[str]) -> dict[object, str]:
    return {text: text for text in history if text.startswith(PREFIX)}
