"""The words of every language in `languages/`, and the kind of each phrase in a message.

docs/tone.md describes the files. A phrase is spelled out only once a message has its first word,
so a short-lived process pays for few of them.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from vagus.actors.hormone.tone.kinds import Kind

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


class Lexicon:
    """Some languages as one. Where two list a phrase, the later one decides its kind."""

    def __init__(self, languages: Sequence[Mapping[str, Any]]) -> None:
        pairs = " ".join(language.get("letters", "") for language in languages).split()
        self._letters = str.maketrans(_TYPOGRAPHY | {pair[0]: pair[1] for pair in pairs})
        self._spellings: dict[str, str] = {}
        self._endings: dict[str, Kind] = {}
        self._entries: dict[str, list[tuple[str, Kind]]] = defaultdict(list)
        self._tries: dict[str, Trie] = {}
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
        start, entries = 0, self._entries
        while start < len(tokens):
            token, end, kind = tokens[start], start + 1, None
            if token in entries:
                end, kind = _longest(self._tries.get(token) or self._grow(token), tokens, start)
            if token in own:
                its_end, its_kind = _longest(own, tokens, start)
                if its_kind and its_end >= end:
                    end, kind = its_end, its_kind
            yield kind or _MARKS.get(token) or self._unlisted(token)
            start = end

    def trie(self, phrases: Iterable[tuple[str, Kind]]) -> Trie:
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
        for name, listing in language["phrases"].items():
            kind = Kind[name.upper()]
            for entry in self.plain(listing).split(","):
                self._file(entry.strip(), kind)

    def _file(self, entry: str, kind: Kind) -> None:
        """Files an entry under its first token."""
        word = entry.partition(" ")[0]
        if word.isascii() and word.isalpha():  # the usual case, and quicker than the pattern
            self._entries[word].append((entry, kind))
        elif entry.startswith("{"):
            choices, _, rest = entry[1:].partition("}")
            for choice in choices.split("|"):
                self._file((choice + rest).lstrip(), kind)
        elif first := _TOKEN.match(entry):
            self._entries[first[0]].append((entry, kind))

    def _grow(self, token: str) -> Trie:
        entries = self._entries[token]
        trie = self.trie((each, kind) for entry, kind in entries for each in spelled_out(entry))
        self._tries[token] = trie
        return trie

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


def _longest(node: Trie, tokens: Sequence[str], start: int) -> tuple[int, Kind | None]:
    found: tuple[int, Kind | None] = (start + 1, None)
    while start < len(tokens) and tokens[start] in node:
        node = node[tokens[start]]
        start += 1
        if "" in node:
            found = start, node[""]
    return found


def _typos(word: str) -> Iterator[str]:
    """The word with a letter doubled, or with two neighbours swapped."""
    for at, letter in enumerate(word):
        yield word[:at] + letter + word[at:]
        yield word[:at] + word[at + 1 : at + 2] + letter + word[at + 2 :]
