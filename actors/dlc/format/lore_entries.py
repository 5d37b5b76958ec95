"""Reads a lorebook's entries, and notes what in them will not take effect."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from vagus.actors.dlc.format.lore_keys import Key
from vagus.actors.dlc.format.patterns import compiled, steps_of
from vagus.actors.dlc.format.written import JsonPath
from vagus.bus import limits
from vagus.persistence.card_files import Problem

MOST_NOTES = 10_000  # of what will not take effect, which a loaded card keeps
Logic = Callable[[Iterable[bool]], bool]
# SillyTavern's `selectiveLogic`: what it asks of the secondary keys.
_LOGIC: dict[float, Logic] = {
    0: any,
    1: lambda found: not all(found),
    2: lambda found: not any(found),
    3: all,
}
_SLASHED = re.compile(r"/(.+)/([dgimsuvy]*)", re.DOTALL)
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")
_TAVERN_MARKS = ("selectiveLogic", "display_index", "useProbability", "delay_until_recursion")
_OUTLET = 7  # SillyTavern's `position` of an entry that only a macro puts in the prompt
_DECORATORS = {"activate", "dont_activate", "additional_keys", "exclude_keys"}
_NUMBERED = {"activate_only_after", "activate_only_every", "is_greeting", "scan_depth"}
_STAYS = "an entry is told once, and stays in the history"
_PLACED = "lore always follows the user's message"
_CHAT_ONLY = "keys are sought only in the chat"
_UNHEEDED = {
    "sticky": _STAYS,
    "cooldown": _STAYS,
    "role": _PLACED,
    "vectorized": "only keys call up an entry",
    "automation_id": "nothing in a card is run",
    "risu_activationPercent": "write `probability`",
    "match_persona_description": _CHAT_ONLY,
    "match_character_description": _CHAT_ONLY,
    "match_character_personality": _CHAT_ONLY,
    "match_character_depth_prompt": _CHAT_ONLY,
    "match_scenario": _CHAT_ONLY,
    "match_creator_notes": _CHAT_ONLY,
}


class Entry(NamedTuple):
    at: JsonPath
    content: str
    order: float
    priority: float  # The lowest go first when the budget is spent. Infinite if it is exempt.
    always: bool
    keys: list[Key]
    # Each is a test of which of its keys were found, and all must pass.
    conditions: list[tuple[Logic, list[Key]]]
    calls_others: bool
    called_by_others: bool
    level: float  # If not 0, it waits for entries to call others, and for those of lower levels.
    probability: float  # in percent
    groups: list[str]
    weight: float
    overrides: bool
    scored: bool
    delay: float  # in messages
    after: float  # in replies, as is `every`
    every: float
    greeting: float | None


class Fields:
    """An object's fields, and its `extensions`. Tools fill these loosely, as with "5" for 5."""

    def __init__(self, written: Mapping[str, Any], at: JsonPath, unheeded: list[Problem]) -> None:
        self._own, self.at, self._unheeded = written, at, unheeded
        self.extensions = written["extensions"] if type(written.get("extensions")) is dict else {}

    def part(self, written: object, at: JsonPath) -> "Fields":
        if written and not isinstance(written, dict):
            self._add(at, "it has no effect: expected an object")
        return Fields(written if isinstance(written, dict) else {}, at, self._unheeded)

    def get(self, key: str) -> Any:
        value = self.extensions.get(key)
        return self._own.get(key) if value is None else value

    def number(self, key: str, default: float = 0) -> float:
        number = _number(value := self.get(key))
        if number is None and value not in (None, ""):
            self.note(key, f"expected a number, not {value!r:.40}")
        return default if number is None else number

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.get(key)
        flag = {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower())
        if flag is None and value not in (None, ""):
            self.note(key, f"expected true or false, not {value!r:.40}")
        return default if flag is None else flag

    def words(self, key: str) -> list[str]:
        if not isinstance(value := self.get(key), str | list | None):
            self.note(key, f"expected a list of texts, not {value!r:.40}")
        return _words(value)

    def note(self, key: str, cause: str) -> None:
        at = self.at if self.extensions.get(key) is None else self.at.child("extensions")
        self._add(at.child(key), f"it has no effect: {cause}")

    def never(self, cause: str) -> None:
        self._add(self.at, f"it is never called up: {cause}")

    def _add(self, at: JsonPath, message: str) -> None:
        if len(self._unheeded) < MOST_NOTES:
            self._unheeded.append(at.warning(message))


def is_taverns(entry: Fields) -> bool:
    """Whether SillyTavern wrote it, whose shipped settings then hold where it is silent."""
    return any(mark in entry.extensions for mark in _TAVERN_MARKS)


