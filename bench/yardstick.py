"""How believable a life the defaults and each profile give under simulated traffic.

It prints a table of what a model would see, then checks what the settings are meant to achieve,
on twenty seeds that they were not tuned on. The exit status is 1 if any seed misses a goal.
"""

import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from itertools import product
from typing import NamedTuple, TypeVar

import trio

from bench import traffic, yardstick_bonds
from bench import yardstick_lives as lives
from bench.yardstick_lives import share
from vagus.actors.hormone.levels import HORMONES

SEEDS = range(1_000, 1_020)  # tuning used those below 100
TABLE_SEEDS = SEEDS[:2]
PROFILES = (None, "coder", "companion")  # those with goals, which `dsh` has not
TRAFFIC = {
    "light coding": partial(traffic.light_coding, days=3),
    "heavy coding": partial(traffic.heavy_coding, days=2),
    "a bad day": traffic.bad_day,
    "daily chat": traffic.daily_chat,
    "a week away": traffic.week_away,
    "comings and goings": traffic.comings_and_goings,
}
CHEERFUL, UPSET = ("warm", "playful"), ("terse", "withdrawn")
T = TypeVar("T")


class Goal(NamedTuple):
    name: str
    seen: str
    missed: int  # by how many seeds


def within(name: str, values: Sequence[float], low: float, high: float, form: str) -> Goal:
    least, mean, most = min(values), sum(values) / len(values), max(values)
    seen = f"{least:{form}} to {most:{form}}, mean {mean:{form}}"
    return Goal(name, seen, sum(not low <= value <= high for value in values))


def among(name: str, labels: Sequence[str], wanted: Sequence[str]) -> Goal:
    seen = ", ".join(f"{label} {count}" for label, count in Counter(labels).most_common())
    return Goal(name, seen, sum(label not in wanted for label in labels))


def each(pool: Executor, life: Callable[[int], Awaitable[T]]) -> list[T]:
    return list(pool.map(partial(trio.run, life), SEEDS))


async def live(kind: str, profile: str | None, seed: int) -> lives.Lived:
    return await lives.lived(TRAFFIC[kind](seed), profile)


async def month_of_chat(profile: str | None, seed: int) -> float:
    return lives.commonest_clause((await lives.lived(traffic.daily_chat(seed, 28), profile)).turns)


def most_out_of_range(turns: Sequence[lives.Turn]) -> float:
    return max(share(name in turn.outside for turn in turns) for name in HORMONES)


def traffic_goals(pool: Executor) -> Iterator[Goal]:
    rude = [0] * len(SEEDS)
    for kind in TRAFFIC:
        seen = each(pool, partial(live, kind, None))
        out = [most_out_of_range(one.turns) for one in seen]
        yield within(f"{kind}: no hormone is out of range on over 20% of turns", out, 0, 0.2, ".1%")
        rude = [so_far + sum(map(bool, one.urges)) for so_far, one in zip(rude, seen, strict=True)]
    yield within("in all of those, no urge breaks a manner", rude, 0, 0, ".3g")


def work_goals(seen: Sequence[lives.Coding]) -> Iterator[Goal]:
    out = [most_out_of_range(one.ordinary) for one in seen]
    yield within("work: no hormone is out of range on over 20% of turns", out, 0, 0.2, ".1%")
    lines = [share(turn.line for turn in one.ordinary) for one in seen]
    yield within("work: at most 25% of turns get a line", lines, 0, 0.25, ".1%")
    _, lost, cortisol, tones = zip(*seen, strict=True)
    yield within("work: a bad half hour takes cortisol above 0.75", cortisol, 0.751, 1, ".2f")
    yield among("work: it leaves the tone terse or withdrawn", tones, UPSET)
    yield within("work until 04:00 costs 0.1 energy or more at 08:30", lost, 0.1, 1, ".2f")


