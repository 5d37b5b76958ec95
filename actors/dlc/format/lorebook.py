"""A Character Card's lorebook: entries of background text, each called up by its keys."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import islice
from random import Random
from typing import NamedTuple

from vagus.actors.dlc.format.lore_entries import Entry, EntryReader, Fields, is_taverns
from vagus.actors.dlc.format.lore_keys import Key, Scan
from vagus.actors.dlc.format.macros import filled
from vagus.actors.dlc.format.patterns import Matcher
from vagus.actors.dlc.format.written import JsonPath
from vagus.bus import limits
from vagus.persistence.card_files import Problem

MOST_WORK = 300_000_000  # characters that one look-up may compare
MOST_TRIES = 400_000  # of a key or an entry, over all the rounds in which entries call up others
MOST_DEPTH = 1_000  # messages
TAVERN_DEPTH = 2  # as SillyTavern is shipped
TOKEN_BYTES = 4  # The model's tokenizer is not known, so this many bytes of UTF-8 count as one.


class Chat(NamedTuple):
    """What a look-up goes by."""

    messages: Sequence[str]  # oldest first, the two sides in turn, and the user's last
    length: int = 1  # in messages, with any that `messages` has lost
    now: datetime | None = None  # Without it, the time is left as a stand-in.
    is_told: Callable[[str], bool] = lambda content: False
    greeting: int = 0
    seed: int = 0


class Lorebook:
    """`problems` gets what is wrong, and `unheeded` has what only a check reports."""

    def __init__(self, book: object, at: JsonPath, problems: list[Problem]) -> None:
        self.unheeded: list[Problem] = []
        fields = Fields({}, at, self.unheeded).part(book, at)
        written = _entries_of(fields)
        self._tavern = any(map(is_taverns, written))
        self._recursive = fields.flag("recursive_scanning", self._tavern)
        self._budget = max(0, fields.number("token_budget")) or math.inf
        reader = EntryReader(
            fields.number("scan_depth", TAVERN_DEPTH if self._tavern else 1), problems
        )
        # In the order in which SillyTavern weighs them, and the reverse of that in the prompt.
        self.entries = sorted(filter(None, map(reader.read, written)), key=lambda one: -one.order)
        keys = [key for entry in self.entries for key in entry.keys]
        keys += [key for entry in self.entries for _, more in entry.conditions for key in more]
        self._keys = list(dict.fromkeys(keys))
        self._depth = min(MOST_DEPTH, max((key.depth for key in keys), default=1))
        self._room = MOST_WORK // (len(self._keys) + reader.steps + 1)
        tries = len(keys) + sum(1 + len(entry.groups) for entry in self.entries)
        self._rounds = max(8, MOST_TRIES // (tries + 1))
        if max(len(self._keys), len(written)) > limits.LORE_KEYS:
            problems.append(at.error(f"it has more than {limits.LORE_KEYS:,} keys or entries"))

    def called_up(self, chat: Chat, char: str, user: str) -> list[str]:
        """The contents of the entries that the chat calls up, each once, in insertion order."""
        chosen = {
            index: filled(self.entries[index].content, char, user, chat.now).strip()
            for index in self._chosen(chat, char, user)
        }
        room, kept = self._budget, []
        for index in sorted(chosen, key=lambda index: -self.entries[index].priority):
            if (
                self.entries[index].priority < math.inf
                and (room := room - _tokens(chosen[index])) < 0
            ):
                break
            kept.append(index)
        kept.sort(key=lambda index: (self.entries[index].order, index))
        return list(dict.fromkeys(filter(None, map(chosen.get, kept))))

    def why_never(self, entry: Entry, greetings: int) -> str:
        """Why the book's own settings rule an entry out, if they do."""
        if entry.probability <= 0:
            return "its probability is 0"
        if entry.level and not (self._recursive and entry.called_by_others):
            return "it has `delay_until_recursion`, but no entry may call it up"
        if entry.greeting is not None and not 0 <= entry.greeting < greetings:
            return f"there is no greeting {entry.greeting:g} for its @@is_greeting"
        if entry.priority < math.inf and _tokens(filled(entry.content, "", "")) > self._budget:
            return "it is larger than the book's whole `token_budget`"
        return ""

    def _chosen(self, chat: Chat, char: str, user: str) -> list[int]:
        """Goes round by round, in each of which the last one's entries call up others."""
        texts, matcher = self._latest(chat, char, user), Matcher()
        room = self._room - sum(map(len, texts))
        found = Scan(texts, char, user, matcher).found(self._keys)
        chance = Random(ascii((chat.seed, chat.length, texts[:1])))
        waiting = {index: entry for index, entry in enumerate(self.entries) if _is_due(entry, chat)}
        levels = sorted({entry.level for entry in self.entries if entry.level}, reverse=True)
        level, chosen, taken = levels.pop() if levels else 0, list[int](), set[str]()

        def is_told(entry: Entry) -> bool:
            return chat.is_told(filled(entry.content, char, user, chat.now).strip())

        for round_ in range(self._rounds if self._recursive else 1):
            matched = {
                index: entry
                for index, entry in waiting.items()
                if (entry.called_by_others and entry.level <= level if round_ else not entry.level)
                and taken.isdisjoint(entry.groups)
                and _matches(entry, found)
            }
            callers = []
            for index in _one_of_each_group(matched, found, chance, is_told):
                entry = waiting.pop(index)
                if chance.random() * 100 < entry.probability:
                    chosen.append(index)
                    taken.update(entry.groups)
                    callers += [entry.content] * entry.calls_others
            if not callers and levels:
                level = levels.pop()
            elif not (callers and self._recursive and room > 0):
                break
            else:
                text = "\n".join(
                    filled(one, char, user, chat.now, hidden_keys=True) for one in callers
                )
                room -= len(text := text[-min(room, limits.TEXT_CHARS) :])
                others = (key for key in self._keys if key not in found)
                found |= Scan([text], char, user, matcher).found(others, at_any_depth=True)
        return chosen

    def _latest(self, chat: Chat, char: str, user: str) -> list[str]:
        """The messages that keys are sought in, the latest first, as far as there is room."""
        texts, room = list[str](), min(self._room, limits.TEXT_CHARS)
        for text in reversed(chat.messages[-max(1, self._depth) :]):
            if room <= 0:
                break
            room -= len(text := text[-room:])
            # Authors count on SillyTavern's form: a name is a key, or a pattern picks a speaker.
            name = (char if len(texts) % 2 else user)[: limits.NAME_CHARS]
            texts.append(f"\x01{name}: {text.strip()}" if self._tavern else text)
            room -= len(name) * self._tavern
        return texts


