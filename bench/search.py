"""A ranked search of 100,000 entries, beside one scan of their bytes."""

import random
import tempfile
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import median

import trio

import vagus
from bench.figures import GOAL_HEADS, goal, print_table
from bench.memory import longest_stall, scan
from vagus.actors.dlc.play.memory import chat_line
from vagus.persistence.logs import encode_line

DAYS, EACH_DAY, ROUNDS = 100, 1_000, 5
# The letters, a word's lengths, what stands between words, and a word that no entry has.
SCRIPTS = {
    "Latin": ("eeettaaooiinnsshrdlcumwfgypb", (3, 9), " ", "Orchard"),
    "Cyrillic": ("ооееааиинттсрвлкмдпуяыгзб", (3, 9), " ", "Сирень"),
    "Chinese": ("".join(map(chr, range(0x5000, 0x5BB8))), (1, 2), "", "果园"),
}
RANKS = {"rare words": (900, 3_000, 7_000), "a sentence": (0, 2, 9, 40, 150, 600, 2_500, 8_000)}
RANKS["common words"] = (0, 1, 2, 3, 4)


def write_days(folder: Path, words: list[str], space: str, dice: random.Random) -> list[Path]:
    """Each entry has 5 to 25 words, the nth of which is 1/n as common as the first."""
    weights, files = list(accumulate(1 / rank for rank in range(1, len(words) + 1))), []
    for day in range(DAYS):
        at, lines = datetime.fromtimestamp(time.time() - day * 86_400, UTC), []
        for _ in range(EACH_DAY):
            text = space.join(dice.choices(words, cum_weights=weights, k=dice.randint(5, 25)))
            feeling = {"valence": round(dice.uniform(-1, 1), 3), "arousal": round(dice.random(), 3)}
            extras = {"speaker": f"s{dice.randrange(3)}", "feeling": feeling}
            extras["salience"] = round(dice.random() ** 4, 3)  # type: ignore[assignment]
            lines.append(chat_line("", at, "user", text.capitalize(), extras))
        files.append(file := folder / lines[0].path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"".join(encode_line(line.value) for line in lines))
    return files


async def cpu(work: Callable[[], Awaitable[object]]) -> float:
    started = time.process_time()
    await work()
    return time.process_time() - started


async def measure(script: str) -> dict[str, float]:
    (letters, lengths, space, absent), dice = SCRIPTS[script], random.Random(1)
    words = ["".join(dice.choices(letters, k=dice.randint(*lengths))) for _ in range(10_000)]
    queries = {name: space.join(words[rank] for rank in ranks) for name, ranks in RANKS.items()}
    with tempfile.TemporaryDirectory() as folder:
        plain = partial(scan, write_days(Path(folder, ".dsh"), words, space, dice), absent)
        async with vagus.open_being(folder) as being:
            search = being.memory.search
            works = {name: partial(search, query) for name, query in queries.items()}
            works["a sentence, of one speaker"] = partial(works["a sentence"], speaker="s1")
            works |= {"no query": search, "recall": partial(being.memory.recall, absent)}
            figures = {"a scan, ms": median([await cpu(plain) for _ in range(ROUNDS)]) * 1e3}
            figures["the first search, ms"] = await cpu(works["a sentence"]) * 1e3
            for name, work in works.items():
                ratios = [await cpu(work) / await cpu(plain) for _ in range(ROUNDS)]
                figures[f"{name} ÷ scan"] = median(ratios)
            stalls = [await longest_stall(works["a sentence"]) for _ in range(ROUNDS)]
    return figures | {"longest stall, ms": median(stalls) * 1e3}


def main() -> None:
    found = {script: trio.run(measure, script) for script in SCRIPTS}
    rows = [(row, *(f"{own[row]:.1f}" for own in found.values())) for row in found["Latin"]]
    print_table(("100,000 entries", *found), rows)
    slowest = {s: max(v for row, v in own.items() if "÷" in row) for s, own in found.items()}
    print_table(GOAL_HEADS, [goal(f"slowest in {s} ÷ scan", v, most=3) for s, v in slowest.items()])


if __name__ == "__main__":
    main()