def temperament_goals(pool: Executor) -> Iterator[Goal]:
    sunny = each(pool, partial(lives.week_of, temperament=lives.SUNNY))
    anxious = each(pool, partial(lives.week_of, temperament=lives.ANXIOUS))
    apart = [one.valence - other.valence for one, other in zip(sunny, anxious, strict=True)]
    name = "temperament: after one week, sunny ends 0.1 valence or more above anxious"
    yield within(name, apart, 0.1, 2, ".2f")
    for name, weeks in (("sunny", sunny), ("anxious", anxious)):
        most = [max(week.tones.values()) / week.tones.total() for week in weeks]
        yield within(f"temperament: {name} has no tone on over 90% of turns", most, 0, 0.9, ".0%")


def goals(pool: Executor) -> Iterator[Goal]:
    yield from traffic_goals(pool)
    yield from work_goals(each(pool, lives.coding_life))
    for name, shares, wanted in (
        ("a third of a chat praises", {"praise": 1 / 3}, CHEERFUL),
        ("a third blames", {"blame": 1 / 3}, UPSET),
        ("neither", {}, ("neutral",)),
    ):
        tones = each(pool, partial(lives.tone_after_chat, **shares))
        yield among(f"companion: {name}, so it is {' or '.join(wanted)}", tones, wanted)
    yield from temperament_goals(pool)
    for profile in PROFILES:
        name = profile or "defaults"
        recovered = each(pool, partial(lives.day_after_the_worst, profile=profile))
        labels, cortisol = zip(*recovered, strict=True)
        yield among(f"{name}: a day after the worst, affect is neutral", labels, ["neutral"])
        yield within(f"{name}: and cortisol is in range", cortisol, 0, 0.75, ".3f")
        often = each(pool, partial(month_of_chat, profile))
        yield within(f"{name}: no clause on over a third of 28 evenings", often, 0, 1 / 3, ".0%")
        if profile:
            seen = each(pool, partial(live, "comings and goings", profile))
            rude = [sum(map(bool, one.urges)) for one in seen]
            yield within(f"{name}: no urge breaks a manner", rude, 0, 0, ".3g")


def bond_goals(pool: Executor) -> Iterator[Goal]:
    """Each seed is lived in English and in Chinese."""
    runs = list(product(SEEDS, yardstick_bonds.TEXTS))
    for life in yardstick_bonds.LIVES:
        lived = pool.map(partial(yardstick_bonds.live, life), *zip(*runs, strict=True))
        for results in zip(*lived, strict=True):
            names, seen, met = zip(*results, strict=True)
            if isinstance(seen[0], str):
                goal = among(names[0], seen, ())
            else:
                goal = within(names[0], seen, 0, 0, "z.2f")
            yield goal._replace(missed=met.count(False))


async def row(kind: str, profile: str | None) -> str:
    seen = [await live(kind, profile, seed) for seed in TABLE_SEEDS]
    turns = [turn for one in seen for turn in one.turns]
    urges, days = sum(len(one.urges) for one in seen), sum(one.days for one in seen)
    shares = [share(name in turn.outside for turn in turns) for name in HORMONES]
    shares.append(share(turn.line for turn in turns))
    tones = Counter(turn.tone for turn in turns).most_common()
    spread = ", ".join(f"{tone} {n / len(turns):.0%}" for tone, n in tones if n > len(turns) / 200)
    cells = [f"{value:.0%}" for value in shares]
    return _line(kind, profile or "defaults", *cells, f"{urges / days:.1f}", spread)


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _heading(*names: str) -> str:
    return _line(*names) + "\n" + "|---" * len(names) + "|"


def main() -> int:
    missed = 0
    with ProcessPoolExecutor() as pool:
        print(_heading("Traffic", "Profile", *HORMONES, "A line", "Urges a day", "Underlying tone"))
        rows = [
            pool.submit(trio.run, row, kind, profile)
            for kind in TRAFFIC
            for profile in (None, "companion", "dsh")
        ]
        for future in rows:
            print(future.result(), flush=True)
        for title, checked in (("Goal", goals), ("Goal for bonds", bond_goals)):
            print("\n" + _heading(title, f"On {len(SEEDS)} seeds", "Missed by"))
            for goal in checked(pool):
                print(_line(goal.name, goal.seen, str(goal.missed)), flush=True)
                missed += goal.missed
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