def _entries_of(book: Fields) -> list[Fields]:
    written, at = book.get("entries"), book.at.child("entries")
    if not isinstance(written, dict | list | None):
        book.note("entries", "expected a list")
        return []
    pairs = written.items() if isinstance(written, dict) else enumerate(written or ())
    return [book.part(entry, at.child(key)) for key, entry in islice(pairs, limits.LORE_KEYS + 1)]


def _is_due(entry: Entry, chat: Chat) -> bool:
    replies = chat.length // 2
    is_timely = chat.length >= entry.delay and replies >= entry.after and not replies % entry.every
    return is_timely and entry.greeting in (None, chat.greeting)


def _matches(entry: Entry, found: set[Key]) -> bool:
    return entry.always or (
        not found.isdisjoint(entry.keys)
        and all(test(key in found for key in keys) for test, keys in entry.conditions)
    )


def _one_of_each_group(
    matched: dict[int, Entry], found: set[Key], chance: Random, is_told: Callable[[Entry], bool]
) -> Iterable[int]:
    groups: dict[str, list[int]] = {}
    for index, entry in matched.items():
        for group in entry.groups:
            groups.setdefault(group, []).append(index)
    left = dict(matched)
    scores = {index: _score(entry, found) for index, entry in matched.items() if entry.groups}
    for members in groups.values():
        if len(members := [index for index in members if index in left]) < 2:
            continue
        best = max(scores[index] for index in members)
        rivals = [index for index in members if not left[index].scored or scores[index] == best]
        # One that is in the history already keeps its place, or both would be there.
        favoured = [i for i in rivals if left[i].overrides] or [
            i for i in rivals if is_told(left[i])
        ]
        weights = [left[index].weight for index in rivals]
        winner, *_ = favoured or (chance.choices(rivals, weights) if any(weights) else rivals)
        for index in set(members) - {winner}:
            del left[index]
    return left


def _score(entry: Entry, found: set[Key]) -> int:
    wanted = (keys for test, keys in entry.conditions if test in (any, all))
    return sum(key in found for keys in (entry.keys, *wanted) for key in keys)


def _tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / TOKEN_BYTES)
