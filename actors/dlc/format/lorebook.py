"""A Character Card's lorebook: entries of background text, each called up by its keys."""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, NamedTuple

from vagus.actors.dlc.format.macros import filled
from vagus.actors.dlc.format.patterns import Matcher, compiled, steps_of
from vagus.actors.dlc.format.written import JsonPath
from vagus.bus import limits
from vagus.persistence.card_files import Problem

MOST_ROUNDS = 8  # of entries that call up other entries
MOST_WORK = 300_000_000  # characters that one look-up may compare
_SLASHED = re.compile(r"/(.+)/([dgimsuvy]*)", re.DOTALL)
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")
_WORD = re.compile(r"\w+", re.ASCII)  # Chinese has no spaces to part its words
# SillyTavern's `selectiveLogic`: what it asks of the secondary keys.
_LOGIC: dict[float, Callable[[Iterable[bool]], bool]] = {
    0: any,
    1: lambda found: not all(found),
    2: lambda found: not any(found),
    3: all,
}


class Key(NamedTuple):
    text: str
    case_sensitive: bool = False
    whole_word: bool = False
    pattern: Any = None


class Entry(NamedTuple):
    content: str
    order: float
    always: bool
    keys: list[Key]
    # Each is a test of which of its keys were found, and all must pass.
    conditions: list[tuple[Callable[[Iterable[bool]], bool], list[Key]]]
    calls_others: bool
    called_by_others: bool


class Lorebook:
    """Tools fill a lorebook loosely, so a field of the wrong type counts as left out."""

    def __init__(self, book: object, at: JsonPath, problems: list[Problem]) -> None:
        fields = book if isinstance(book, dict) else {}
        written = fields.get("entries")
        written = list(written.values()) if isinstance(written, dict) else written
        self._problems, self._steps = problems, 0
        self._recursive = fields.get("recursive_scanning") is True
        entries = (
            self._entry(entry, at.child("entries").child(index))
            for index, entry in enumerate(written if isinstance(written, list) else ())
            if isinstance(entry, dict)
        )
        self.entries = sorted(filter(None, entries), key=lambda entry: entry.order)
        keys = [key for entry in self.entries for key in entry.keys]
        keys += [key for entry in self.entries for _, more in entry.conditions for key in more]
        self._keys = list(dict.fromkeys(keys))
        if max(len(self._keys), len(self.entries)) > limits.LORE_KEYS:
            problems.append(at.error(f"it has more than {limits.LORE_KEYS:,} keys or entries"))

    def called_up(self, text: str, char: str, user: str) -> list[str]:
        """The contents of the entries that `text` calls up, each once, in insertion order."""
        chosen: set[int] = set()
        found: set[Key] = set()
        room, matcher = MOST_WORK // (len(self._keys) + self._steps + 1), Matcher()
        for round_ in range(MOST_ROUNDS if self._recursive else 1):
            text = text[-min(room, limits.TEXT_CHARS) :]
            room -= len(text)
            form_of = cache(partial(_compared, text))
            found |= {
                key
                for key in self._keys
                if key not in found
                and (
                    matcher.finds(key.pattern, text)
                    if key.pattern
                    else _occurs(key, form_of, char, user)
                )
            }
            new = {
                index: entry
                for index, entry in enumerate(self.entries)
                if index not in chosen
                and (entry.called_by_others or not round_)
                and _matches(entry, found)
            }
            chosen.update(new)
            if not (self._recursive and new and room):
                break
            callers = (entry.content for entry in new.values() if entry.calls_others)
            text = "\n".join(filled(one, char, user, hidden_keys=True) for one in callers)
        contents = (filled(self.entries[i].content, char, user).strip() for i in sorted(chosen))
        return list(dict.fromkeys(filter(None, contents)))

    def _entry(self, entry: dict[str, Any], at: JsonPath) -> Entry | None:
        content = entry.get("content")
        if entry.get("enabled") in (False, 0) or not isinstance(content, str):
            return None
        content, decorators = _undecorated(content)
        forced = "activate" in decorators
        if "dont_activate" in decorators and not forced:
            return None
        extra = entry["extensions"] if isinstance(entry.get("extensions"), dict) else {}
        sensitive = True in (entry.get("case_sensitive"), extra.get("case_sensitive"))
        whole = extra.get("match_whole_words") is True
        # SillyTavern sets `use_regex` on every entry, and means only keys written as /…/.
        tavern, asked = "selectiveLogic" in extra, entry.get("use_regex") is True
        primary = _words(entry.get("keys"))
        regex = asked and not tavern and any(map(_SPECIAL.search, primary))

        def keys(words: list[str]) -> list[Key]:
            made = []
            for word in words:
                if (asked or tavern) and (slashed := _SLASHED.fullmatch(word)):
                    made.append(self._pattern(word, slashed[1], slashed[2], at))
                elif regex and _SPECIAL.search(word):
                    made.append(self._pattern(word, word, "" if sensitive else "i", at))
                else:
                    made.append(Key(word, sensitive, whole))
            return made

        conditions = [(_LOGIC[0], _words(more)) for more in decorators.get("additional_keys", ())]
        if regex:
            primary, conditions = primary + [word for _, more in conditions for word in more], []
        else:
            conditions += [(_LOGIC[2], _words(one)) for one in decorators.get("exclude_keys", ())]
            if entry.get("selective") is True:
                logic = _LOGIC.get(_number(extra.get("selectiveLogic")), _LOGIC[0])
                conditions.append((logic, _words(entry.get("secondary_keys"))))
        return Entry(
            content,
            order=_number(entry.get("insertion_order")),
            always=forced or (entry.get("constant") is True and not regex),
            keys=keys(primary),
            conditions=[(test, keys(words)) for test, words in conditions if words],
            calls_others=extra.get("prevent_recursion") is not True,
            called_by_others=extra.get("exclude_recursion") is not True,
        )

    def _pattern(self, key: str, pattern: str, flags: str, at: JsonPath) -> Key:
        cause = "it is too large, or the lorebook's patterns together are"
        if (steps := self._steps + steps_of(pattern)) <= limits.PATTERN_STEPS:
            self._steps = steps
            try:
                return Key(key, pattern=compiled(pattern, flags))
            except ValueError as error:
                cause = str(error)
        self._problems.append(at.warning(f"the pattern {key!r:.60} is refused: {cause}"))
        return Key("")


