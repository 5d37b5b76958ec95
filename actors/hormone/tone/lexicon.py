"""The words of every language in `languages/`, and the kind of each phrase in a message.

docs/tone.md describes the files. A phrase is spelled out only once a message has its first word,
so a short-lived process pays for few of them.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from vagus.actors.hormone.tone.cues import Cue
from vagus.actors.hormone.tone.kinds import Kind, Role

# Each token leads to the tokens that may follow it, and "" to the kind of the phrase so far.
Trie = dict[str, Any]

_LETTER = r"[0-9_a-z\xc0-\u052f]"  # Latin, Greek and Cyrillic; other scripts go by character
_TOKEN = re.compile(rf"{_LETTER}++(?:(?:[-.@]|[/:]++){_LETTER}++)*+|\.\.+|\n|\S")
_APOSTROPHE = re.compile(r"'(?<=[a-z]')(?=[a-z])")
_STRETCHED = re.compile(r"([a-z])\1\1+")
_TYPOGRAPHY = (
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # full-width ASCII
    | dict.fromkeys("“”„«»「」『』《》", '"')
    | dict.fromkeys("‘’´", "'")
    | dict.fromkeys("\ufeff\u200b\ufe0f¡¿", "")
    | {"\xa0": " ", "：": ": ", "。": ". ", "、": ",", "…": "...", "—": " - ", "–": " - "}
    | {"【": "[", "】": "]"}
)
_MARKS = (
    dict.fromkeys(",;-()~", Kind.COMMA)
    | dict.fromkeys(".!", Kind.STOP)
    | {"\n": Kind.LINE, "?": Kind.QUERY, ":": Kind.COLON, "_": Kind.OTHER}
)
_CUE_MARKS = (
    dict.fromkeys(",;-()~", Cue.COMMA)
    | dict.fromkeys((".", "!", "?", "..", "..."), Cue.STOP)
    | {"\n": Cue.LINE, ":": Cue.COLON, "_": Cue.OTHER}
)
_CODE = re.compile(r"_|/.*/|\.(?:py|[jt]sx?|json|md|html|css|go|rs|java|sh|ya?ml|toml|txt|cs|php)$")


class _Table:
    """The entries of one table, filed under their first tokens."""

    def __init__(self, trie: Callable[[Iterable[tuple[str, Role]]], Trie]) -> None:
        self.entries: dict[str, list[tuple[str, Role]]] = defaultdict(list)
        self._trie = trie
        self.trie = cache(self._grow)

    def file(self, entry: str, role: Role) -> None:
        word = entry.partition(" ")[0]
        if word.isascii() and word.isalpha():  # the usual case, and quicker than the pattern
            self.entries[word].append((entry, role))
        elif entry.startswith("{"):
            choices, _, rest = entry[1:].partition("}")
            for choice in choices.split("|"):
                self.file((choice + rest).lstrip(), role)
        elif first := _TOKEN.match(entry):
            self.entries[first[0]].append((entry, role))

    def _grow(self, token: str) -> Trie:
        """The phrases that start with a token of `entries`."""
        entries = self.entries[token]
        return self._trie((each, role) for entry, role in entries for each in spelled_out(entry))


class Lexicon:
    """Some languages as one. Where two list a phrase, the later one decides its kind."""

    def __init__(self, languages: Sequence[Mapping[str, Any]]) -> None:
        pairs = " ".join(language.get("letters", "") for language in languages).split()
        self._letters = str.maketrans(_TYPOGRAPHY | {pair[0]: pair[1] for pair in pairs})
        self._spellings: dict[str, str] = {}
        self._endings: dict[str, Kind] = {}
        self._kinds, self._cues = _Table(self.trie), _Table(self.trie)
        for language in languages:
            self._learn(language)
        self._any_ending = tuple(self._endings)

    def plain(self, text: str) -> str:
        """The text in lower case, with one form of each letter and mark, and no apostrophes."""
        text = text.casefold()
        if not text.isascii():
            text = text.translate(self._letters)
        return _APOSTROPHE.sub("", text.replace("**", ""))

    def tokens(self, plain: str) -> list[str]:
        """The words, marks and single characters of a `plain` text, with known typos mended."""
        found = _TOKEN.findall(_STRETCHED.sub(r"\1\1", plain))
        return list(map(self._spellings.get, found, found))

    def kinds(self, tokens: Sequence[str], own: Trie) -> Iterator[Kind]:
        """The kind of each phrase. The longest wins, and of two as long, the host's `own`."""
        start, entries = 0, self._kinds.entries
        while start < len(tokens):
            token, end, kind = tokens[start], start + 1, None
            if token in entries:
                end, kind = _longest(self._kinds.trie(token), tokens, start)
            if token in own:
                its_end, its_kind = _longest(own, tokens, start)
                if its_kind and its_end >= end:
                    end, kind = its_end, its_kind
            yield kind or _MARKS.get(token) or self._unlisted(token)
            start = end

    def cues(self, tokens: Sequence[str]) -> str:
        """The cue of each phrase, as one string. The longest phrase wins."""
        found, end, entries, other = [], 0, self._cues.entries, Cue.OTHER
        for start, token in enumerate(tokens):
            if start < end:
                continue
            cue = None
            if token in entries:
                end, cue = _longest(self._cues.trie(token), tokens, start)
            found.append(cue or (other if token.isalnum() else _cue_of_signs(token)))
        return "".join(found)

    def trie(self, phrases: Iterable[tuple[str, Role]]) -> Trie:
        """An index of `plain` phrases."""
        root: Trie = {}
        for phrase, kind in phrases:
            node = root
            for token in self.tokens(phrase.strip()):
                node = node.setdefault(token, {})
            node[""] = kind
        return root

    def _learn(self, language: Mapping[str, Any]) -> None:
        for word in language.get("mistyped", "").split():
            self._spellings |= dict.fromkeys(_typos(word), word)
        for word, spellings in language.get("spellings", {}).items():
            self._spellings |= dict.fromkeys(spellings.split(), word)
        for ending, name in language.get("endings", {}).items():
            self._endings[ending] = Kind[name.upper()]
        for table, index, roles in ("phrases", self._kinds, Kind), ("feelings", self._cues, Cue):
            for name, listing in language.get(table, {}).items():
                role = roles[name.upper()]
                for entry in self.plain(listing).split(","):
                    index.file(entry.strip(), role)

    def _unlisted(self, token: str) -> Kind:
        if token.endswith(self._any_ending):
            return next(kind for end, kind in self._endings.items() if token.endswith(end))
        if token[0].isalnum():
            return Kind.OTHER
        return Kind.ELLIPSIS if token.startswith("..") else Kind.FILLER