class EntryReader:
    """Reads the entries of one book, whose patterns have one allowance together."""

    def __init__(self, depth: float, problems: list[Problem]) -> None:
        self._depth, self._problems, self.steps = depth, problems, 0

    def read(self, entry: Fields) -> Entry | None:
        content = entry.get("content")
        if not entry.flag("enabled", True) or content is None:
            return None
        if not isinstance(content, str):
            entry.never("its content is not text")
            return None
        content, decorators = _undecorated(content, entry)
        forced = "activate" in decorators
        if ("dont_activate" in decorators and not forced) or _is_for_elsewhere(entry):
            return None
        numbers = {n: _number(decorators[n][0]) or 0 for n in _NUMBERED & decorators.keys()}
        numbers = {} if forced else numbers
        depth = max(0, int(numbers.get("scan_depth", entry.number("scan_depth", self._depth))))
        keys, conditions, regex = self._keys(entry, decorators, depth)
        always = forced or (entry.flag("constant") and not regex)
        if not (always or keys):
            entry.never("it has no keys, and is not constant")
        elif not (always or depth) and is_taverns(entry):
            entry.never("its scan_depth is 0")
            return None
        _note_unheeded(entry)
        order, level = entry.number("insertion_order"), entry.get("delay_until_recursion")
        return Entry(
            entry.at,
            content,
            order=order,
            priority=math.inf if entry.flag("ignore_budget") else entry.number("priority", order),
            always=always,
            keys=keys,
            conditions=conditions,
            calls_others=not entry.flag("prevent_recursion"),
            called_by_others=not entry.flag("exclude_recursion"),
            level=_number(level) or entry.flag("delay_until_recursion"),
            probability=(
                entry.number("probability", 100) if entry.flag("useProbability", True) else 100
            ),
            groups=list(dict.fromkeys(entry.words("group"))),
            weight=min(max(0, entry.number("group_weight", 100)), 1e9),
            overrides=entry.flag("group_override"),
            scored=entry.flag("use_group_scoring"),
            delay=entry.number("delay"),
            after=numbers.get("activate_only_after", 0),
            every=numbers.get("activate_only_every") or 1,
            greeting=numbers.get("is_greeting"),
        )

    def _keys(
        self, entry: Fields, decorators: dict[str, list[str]], depth: int
    ) -> tuple[list[Key], list[tuple[Logic, list[Key]]], bool]:
        """Its keys, its conditions, and whether it is one of version 3's entries of patterns."""
        # SillyTavern sets `use_regex` on every entry, and means only keys written as /…/.
        tavern, asked = is_taverns(entry), entry.flag("use_regex")
        sensitive, whole = entry.flag("case_sensitive"), entry.flag("match_whole_words", tavern)
        primary, secondary = entry.words("keys"), entry.words("secondary_keys")
        regex = asked and not tavern and any(map(_SPECIAL.search, primary))

        def key(word: str) -> Key:
            if (asked or tavern) and (slashed := _SLASHED.fullmatch(word)):
                return self._pattern(word, Key(slashed[1], depth, flags=slashed[2]), entry.at)
            if regex and _SPECIAL.search(word):
                return self._pattern(
                    word, Key(word, depth, flags="" if sensitive else "i"), entry.at
                )
            return Key(word, depth, sensitive, whole)

        conditions = [(_LOGIC[0], _words(more)) for more in decorators.get("additional_keys", ())]
        if regex:
            primary, conditions = primary + [word for _, more in conditions for word in more], []
            unused = {"constant": entry.flag("constant"), "secondary_keys": secondary}
            for name, value in (unused | {"content": "exclude_keys" in decorators}).items():
                if value:
                    what = "@@exclude_keys" if name == "content" else "it"
                    entry.note(name, f"version 3 ignores {what} beside `use_regex`")
        else:
            conditions += [(_LOGIC[2], _words(one)) for one in decorators.get("exclude_keys", ())]
            if entry.flag("selective"):
                conditions.append((_LOGIC.get(entry.number("selectiveLogic"), any), secondary))
            elif secondary:
                entry.note("secondary_keys", "`selective` is not true")
        tests = [(logic, list(map(key, words))) for logic, words in conditions if words]
        return list(map(key, primary)), tests, regex

    def _pattern(self, written: str, key: Key, at: JsonPath) -> Key:
        cause = "it is too large, or the lorebook's patterns together are"
        if (steps := self.steps + steps_of(key.text)) <= limits.PATTERN_STEPS:
            self.steps = steps
            try:
                return key._replace(pattern=compiled(key.text, key.flags))
            except ValueError as error:
                cause = str(error)
        self._problems.append(at.warning(f"the pattern {written!r:.60} is refused: {cause}"))
        return Key("")


def _is_for_elsewhere(entry: Fields) -> bool:
    if (triggers := entry.words("triggers")) and "normal" not in triggers:
        entry.never("its `triggers` leave out a normal reply")
    elif entry.get("position") == _OUTLET:
        entry.never("it is for an outlet, and there are none")
    else:
        return False
    return True


def _note_unheeded(entry: Fields) -> None:
    for name, cause in _UNHEEDED.items():
        if entry.get(name):
            entry.note(name, cause)
    if entry.get("position") not in (None, "", 0, 1, "before_char", "after_char"):
        entry.note("position", _PLACED)


def _undecorated(content: str, entry: Fields) -> tuple[str, dict[str, list[str]]]:
    """The content without its `@@name value` lines, and the values of those that apply."""
    kept, decorators, is_met = [], dict[str, list[str]](), False
    for line in content.split("\n"):
        if not (written := line.strip()).startswith("@@"):
            kept.append(line)
        elif not (is_met and written.startswith("@@@")):  # That is a fallback for the line above.
            name, _, value = written.lstrip("@").partition(" ")
            if is_met := name in _DECORATORS or (name in _NUMBERED and _number(value) is not None):
                decorators.setdefault(name, []).append(value)
            else:
                cause = "needs a number" if name in _NUMBERED else "is not supported"
                entry.note("content", f"the decorator @@{name:.60} {cause}")
    return "\n".join(kept), decorators


def _words(value: object) -> list[str]:
    """Keys are a list, or one text with commas."""
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [word for item in items if type(item) in (str, int) and (word := str(item).strip())]


def _number(value: Any) -> float | None:
    try:
        return number if math.isfinite(number := float(value)) else None
    except (TypeError, ValueError, OverflowError):
        return None
