"""Which earlier entries bear on a message. Unlike a search, it mostly finds none.

Nobody asked, so a shared word is not enough. It must be a name, or a word that is neither everyday
nor one that this memory has often, and the entry must tell something.
"""

import re
from collections.abc import Callable
from heapq import nlargest

from vagus.persistence.folding import fold
from vagus.persistence.search import words
from vagus.persistence.search.index import Index, wording_of
from vagus.persistence.search.ranking import NEWEST, Hit, Ranking, Search
from vagus.persistence.search.terms import Terms, listed, split

MOST = 3  # entries in one turn
SHOWN_CHARS = 400  # of an entry
READ_CHARS, READ_TERMS = 2_000, 40  # of a message
CONSIDERED = 60
FEW_PHRASES, FEW_SHARE = 6, 0.01  # a word in no more phrases than either is not a usual subject
VERY_FEW, BRIEF = 3, 6
HABIT = 3  # times that a phrase is said, from which it is small talk
MOVING, OVERWHELMING = 0.2, 0.8  # a rise in salience, and a salience that needs none
MOOD_LASTS = 3_600  # seconds
BESIDE_THE_BEST = 0.5  # the least share of its score
# With a capital, in the middle of a sentence.
NAME = re.compile(r"(?<=\w )[^\W\da-z_][^\W\dA-Z_]+")
GREETED = re.compile(
    r"\b(?i:hey|hi|hello|thanks|thank you|bye|morning|night),? [A-Z]\w+(?![\w'’ ])"
)
QUESTION = re.compile(r"(?<![^.!?。！？\n])[^.!?。！？\n]*[?？]")


def bearing_on(index: Index, search: Search, is_known: Callable[[Hit], bool]) -> list[Hit]:
    """The best first. `search.query` is the message, and `is_known` tells what needs no telling."""
    ranking, message = Ranking(index, search), (search.query or "")[:READ_CHARS]
    everyday, rows = listed(words.EVERYDAY, index.stemmer), index.rows
    stems, pieces = ranking.stems.telling(about := GREETED.sub(" ", message))
    names = _names(about, ranking)
    subjects = Terms(
        [stem for stem in stems if len(stem) > 2 and (stem in names or stem not in everyday)],
        [piece for piece in pieces if _is_subject(piece) and piece not in everyday],
    )
    matches = ranking.matches(Terms(*(own[:READ_TERMS] for own in subjects)))
    few = max(FEW_PHRASES, FEW_SHARE * ranking.count)
    enough = max(CONSIDERED, round(2 * few))
    # A usual word finds only its newest entries, unless it is a name.
    found_by = {t: [*own][-(NEWEST if t in names else enough) :] for t, own in matches.items()}
    spread = {term: len({rows[n].phrase for n in own}) for term, own in found_by.items()}
    rarities = {term: ranking.rarity(len(own)) for term, own in matches.items()}
    relevance = {n: 0.0 for own in found_by.values() for n in own}
    for term, own in matches.items():
        relevance |= {n: relevance[n] + rarities[term] for n in relevance.keys() & own.keys()}

    def score(number: int) -> tuple[float, int]:
        return relevance[number] * (1 + rows[number].salience), number

    folded = fold(message)
    again = wording_of(folded, *split(folded))
    told = (n for n in sorted(relevance, reverse=True) if _may_be_news(index, n, again))
    found, own_terms = list[Hit](), {*stems, *pieces}
    for hit in map(ranking.hit, nlargest(CONSIDERED, ranking.distinct(told), key=score)):
        if found and score(hit.number)[0] < BESIDE_THE_BEST * score(found[0].number)[0]:
            break
        stated = QUESTION.sub(" ", hit.text[:SHOWN_CHARS])
        terms = {term for own in ranking.stems.telling(stated) for term in own}
        if not (shared := terms & matches.keys()):
            continue
        is_named = not shared.isdisjoint(names | _names(stated, ranking))
        is_brief = len(matches) <= BRIEF  # A long message shares some word with many entries.
        most = few if len(shared) > 1 or (is_brief and _matters(hit, stated)) else VERY_FEW
        bears = (
            is_named or _moved(index, hit.number) or min(map(spread.__getitem__, shared)) <= most
        )
        is_echo = terms - own_terms <= everyday and len(terms & own_terms) > len(terms ^ own_terms)
        if bears and (QUESTION.search(message) or not is_echo) and not is_known(hit):
            found.append(hit)
        if len(found) == 3 * MOST:
            break
    return ranking.later_first(found, matches)[:MOST]


def last_moving(index: Index, search: Search, since: float) -> Hit | None:
    """The latest entry since then that moved the being. Praise and blame are no subject."""
    ranking = Ranking(index, search)
    moving = (n for n in ranking.within_reach(range(len(index.rows))) if _moved(index, n))
    hits = (hit for hit in map(ranking.hit, moving) if not _has(hit.text, words.OF_THE_LISTENER))
    recent = (hit for hit in hits if hit.row.time > since)
    return max(recent, key=lambda hit: hit.number, default=None)


def _moved(index: Index, number: int) -> bool:
    """A mood lingers, so what is said next is as salient, without having moved anyone."""
    row, before = index.rows[number], index.rows[number - 1]
    lingering = before.salience if number and row.time - before.time < MOOD_LASTS else 0.0
    return row.salience - lingering >= MOVING or row.salience >= OVERWHELMING


def _is_subject(piece: str) -> bool:
    return len(piece) == 2 and words.STOP_WORDS.isdisjoint(piece)


def _names(text: str, ranking: Ranking) -> set[str]:
    named = " ".join(word for word in NAME.findall(text) if word.istitle())
    return {*ranking.stems.telling(named).stems} - listed(words.NO_NAMES, ranking.index.stemmer)


def _may_be_news(index: Index, number: int, again: int) -> bool:
    row = index.rows[number]
    return row.wording != again and (index.repeats[row.phrase] < HABIT or _moved(index, number))


def _matters(hit: Hit, stated: str) -> bool:
    """A note was written to be kept, and what people say of their own lives is worth keeping."""
    return hit.entry.get("role") != "user" or _has(stated, words.OF_ONESELF)


def _has(text: str, listed_words: str) -> bool:
    spaced, runs = split(fold(text))
    return not {*spaced, *"".join(runs)}.isdisjoint(listed_words.split())