def lexicon_for(text: str) -> Lexicon:
    """The lexicon of the languages that the text could be in."""
    return _lexicon("latin" if text.isascii() else "*")


@lru_cache(maxsize=32)
def own_words(lexicon: Lexicon, praise: tuple[str, ...], blame: tuple[str, ...]) -> Trie:
    """The index of a host's own phrases."""
    lists = (praise, Kind.USER_PRAISE), (blame, Kind.USER_BLAME)
    return lexicon.trie((lexicon.plain(phrase), kind) for each, kind in lists for phrase in each)


def languages(script: str = "*") -> dict[str, dict[str, Any]]:
    """Each language's file by its name. English is last, as most messages have some of it."""
    found = Path(__file__).with_name("languages").glob(f"{script}/*.toml")
    paths = sorted(found, key=lambda path: (path.stem == "en", path.stem))
    return {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}


def spelled_out(entry: str) -> Iterator[str]:
    """Every phrase of an entry, with each `{a|b}` replaced by each of its choices."""
    choices = [part.split("|") for part in entry.replace("}", "{").split("{")]
    return map("".join, product(*choices))


@cache
def _lexicon(script: str) -> Lexicon:
    return Lexicon(list(languages(script).values()))


def _longest(node: Trie, tokens: Sequence[str], start: int) -> tuple[int, Any]:
    found = (start + 1, None)
    while start < len(tokens) and tokens[start] in node:
        node = node[tokens[start]]
        start += 1
        if "" in node:
            found = start, node[""]
    return found


def _cue_of_signs(token: str) -> Cue:
    """The cue of an unlisted token that is no plain word."""
    if token in _CUE_MARKS:
        return _CUE_MARKS[token]
    if len(token) == 1:
        return Cue.FILLER
    return Cue.TECH if _CODE.search(token) else Cue.OTHER


def _typos(word: str) -> Iterator[str]:
    """The word with a letter doubled, or with two neighbours swapped."""
    for at, letter in enumerate(word):
        yield word[:at] + letter + word[at:]
        yield word[:at] + word[at + 1 : at + 2] + letter + word[at + 2 :]
