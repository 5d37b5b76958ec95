"""How well `tone_of` reads labelled messages, beside a learned linear classifier.

    python -m bench.tone GOEMOTIONS_FOLDER [MESSAGES.tsv ...]

The folder has GoEmotions' train.tsv and dev.tsv. Each further file has a heading, then lines of
praise, blame or none, a tab, and a message in which `\\n` stands for a line break.
"""

import csv
import math
import random
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from vagus import tone_of

Labelled = list[tuple[str, str | None]]
Reader = Callable[[str], str | None]

CASES = Path(__file__).parent.parent / "tests/actors/hormone/tone/cases.tsv"
GRATITUDE, NEUTRAL, ANGRY = "15", "27", {"2", "3"}  # GoEmotions' labels
TONES = ("praise", "blame", None)


class Classifier:
    """Logistic regression on words and pairs of words."""

    def __init__(self, examples: Labelled, epochs: int = 5, rate: float = 0.2) -> None:
        self._weights: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(TONES))
        rows, shuffle = (
            [(features(text), tone) for text, tone in examples],
            random.Random(0).shuffle,
        )
        for epoch in range(epochs):
            shuffle(rows)
            for present, tone in rows:
                for index, chance in enumerate(self._chances(present)):
                    step = rate / (1 + epoch) * ((TONES[index] == tone) - chance)
                    for feature in present:
                        self._weights[feature][index] += step

    def read(self, text: str, least_chance: float = 0.5) -> str | None:
        chances = self._chances(features(text))
        return TONES[chances.index(max(chances))] if max(chances) >= least_chance else None

    def _chances(self, present: list[str]) -> list[float]:
        scores = [sum(each) for each in zip(*map(self._weights.__getitem__, present), strict=True)]
        odds = [math.exp(score - max(scores)) for score in scores]
        return [each / sum(odds) for each in odds]


def features(text: str) -> list[str]:
    words = ["^", *re.findall(r"[a-z']+|\S", text.lower())]
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))


def messages(path: Path) -> Labelled:
    rows = [line.split("\t", 1) for line in path.read_text("utf-8").split("\n")[1:] if line]
    return [(text.replace("\\n", "\n"), None if tone == "none" else tone) for tone, text in rows]


def comments(path: Path, *, with_blame: bool) -> Iterator[tuple[str, str | None]]:
    """Gratitude and neutral comments. Anger at a "you" is the nearest thing to blame."""
    with path.open(encoding="utf-8", newline="") as file:
        for text, labels, _ in csv.reader(file, delimiter="\t"):
            if GRATITUDE in labels.split(","):
                yield text, "praise"
            elif labels == NEUTRAL:
                yield text, None
            elif with_blame and ANGRY & set(labels.split(",")) and "you" in text.lower():
                yield text, "blame"


def score(read: Reader, labelled: Labelled) -> str:
    start = time.process_time()
    right = Counter(tone for text, tone in labelled if read(text) == tone)
    each = (time.process_time() - start) / len(labelled)
    total = Counter(tone for _, tone in labelled)
    found = [f"{tone} found {right[tone]}/{total[tone]}" for tone in TONES if tone and total[tone]]
    misread = f"neutral misread {total[None] - right[None]}/{total[None]}"
    return ", ".join([*found, misread, f"{each * 1e6:.0f} µs each"])


def main(folder: Path, *paths: Path) -> None:
    learned = Classifier([*comments(folder / "train.tsv", with_blame=True), *messages(CASES) * 5])
    readers: dict[str, Reader] = {
        "rules": tone_of,
        "classifier": learned.read,
        "rules, then a sure classifier": lambda text: tone_of(text) or learned.read(text, 0.9),
    }
    sets = {"GoEmotions dev": list(comments(folder / "dev.tsv", with_blame=False))}
    for name, labelled in (sets | {path.name: messages(path) for path in paths}).items():
        print(name)
        for reader, read in readers.items():
            print(f"  {reader}: {score(read, labelled)}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
