"""The terms of a query, and how often a text has them.

A term is the stem of a word. In scripts with no spaces between words, it is one character or two.
"""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from Stemmer import Stemmer

BY_SCRIPT = {
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "TAMIL": "tamil",
}
# One character means something in Han, Hangul and emoji, but not in kana or the likes of Thai.
SINGLE = "\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af\U0001f300-\U0001faff"
UNSPACED = f"{SINGLE}\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc"
MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0971-\u0df3"  # `\w` leaves them out
# These are compiled at their first use, as that takes 12 ms, and most processes never search.
WORD = f"(?:[^\\W_{UNSPACED}]+|[{MARKS}]+)+"
RUN = f"[{UNSPACED}]+"
ONE_SINGLE = f"[{SINGLE}]"
STOP_WORDS = frozenset(
    """
    a about am an and any are as at be been being but by can could d did do does for from had has
    have he her hers him his how i if in into is it its ll m me my of on or our re s she should so
    some t than that the their them then there these they this those to us ve was we were what when
    where which who whom whose why with would you your
    а бы был была были было в во вы где да же за и из к как какая какие какой когда кто ли меня мне
    мой моя мы на не но о об он она они от по про с со ты у что это я
    的 了 是 在 我 你 他 她 它 们 吗 呢 吧 啊 什 么 哪 这 那 个 有 和 也 就 都 怎 谁
    """.split()  # noqa: SIM905
)


class Term(NamedTuple):
    text: str
    starts: tuple[str, ...]  # each word with this stem begins with one of these
    is_word: bool = True


class Query:
    """`stemmer` names the language of words in Latin letters. It is for one thread only."""

    def __init__(self, text: str, stemmer: str) -> None:
        self._latin = stemmer
        self._stemmers: dict[str, Stemmer] = {}
        self._stems: dict[str, str] = {}
        folded = text.casefold()
        folded = " ".join({folded: 0, unicodedata.normalize("NFKC", text).casefold(): 0})
        words = re.findall(WORD, folded)
        pieces = [piece for run in re.findall(RUN, folded) for piece in _pieces(run)]
        telling = (
            [w for w in words if w not in STOP_WORDS],
            [p for p in pieces if {*p} - STOP_WORDS],
        )
        if any(telling):
            words, pieces = telling
        starts: dict[str, set[str]] = {}
        for word in words:
            starts.setdefault(self.stem(word), set()).update(_starts(word, self.stem(word)))
        self._pieces = list(dict.fromkeys(pieces))
        self._starts = tuple({start for own in starts.values() for start in own})
        self.terms = [Term(stem, tuple(sorted(own))) for stem, own in starts.items()]
        self.terms += [Term(piece, (piece,), is_word=False) for piece in self._pieces]

    def stem(self, word: str) -> str:
        if word not in self._stems:
            language = BY_SCRIPT.get(unicodedata.name(word[0], "").partition(" ")[0], self._latin)
            if language not in self._stemmers:
                self._stemmers[language] = Stemmer(language, 0)
            self._stems[word] = self._stemmers[language].stemWord(word) or word
        return self._stems[word]

    def counts(self, text: str) -> Counter[str]:
        """How often `text` has each term. Other words that begin alike may be counted too."""
        folded, starts = text.casefold(), self._starts
        words = re.findall(WORD, folded) if starts else ()
        counts = Counter([self.stem(word) for word in words if word.startswith(starts)])
        for piece in self._pieces:
            if piece in folded:
                counts[piece] = folded.count(piece)
        return counts


def _pieces(run: str) -> list[str]:
    pairs = [run[at : at + 2] for at in range(len(run) - 1)]
    return [*re.findall(ONE_SINGLE, run), *pairs] or [run]


def _starts(word: str, stem: str) -> set[str]:
    """A stem may end unlike its words: "happi" is that of "happy", and "hope" of "hoping"."""
    if len(stem) > 3 and stem.endswith(("e", "i", "bl")):
        starts = {stem[:-1]}
    else:
        starts = {stem, f"{stem[:-1]}y"} if stem.endswith("i") and stem != "i" else {stem}
    if "е" in stem:  # The stemmer writes it for "ё" too.
        starts |= {f"{stem[:at]}ё{stem[at + 1 :]}" for at, one in enumerate(stem) if one == "е"}
    return starts if word.startswith(tuple(starts)) else starts | {word[: max(3, len(stem))]}
