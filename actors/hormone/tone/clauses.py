"""Turn a message into clauses, each a list of the kinds of its phrases."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product

from vagus.actors.hormone.tone.chinese import CHINESE
from vagus.actors.hormone.tone.english import ENGLISH
from vagus.actors.hormone.tone.kinds import Kind
from vagus.actors.hormone.tone.prose import split_phrase, tokens_of_message, tokens_of_phrase

Clause = tuple[list[Kind], Kind]  # It has its phrases, and the mark or conjunction that ends it.

_MARKS = (
    dict.fromkeys(",;-()~", Kind.COMMA)
    | dict.fromkeys(".!\n", Kind.STOP)
    | {"?": Kind.QUERY, ":": Kind.COLON, "_": Kind.OTHER}
)
_ENDS = {Kind.AND, Kind.BUT, Kind.COMMA, Kind.COLON, Kind.STOP, Kind.QUERY, Kind.ELLIPSIS}


class _Phrases:
    """Phrases by their tokens, and every beginning of one, so that a search knows when to stop."""

    def __init__(self, entries: Iterable[tuple[Sequence[str], Kind]]) -> None:
        self.kinds = {tuple(tokens): kind for tokens, kind in entries if tokens}
        self.beginnings = {key[:end] for key in self.kinds for end in range(1, len(key) + 1)}

    def longest(self, tokens: tuple[str, ...], start: int) -> tuple[int, Kind | None]:
        """The end and kind of the longest phrase at `start`."""
        found: tuple[int, Kind | None] = (start, None)
        end = start + 1
        while end <= len(tokens) and (key := tokens[start:end]) in self.beginnings:
            if key in self.kinds:
                found = end, self.kinds[key]
            end += 1
        return found


def clauses_of(text: str, praise: Sequence[str], blame: Sequence[str]) -> Iterator[Clause]:
    """The clauses in order, without fillers, and with each run of unlisted words as one."""
    tables = [_english()] if text.isascii() else [_english(), _chinese()]
    if praise or blame:
        lists = (praise, Kind.USER_PRAISE), (blame, Kind.USER_BLAME)
        tables.append(_Phrases((tokens_of_phrase(p), kind) for each, kind in lists for p in each))
    clause: list[Kind] = []
    for kind in _kinds(tuple(tokens_of_message(text)), tables):
        if kind in _ENDS:
            yield clause, kind
            clause = []
        elif kind is not Kind.FILLER and (kind is not Kind.OTHER or clause[-1:] != [kind]):
            clause.append(kind)
    yield clause, Kind.STOP


def _kinds(tokens: tuple[str, ...], tables: list[_Phrases]) -> Iterator[Kind]:
    """The longest phrase wins, and of two as long, the one from the later table."""
    start = 0
    while start < len(tokens):
        end, kind = start + 1, None
        for table in tables:
            its_end, its_kind = table.longest(tokens, start)
            if its_end >= end:
                end, kind = its_end, its_kind
        yield kind or _unlisted(tokens[start])
        start = end


def _unlisted(token: str) -> Kind:
    if token.startswith(".."):
        return Kind.ELLIPSIS
    return _MARKS.get(token) or (Kind.OTHER if token[0].isalnum() else Kind.FILLER)


@cache
def _english() -> _Phrases:
    return _Phrases((phrase.split(), kind) for phrase, kind in spelled_out(ENGLISH))


@cache
def _chinese() -> _Phrases:
    return _Phrases((split_phrase(phrase), kind) for phrase, kind in spelled_out(CHINESE))


def spelled_out(words: dict[Kind, str]) -> Iterator[tuple[str, Kind]]:
    """Every phrase of a language, with each `{a|b}` replaced by each of its choices."""
    for kind, listing in words.items():
        for entry in map(str.strip, listing.split(",")):
            if "{" in entry:
                choices = [part.split("|") for part in entry.replace("}", "{").split("{")]
                yield from (("".join(parts), kind) for parts in product(*choices))
            else:
                yield entry, kind