def _matches(entry: Entry, found: set[Key]) -> bool:
    return entry.always or (
        not found.isdisjoint(entry.keys)
        and all(test(key in found for key in keys) for test, keys in entry.conditions)
    )


def _occurs(key: Key, form_of: Callable[[bool, bool], str], char: str, user: str) -> bool:
    word = filled(key.text, char, user) if "{{" in key.text else key.text
    way = key.case_sensitive, key.whole_word
    return bool(word) and _compared(word, *way) in form_of(*way)


def _compared(text: str, case_sensitive: bool, whole_word: bool) -> str:
    """With the ends of its words marked, a plain search finds only whole ones."""
    text = text if case_sensitive else text.casefold()
    return _WORD.sub("\x02\\g<0>\x03", text) if whole_word else text


def _undecorated(content: str) -> tuple[str, dict[str, list[str]]]:
    """The content without its `@@name value` lines, and their values by name."""
    kept, decorators = [], dict[str, list[str]]()
    for line in content.split("\n"):
        if not line.lstrip().startswith("@@"):
            kept.append(line)
        else:
            name, _, value = line.strip().lstrip("@").partition(" ")
            decorators.setdefault(name, []).append(value)
    return "\n".join(kept), decorators


def _words(value: object) -> list[str]:
    """Keys are a list, or one text with commas."""
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [word for item in items if type(item) in (str, int) and (word := str(item).strip())]


def _number(value: object) -> float:
    return float(value) if isinstance(value, int | float) else 0.0
