"""How often `memory.search` finds the evidence for a question, beside plain BM25.

    python -m bench.retrieval locomo10.json

The file is LoCoMo (Maharana et al., 2024; github.com/snap-research/locomo): ten long conversations,
with questions and the turns that answer them. Its licence keeps it out of this repository.
The weights of the search were chosen on the first, third and every other conversation, so only the
others are asked about.
"""

import json
import random
import re
import sys
from collections import Counter
from datetime import datetime
from heapq import nlargest
from math import log
from pathlib import Path
from statistics import mean
from typing import Any

import trio

import vagus
from bench.figures import print_table
from vagus.testing import World

K1, B = 1.5, 0.75
Turn = dict[str, Any]


class PlainBm25:
    def __init__(self, texts: dict[str, str]) -> None:
        self._counts = {key: Counter(words(text)) for key, text in texts.items()}
        self._usual = mean(counts.total() for counts in self._counts.values())
        found = Counter(word for counts in self._counts.values() for word in counts)
        self._idf = {w: log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for w, n in found.items()}

    def search(self, query: str) -> list[str]:
        asked = words(query)

        def score(key: str) -> float:
            counts = self._counts[key]
            damping = K1 * (1 - B + B * counts.total() / self._usual)
            return sum(self._idf[w] * n / (n + damping) for w in asked if (n := counts.get(w)))

        return nlargest(10, self._counts, key=score)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def sessions(talk: dict[str, Any]) -> list[tuple[datetime, list[Turn]]]:
    dated = ((talk[f"{k}_date_time"], turns) for k, turns in talk.items() if type(turns) is list)
    return [(datetime.strptime(when, "%I:%M %p on %d %B, %Y"), turns) for when, turns in dated]


async def ours(talk: Any, questions: list[str], named: bool, moody: bool) -> list[list[str]]:
    """With `moody`, the mood swings at random, so salience says nothing of what will be asked."""
    dice, days = random.Random(1), sessions(talk)
    world = World(days[0][0])
    for when, turns in days:
        await world.advance_to(max(when, world.now.replace(tzinfo=None)))
        async with world.open_being() as being:
            for turn in turns:
                if moody and dice.random() < 0.2:
                    await being.emit(vagus.Feel(dice.uniform(-1, 1), dice.uniform(-1, 1)))
                speaker = turn["speaker"] if named else None
                await being.memory.record("user", turn["text"], speaker=speaker, id=turn["dia_id"])
    async with world.open_being() as being:
        return [[entry["id"] for entry in await being.memory.search(q)] for q in questions]


async def measure(path: Path) -> None:
    shares: dict[str, list[float]] = {}
    for sample in json.loads(path.read_text("utf-8"))[1::2]:
        talk = sample["conversation"]
        turns = {turn["dia_id"]: turn for _, own in sessions(talk) for turn in own}
        asked = [(qa["question"], turns.keys() & set(qa["evidence"])) for qa in sample["qa"]]
        asked = [(question, evidence) for question, evidence in asked if evidence]
        questions, found = [question for question, _ in asked], {}
        for named, label in ((False, "words alone"), (True, "with speakers")):
            texts = {key: f"{t['speaker'] * named} {t['text']}" for key, t in turns.items()}
            found[f"plain BM25, {label}"] = list(map(PlainBm25(texts).search, questions))
            found[f"search, {label}"] = await ours(talk, questions, named, moody=False)
            found[f"search, {label}, random moods"] = await ours(talk, questions, named, moody=True)
        for name, answers in found.items():
            for (_, evidence), ids in zip(asked, answers, strict=True):
                shares.setdefault(name, []).append(len(evidence & set(ids)) / len(evidence))
    rows = [
        (name, f"{len(own):,}", f"{mean(map(bool, own)):.1%}", f"{mean(own):.1%}")
        for name, own in shares.items()
    ]
    print_table(("Among ten results", "Questions", "Any evidence", "Share of evidence"), rows)


if __name__ == "__main__":
    trio.run(measure, Path(sys.argv[1]))
