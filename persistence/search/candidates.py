"""Goes through a chatlog's bytes once, for the lines that have a query's terms.

Looking for a term is quick, and noting a line that has it is not. So in a large chatlog the most
common terms are given up on the way: from then on they count only in lines that another term finds.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vagus.persistence.folding import Block, Span, is_cased
from vagus.persistence.search.terms import WORD, Query, Term

ENOUGH = 200  # lines with a term, from which its share of all lines is known
USUAL_ROLES = ("user", "assistant", "memory", "system")
# What nearly every line has, whatever was said.
FRAME = (
    *(f'"{key}":'.encode() for key in ("ts", "hash", "role", "speaker", "content")),
    *(f'"{key}":'.encode() for key in ("feeling", "valence", "arousal", "salience")),
    *(f'"{role}"'.encode() for role in USUAL_ROLES),
)
IN_NUMBERS = re.compile(rb"[0-9a-f]{1,3}|\d+")  # as times and hashes have these by chance
LETTERS = re.compile(rb"[0-9a-z\x80-\xff]{0,200}")
SPACED = bytes(c if chr(c).isascii() and chr(c).isalnum() else ord(" ") for c in range(256))
Places = dict[bytes, list[int]]  # where needles were found in a block


class Candidate(NamedTuple):
    block: Block
    span: Span
    terms: list[int]  # by their places in the query


class Candidates(NamedTuple):
    found: list[Candidate]  # the newest first
    frequencies: list[float]  # how many lines have each term


def candidates(blocks: Sequence[bytes], query: Query, budget: int) -> Candidates:
    """`blocks` has the newest first. About `budget` lines are noted at most."""
    finders = [_Finder(index, term, query) for index, term in enumerate(query.terms)]
    active, given_up = finders.copy(), list[_Finder]()
    fold = any(is_cased(term.text) for term in query.terms)
    total, found = sum(map(len, blocks)), list[Candidate]()
    for raw in blocks:
        if not active:
            break
        block, lines, known = Block(raw, fold), dict[Span, list[int]](), Places()
        for finder in active:
            for span in finder.spans(block, known):
                lines.setdefault(span, []).append(finder.index)
        for finder in given_up:
            for needle in finder.needles(block) if lines else ():
                for (start, end), terms in lines.items():
                    if block.text.find(needle, start, end) >= 0:
                        terms.append(finder.index)
        found += [Candidate(block, span, lines[span]) for span in sorted(lines, reverse=True)]
        while active and sum(finder.expected(total) for finder in active) > budget:
            common = max(active, key=lambda finder: finder.lines)
            is_last = not any(finder.lines for finder in active if finder is not common)
            if common.lines < (budget if is_last else ENOUGH) and len(found) < 2 * budget:
                break
            active.remove(common)
            given_up.append(common)
    return Candidates(found, [finder.expected(total) for finder in finders])


class _Finder:
    """Finds one term, and counts the lines that have it."""

    def __init__(self, index: int, term: Term, query: Query) -> None:
        self.index, self.lines, self._searched = index, 0, 0
        self._term, self._query = term, query
        self._plain = [start.encode() for start in term.starts]
        starts = {*term.starts, *(start.replace("ss", "ß") for start in term.starts)}
        cases = {case for s in starts for case in (s, s.title(), s.upper()) if not case.isascii()}
        self._escaped = sorted({json.dumps(case)[1:-1].lower().encode() for case in cases})
        self._noisy = {
            needle
            for needle in self._plain
            if IN_NUMBERS.fullmatch(needle) or any(needle in part for part in FRAME)
        }
        self._verdicts: dict[bytes, bool] = {}

    def expected(self, total: int) -> float:
        """How many lines would have it in so many bytes."""
        return self.lines * total / max(1, self._searched)

    def needles(self, block: Block) -> list[bytes]:
        return self._plain + self._escaped if self._escaped and block.has_escapes else self._plain

    def spans(self, block: Block, known: Places) -> set[Span]:
        spans = set()
        for needle in self.needles(block):
            is_sure = not self._term.is_word or needle in self._escaped
            if needle in self._noisy:
                places = list(_word_starts(block.text, needle))
            elif (first := known.get(needle[:3])) is not None:  # a pair, after its first character
                places = [place for place in first if block.text.startswith(needle, place)]
            else:
                places = known[needle] = list(_places(block.text, needle))
            for place in places:
                if is_sure or self._is_at(block.text, place):
                    spans.add(block.span_at(place))
        self.lines += len(spans)
        self._searched += len(block.raw)
        return spans

    def _is_at(self, text: bytes, place: int) -> bool:
        before = text[place - 1 : place]
        if before.isalnum() and b"\\" not in text[max(0, place - 6) : place]:
            return False
        start = place if before.isascii() else place - 2  # with the letter before, if it is one
        letters = LETTERS.match(text, start)[0]  # type: ignore[index]
        if (verdict := self._verdicts.get(letters)) is None:
            stems = map(self._query.stem, re.findall(WORD, letters.decode(errors="replace")))
            verdict = self._verdicts[letters] = self._term.text in stems
        return verdict or text.startswith(b"\\u", start + len(letters))


def _places(text: bytes, needle: bytes) -> Iterator[int]:
    place = -1
    while (place := text.find(needle, place + 1)) >= 0:
        yield place


def _word_starts(text: bytes, needle: bytes) -> Iterator[int]:
    """Leaves out, in bulk, the places that are in the frame or in the middle of a word."""
    for part in FRAME:
        if part[1:].startswith(needle):
            text = text.replace(part, b" " * len(part))
    spaced = text.translate(SPACED)
    for before in (b" ", b" n"):  # A line break is written as \n.
        for place in _places(spaced, before + needle + (b" " if needle.isdigit() else b"")):
            yield place + len(before)
