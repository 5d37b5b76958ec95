"""Finds a lorebook's keys in messages."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from vagus.actors.dlc.format.macros import filled
from vagus.actors.dlc.format.patterns import Matcher, compiled, steps_of
from vagus.bus import limits

# As in SillyTavern, only ASCII makes words, so one is found between Chinese characters.
_NO_LETTER = re.compile(r"\W", re.ASCII)
_UNSPACED = "\u0e00"  # From Thai on, a key's script may have no spaces to end its words.


class Key(NamedTuple):
    text: str
    depth: int = 1  # how many of the latest messages it is sought in
    case_sensitive: bool = False
    whole_word: bool = False
    pattern: Any = None
    flags: str = ""


class Scan:
    """Some texts, the latest first, in which keys are sought."""

    def __init__(self, texts: Sequence[str], char: str, user: str, matcher: Matcher) -> None:
        self._texts, self._names, self._matcher = texts, (char, user), matcher
        self._forms: dict[tuple[bool, bool], tuple[str, list[int]]] = {}

    def found(self, keys: Iterable[Key], *, at_any_depth: bool = False) -> set[Key]:
        most = len(self._texts)
        return {
            key for key in keys if self._has(key, most if at_any_depth else min(most, key.depth))
        }

    def _has(self, key: Key, depth: int) -> bool:
        has_macro = "{{" in key.text
        if key.pattern:
            pattern = _with_names(key.text, key.flags, *self._names) if has_macro else key.pattern
            text, ends = self._form(True, False)
            return bool(depth and pattern) and self._matcher.finds(pattern, text[: ends[depth] - 1])
        word = filled(key.text, *self._names).strip() if has_macro else key.text
        whole = key.whole_word and len(word.split()) == 1  # SillyTavern finds a phrase anywhere.
        text, ends = self._form(key.case_sensitive, whole)
        sought = _compared(word, key.case_sensitive, whole)
        if whole:
            sought = sought[word[0] >= _UNSPACED : -1 if word[-1] >= _UNSPACED else None]
        return bool(word) and text.find(sought, 0, ends[depth]) >= 0

    def _form(self, case_sensitive: bool, whole_word: bool) -> tuple[str, list[int]]:
        """The texts as one, and where each ends."""
        if (key := (case_sensitive, whole_word)) not in self._forms:
            parts = [_compared(text, case_sensitive, whole_word) for text in self._texts]
            ends = accumulate((len(part) + 1 for part in parts), initial=0)
            self._forms[key] = "\n".join(parts), list(ends)
        return self._forms[key]


def _compared(text: str, case_sensitive: bool, whole_word: bool) -> str:
    """With a mark wherever a word may start or end, a plain search finds only whole ones."""
    text = text if case_sensitive else text.casefold()
    return "\x02" + _NO_LETTER.sub("\x03\\g<0>\x02", text) + "\x03" if whole_word else text


@lru_cache(maxsize=256)
def _with_names(source: str, flags: str, char: str, user: str) -> Any:
    """A pattern with the names in it, or None if they make it too large."""
    named = filled(source, re.escape(char), re.escape(user))
    try:
        room = min(limits.PATTERN_STEPS, 10 * steps_of(source))
        return compiled(named, flags) if steps_of(named) <= room else None
    except ValueError:
        return None
