"""Ranks a chatlog's entries: by BM25 and the talk round each, by weight, and the later first."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date
from functools import cached_property
from heapq import nlargest
from itertools import islice
from math import log
from typing import NamedTuple

from vagus.persistence.commit import Document
from vagus.persistence.folding import fold
from vagus.persistence.search import words
from vagus.persistence.search.days import days_in
from vagus.persistence.search.index import Index, Owner, Row
from vagus.persistence.search.terms import Stems, Terms, listed
from vagus.persistence.search.weight import Weigher

K1, B = 0.9, 0.3  # BM25's, low as for short passages: a longer message is seldom a wordier one
SHORTLIST = 200
NEWEST = 5_000  # of the entries with a term; an older one counts only if another term finds it
NEAR = (-2, -1, 1, 2)  # the places round an entry, which get a share of its relevance
TO_NEAR, TO_ANSWER = 0.1, 0.6  # the second for the next one, if the entry asks something
ONE_TALK = 1_800  # seconds between two entries at most
IN_NAMED_DAYS = 2.0  # what relevance is multiplied by there
COMPARED, SOUGHT_FOR_CORRECTIONS = 10, 50
MORE_MOVING = 0.25  # in salience or likeness of mood, by which an earlier entry holds its place
Matches = dict[str, dict[int, int]]  # by term, how often each entry has it


class Search(NamedTuple):
    query: str | None
    owners: Collection[Owner] | None  # None for all
    limit: int
    weigher: Weigher
    sway: float  # the share of its relevance that the greatest weight adds to an entry
    today: date
    start: date | None = None
    end: date | None = None
    lists_repeats: bool = False  # with no query


def ranked(index: Index, search: Search) -> list[Document]:
    """The best entries first."""
    ranking = Ranking(index, search)
    has_query = search.query and search.query.strip()
    return [hit.entry for hit in (ranking.by_relevance() if has_query else ranking.by_weight())]


class Hit:
    """An entry that is in the running."""

    def __init__(self, number: int, row: Row, stems: Stems) -> None:
        self.number, self.row, self._stems = number, row, stems
        self.entry = row.entry()
        self.text = str(self.entry.get("content") or "")

    @cached_property
    def terms(self) -> set[str]:
        stems, pieces = self._stems.telling(self.text)
        return {*stems, *pieces}


class Ranking:
    def __init__(self, index: Index, search: Search) -> None:
        self.index, self.search, self.rows = index, search, index.rows
        self.stems = Stems(index.stemmer)
        owners = index.owners.keys() if search.owners is None else search.owners
        self.count = sum(index.owners[owner] for owner in owners)
        self._days = str(search.start or date.min), str(search.end or date.max)
        self._reaches_all = self.count == len(self.rows) and not (search.start or search.end)

    def by_weight(self) -> list[Hit]:
        """Only the newest and the most salient can lead."""
        rows, search = self.rows, self.search
        numbers = self.within_reach(range(len(rows) - 1, -1, -1))
        numbers = numbers if search.lists_repeats else list(self.distinct(numbers))
        most = max(SHORTLIST, search.limit)
        salient = nlargest(most, numbers, key=lambda n: rows[n].salience)
        hits = map(self.hit, sorted({*numbers[:most], *salient}, reverse=True))
        return nlargest(search.limit, hits, key=lambda hit: search.weigher.weight(hit.entry))

    def by_relevance(self) -> list[Hit]:
        query = fold(self.search.query or "")
        days = days_in(query, self.search.today)
        terms = self.stems.telling(days.rest) if days else self.stems.terms(query)
        if days:
            of_talk = listed(words.OF_TALK, self.index.stemmer)
            terms = Terms(*([term for term in own if term not in of_talk] for own in terms))
        matches = self.matches(terms)
        scores = self.with_talk_round(self.relevance(matches))
        if days:
            then = [n for n, row in enumerate(self.rows) if days.first <= row.day <= days.last]
            least = self.rarity(len(then)) / 4
            scores |= {n: IN_NAMED_DAYS * scores.get(n, 0) + least for n in self.within_reach(then)}
        hits = self.later_first(self.best(scores), matches)
        return hits[: self.search.limit]

    def hit(self, number: int) -> Hit:
        return Hit(number, self.rows[number], self.stems)

    def within_reach(self, numbers: Iterable[int]) -> list[int]:
        if self._reaches_all:
            return list(numbers)
        rows, owners, (first, last) = self.rows, self.search.owners, self._days
        return [
            n
            for n in numbers
            if first <= rows[n].day <= last and (owners is None or rows[n].owner in owners)
        ]

    def distinct(self, numbers: Iterable[int]) -> Iterator[int]:
        """The first of each phrase."""
        rows, seen = self.rows, set()
        for number in numbers:
            if (phrase := rows[number].phrase) not in seen:
                seen.add(phrase)
                yield number

    def matches(self, terms: Terms) -> Matches:
        found = {stem: self.index.with_stem(stem) for stem in terms.stems}
        found |= {piece: self.index.with_piece(piece) for piece in terms.pieces}
        if self._reaches_all:
            return found
        return {term: {n: own[n] for n in self.within_reach(own)} for term, own in found.items()}

    def rarity(self, entries: int) -> float:
        return log(1 + (max(0, self.count - entries) + 0.5) / (entries + 0.5))

    def relevance(self, matches: Matches) -> dict[int, float]:
        rows, scores = self.rows, dict[int, float]()
        least, step = K1 * (1 - B), K1 * B * len(rows) / max(1, self.index.length)
        most = max(NEWEST, self.search.limit)
        found = {n for own in matches.values() for n in islice(reversed(own), most)}
        for own in matches.values():
            rarity, before = self.rarity(len(own)), scores.get
            scores |= {
                n: before(n, 0) + rarity * own[n] / (own[n] + least + step * rows[n].length)
                for n in sorted(found & own.keys(), reverse=True)
            }
        return scores

    def with_talk_round(self, own: dict[int, float]) -> dict[int, float]:
        """An entry that has no term of the query is found only as the answer to one that has."""
        rows, scores = self.rows, own.copy()
        for number in nlargest(SHORTLIST, own, key=own.__getitem__):
            row = rows[number]
            near = (number + step for step in NEAR if 0 <= number + step < len(rows))
            for other in self.within_reach(n for n in near if _in_one_talk(row, rows[n])):
                if row.asks and other == number + 1:
                    scores[other] = scores.get(other, 0) + TO_ANSWER * own[number]
                elif other in own and rows[other].wording != row.wording:
                    scores[other] += TO_NEAR * own[number]
        return scores

    def best(self, scores: dict[int, float]) -> list[Hit]:
        """Of a phrase's repeats, the latest stands for all, with the best of their scores."""
        rows, search, sway = self.rows, self.search, self.search.sway
        newest_first = sorted(scores, reverse=True)
        latest = {rows[n].phrase: n for n in reversed(newest_first)}
        likely = sorted(newest_first, key=lambda n: -scores[n] * (1 + sway * rows[n].salience))
        weighed = {}
        for number in islice(self.distinct(likely), max(SHORTLIST, search.limit)):
            hit = self.hit(latest[rows[number].phrase])
            weighed[hit] = (
                scores[number] * (1 + sway * search.weigher.weight(hit.entry)),
                hit.number,
            )
        return sorted(weighed, key=weighed.__getitem__, reverse=True)

    def later_first(self, hits: list[Hit], matches: Matches) -> list[Hit]:
        """Moves each entry ahead of an earlier one that it supersedes."""
        found = {
            hit: {term for term, own in matches.items() if hit.number in own} & hit.terms
            for hit in hits[:SOUGHT_FOR_CORRECTIONS]
        }
        order: list[Hit] = []
        for place, hit in enumerate(found):
            # From far down, only an outright correction of the leader comes up.
            rivals = order if place < COMPARED else order[: self._corrects(hit)]
            behind = (at for at, old in enumerate(rivals) if self._supersedes(hit, old, found))
            order.insert(next(behind, place), hit)
        return order + hits[len(order) :]

    def _supersedes(self, new: Hit, old: Hit, found: dict[Hit, set[str]]) -> bool:
        """Whether it is later, of the same speaker, and about the same thing."""
        is_later = (new.row.time, new.number) > (old.row.time, old.number)
        if not (is_later and new.row.owner == old.row.owner and found[old]):
            return False
        if new.row.asks and not old.row.asks:
            return False
        if self._corrects(new):
            subject = found[old] - listed(words.EVERYDAY, self.index.stemmer) or found[old]
            return 2 * len(subject & found[new]) > len(subject)
        if not found[old] <= found[new]:
            return False
        restates = 2 * len(old.terms & new.terms) > len(old.terms) and old.terms != new.terms
        likeness = self.search.weigher.likeness
        lead = max(old.row.salience - new.row.salience, likeness(old.entry) - likeness(new.entry))
        return restates or lead < MORE_MOVING

    def _corrects(self, hit: Hit) -> bool:
        return not hit.terms.isdisjoint(listed(words.OF_CHANGE, self.index.stemmer))


def _in_one_talk(one: Row, other: Row) -> bool:
    sessions = one.session, other.session
    return abs(one.time - other.time) <= ONE_TALK and (None in sessions or len({*sessions}) == 1)
