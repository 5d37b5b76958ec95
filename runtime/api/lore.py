"""Puts a card's lore in one message. It stays in the history, so an entry is told only once."""

import threading
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from vagus.actors.dlc.format.lorebook import Chat
from vagus.actors.dlc.format.macros import present
from vagus.actors.dlc.play.wording import LORE_PREFIX as PREFIX
from vagus.actors.memory import without_memories
from vagus.api.card import card_id_of, local_time
from vagus.api.runner import Runner
from vagus.bus import limits
from vagus.bus.recent import keep_recent

# For a host that keeps the history itself: the lines of the latest conversations.
# Each is under the key of its turn, if that had one, so that a retry is told the same again.
_told: dict[Hashable, dict[object, str]] = {}
# Also for such a host: how many messages the user has sent, and the key of the last.
_counted: dict[Hashable, tuple[int, int | None]] = {}
_lock = threading.Lock()


class Asked(NamedTuple):
    """A turn's message, and what its host has given with it."""

    text: str
    history: Sequence[str] | None
    chat: Sequence[str] | None
    key: int | None


def line_for(runner: Runner, asked: Asked, conversation: Hashable) -> str:
    """The default card's lore for a turn. `conversation` is None if it has no name."""
    game = runner.games[card_id_of(runner, None)]
    if not ((character := game.card.character) and character.has_lore):
        return ""
    if asked.chat is not None:
        messages = [*asked.chat, asked.text]
        count = len(messages)
    else:  # One reply is taken to follow each message, and a greeting to come first.
        said = _said(runner, asked.history or ())
        said = said if said[-1:] == [asked.text] else [*said, asked.text]
        messages = [text for one in said for text in ("", one)][1:]
        place = conversation or runner.identity
        sent = _count(place, asked.key) if asked.history is None else len(said)
        count = 2 * sent - (not game.greetings())
    with _lock:
        lines = _told.get(conversation, {}) if asked.history is None else _lines_in(asked.history)
        told = _joined(line for key, line in lines.items() if key != asked.key)
    # The time stays a stand-in, or an entry would be new each minute.
    entries = game.lore(Chat(messages, count, None, lambda entry: f"\n\n{entry}\n\n" in told))
    time = present("".join([character.stand_ins, *entries]), local_time(runner))
    return line_of([*entries, time] if time else entries, asked.history, conversation, asked.key)


def chat_of(messages: Iterable[tuple[bool, str]]) -> list[str]:
    """The `chat` of a history's texts, each with whether it is the user's, less the user's last."""
    runs = groupby((one for one in messages if one[1]), key=lambda one: one[0])
    turns = [(is_users, "\n".join(text for _, text in run)) for is_users, run in runs]
    return [text for _, text in (turns[:-1] if turns and turns[-1][0] else turns)]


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
        told = _joined(lines.values())
        new, room = list[str](), limits.LORE_CHARS
        for entry in entries:
            if (len(entry) <= room or not new) and f"\n\n{entry}\n\n" not in told:
                new.append(entry)
                room -= len(entry)
        line = PREFIX + "\n\n".join(new) if new else ""
        if history is None and conversation is not None:
            kept = lines | {line if key is None else key: line} if line else lines
            keep_recent(_told, conversation, kept, limits.SESSIONS)
    return line


def keep_to(runner: Runner, history: Sequence[str], conversation: Hashable) -> None:
    """Forgets the lines that the history has lost, as to a summary, so that they are told again."""
    with _lock:
        if conversation in _told:
            _told[conversation] = _lines_in(history)
        if conversation in _counted:  # The chat may be older than this process.
            _counted[conversation] = len(_said(runner, history)), _counted[conversation][1]


def _said(runner: Runner, history: Sequence[str]) -> list[str]:
    is_line = runner.graph.wording.is_line
    texts = (without_memories(text) for text in history if not text.startswith(PREFIX))
    return [text for text in texts if text and not is_line(text)]


def _count(conversation: Hashable, key: int | None) -> int:
    with _lock:
        sent, last = _counted.get(conversation, (0, None))
        sent += key is None or key != last
        keep_recent(_counted, conversation, (sent, key), limits.SESSIONS)
    return sent


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"\n\n{line.removeprefix(PREFIX)}\n\n" for line in lines)


def _lines_in(history: Sequence[str]) -> dict[object, str]:
    return {text: text for text in history if text.startswith(PREFIX)}
