"""The terms of a text, by which it is indexed and sought.

A term is the stem of a word. In scripts with no spaces between words, it is one character or two.
"""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from Stemmer import Stemmer

from vagus.persistence.folding import fold
from vagus.persistence.search.words import IRREGULAR, STOP_WORDS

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
MARKS = "\u0653-\u065f\u0900-\u0963\u0971-\u0df3"  # `\w` leaves them out
# These are compiled at their first use, as that takes 12 ms, and most processes never search.
WORD = f"(?:[^\\W_{UNSPACED}]+|[{MARKS}]+)+"
RUN = f"[{UNSPACED}]+"
ONE_SINGLE = f"[{SINGLE}]"
SPACED = bytes(c if chr(c).isalnum() else ord(" ") for c in range(256))


class Terms(NamedTuple):
    """Those of a query, each once and in its order."""

    stems: list[str]
    pieces: list[str]  # of runs with no spaces


class Stems(dict[str, str]):
    """Each word's stem. `latin` names the language of Latin letters. It is for one thread only."""

    def __init__(self, latin: str) -> None:
        self._latin = latin
        self._stemmers: dict[str, Stemmer] = {}

    def __missing__(self, word: str) -> str:
        language = BY_SCRIPT.get(unicodedata.name(word[0], "").partition(" ")[0], self._latin)
        if language not in self._stemmers:
            self._stemmers[language] = Stemmer(language, 0)
        regular = IRREGULAR.get(word, word) if language == "english" else word
        stem = self[word] = self._stemmers[language].stemWord(regular) or word
        return stem

    def terms(self, text: str) -> Terms:
        """Without stop words, unless there is nothing else."""
        telling = self.telling(text)
        if any(telling):
            return telling
        words, runs = split(fold(text))
        return self._distinct(words, [piece for run in runs for piece in _pieces(run)])

    def telling(self, text: str) -> Terms:
        words, runs = split(fold(text))
        pieces = (piece for run in runs for piece in _pieces(run))
        return self._distinct(
            [word for word in words if word not in STOP_WORDS],
            [piece for piece in pieces if not STOP_WORDS.issuperset(piece)],
        )

    def _distinct(self, words: list[str], pieces: list[str]) -> Terms:
        return Terms([*dict.fromkeys(map(self.__getitem__, words))], [*dict.fromkeys(pieces)])


def split(folded: str) -> tuple[list[str], list[str]]:
    """Its words, and its runs of a script that has no spaces."""
    if folded.isascii():  # three times as fast
        return folded.encode().translate(SPACED).decode().split(), []
    return re.findall(WORD, folded), re.findall(RUN, folded)


@cache
def listed(words: str, latin: str) -> frozenset[str]:
    """The terms of one of the lists in `words`."""
    return frozenset(map(Stems(latin).__getitem__, words.split()))


def _pieces(run: str) -> list[str]:
    pairs = [run[at : at + 2] for at in range(len(run) - 1)]
    return [*re.findall(ONE_SINGLE, run), *pairs] or [run]
