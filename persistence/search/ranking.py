"""Ranks a chatlog's entries by BM25, with their weight deciding among those of like relevance.

Only a shortlist is parsed. It is picked by the same formula, on what the bytes of a line show.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from math import log
from typing import Any, NamedTuple

import msgspec

from vagus.persistence.commit import Document
from vagus.persistence.folding import Block
from vagus.persistence.logs import entries
from vagus.persistence.search.candidates import USUAL_ROLES, Candidate, candidates
from vagus.persistence.search.terms import Query
from vagus.persistence.search.weight import Weigher

K1, B = 0.9, 0.3  # BM25's, low as for short passages: a longer message is seldom a wordier one
SHORTLIST = 400
NOTED_LINES = 5_000
SALIENCE = re.compile(rb'"salience": ?([01](?:\.\d+)?)')


class Search(NamedTuple):
    query: str | None
    speaker: str | None
    limit: int
    weigher: Weigher
    sway: float  # the share of its relevance that the greatest weight adds to an entry
    stemmer: str


def ranked(blocks: Iterable[bytes], search: Search, place: str) -> list[Document]:
    """The best entries first. `blocks` has the newest first, and warnings name `place`."""
    if search.speaker is not None:
        blocks = filter(None, (_lines_of(search.speaker, block) for block in blocks))
    if search.query and search.query.strip():
        return _by_relevance(list(blocks), Query(search.query, search.stemmer), search, place)
    lines = _newest_and_most_salient(blocks, search.limit)
    return nlargest(search.limit, _parsed(lines, search, place), key=search.weigher.weight)


def _by_relevance(blocks: list[bytes], query: Query, search: Search, place: str) -> list[Document]:
    found, frequencies = candidates(blocks, query, max(NOTED_LINES, 4 * search.limit))
    count = sum(block.count(b"\n") for block in blocks)
    rarities = [log(1 + (max(0, count - n) + 0.5) / (n + 0.5)) for n in frequencies]
    shortlist = _shortlist(found, rarities, max(SHORTLIST, 2 * search.limit), search.sway)
    listed = list(_parsed((one.block.line(one.span) for one in shortlist), search, place))
    texts = list(map(_text_of, listed))
    usual = sum(map(len, texts)) / max(1, len(texts)) or 1
    rarity_of = {term.text: rarity for term, rarity in zip(query.terms, rarities, strict=True)}
    scores = {}
    for index, (entry, text) in enumerate(zip(listed, texts, strict=True)):
        damping = K1 * (1 - B + B * len(text) / usual)
        counts = query.counts(text).items()
        if relevance := sum(rarity_of.get(term, 0) * n / (n + damping) for term, n in counts):
            scores[index] = relevance * (1 + search.sway * search.weigher.weight(entry))
    return [listed[index] for index in nlargest(search.limit, scores, key=scores.__getitem__)]


def _shortlist(
    found: list[Candidate], rarities: Sequence[float], most: int, sway: float
) -> list[Candidate]:
    """In the order in which they came, so that of two equals the newer stays first."""
    if len(found) <= most:
        return found
    usual = sum(end - start for _, (start, end), _ in found) / len(found)
    scores = []
    for block, (start, end), terms in found:
        score = sum([rarities[term] for term in terms]) / (1 + B * (end - start) / usual)
        salient = SALIENCE.search(block.text, start, end)
        scores.append(score * (1 + sway * float(salient[1])) if salient else score)
    best = sorted(range(len(found)), key=scores.__getitem__, reverse=True)[:most]
    return [found[index] for index in sorted(best)]


def _text_of(entry: Document) -> str:
    """A question often names who said it."""
    role = None if entry.get("role") in USUAL_ROLES else entry.get("role")
    return " ".join(
        str(part) for part in (role, entry.get("speaker"), entry.get("content")) if part
    )


def _parsed(lines: Iterable[bytes], search: Search, place: str) -> Iterator[Document]:
    found = entries(lines, place)
    return (e for e in found if search.speaker is None or e.get("speaker") == search.speaker)


def _lines_of(speaker: str, raw: bytes) -> bytes:
    block, name = Block(raw, fold=False), msgspec.json.encode(speaker)
    if raw.count(b'"speaker":' + name) == raw.count(b"\n") > 1:
        return raw
    return b"".join([raw[start : end + 1] for start, end in block.spans_with(name)])


def _newest_and_most_salient(blocks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """The entries of one block are of much the same age, so only its most salient can lead."""
    room = max(SHORTLIST, limit)
    for block in blocks:
        if room <= 0 and b'"salience"' not in block:
            continue
        lines = block.rstrip().split(b"\n")
        newest_first = range(len(lines) - 1, -1, -1)
        chosen = {*newest_first[: max(0, room)]}
        if len(chosen) < len(lines):
            chosen.update(nlargest(limit, newest_first, key=_saliences(block, lines).__getitem__))
        room -= len(lines)
        yield from (lines[index] for index in sorted(chosen, reverse=True))


class _Salient(msgspec.Struct, gc=False):
    salience: float = 0.0


def _saliences(block: bytes, lines: list[bytes]) -> list[float]:
    try:
        if len(rows := _decode_saliences(block)) == len(lines):
            return [row.salience for row in rows]
    except (ValueError, RecursionError):
        pass
    found: Iterable[Any] = map(SALIENCE.search, lines)  # slower, but damage does not stop it
    return [float(match[1]) if match else 0.0 for match in found]


_decode_saliences = msgspec.json.Decoder(_Salient).decode_lines
