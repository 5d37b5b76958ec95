"""Lives of simulated traffic through a real being, and what was seen of each."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from datetime import date, datetime, timedelta
from itertools import product
from random import Random
from typing import Any, NamedTuple

from bench import traffic
from bench.traffic import MONDAY, Moment, Prompt, Touch, Workload
from vagus import Being, Config, Outcome, ToolResult, TurnEnd, Usage, UserMessage
from vagus.actors.hormone.levels import out_of_range
from vagus.actors.hormone.settings import HormoneSettings
from vagus.testing import World

RANGES = HormoneSettings()  # no profile moves them
CORNERS = list(product((30, 100), (5, 30), (0.03, 0.12), (200_000, 2_000_000)))


class Turn(NamedTuple):
    at: datetime
    outside: tuple[str, ...]
    line: str
    tone: str


class Diary:
    """Plays traffic, and notes the state at each prompt, each urge and each event."""

    def __init__(self, world: World, being: Being) -> None:
        self.world, self.being = world, being
        self.turns: list[Turn] = []
        self.moments: list[Moment] = []
        self.urges: list[datetime] = []  # filled in as the life ends

    async def live(self, moments: Iterable[Moment]) -> None:
        for moment in moments:
            line = await traffic.play(moment, self.world, self.being)
            if isinstance(moment.what, Prompt):
                self.turns.append(await self.look(line))
            self.moments.append(moment)

    async def look(self, line: str = "") -> Turn:
        now = await self.being.snapshot()
        outside = out_of_range(now.hormone, RANGES)
        return Turn(self.world.now, outside, line, now.expression_bias.underlying_tone)

    async def energy_at(self, when: datetime) -> float:
        await self.world.advance_to(when)
        return (await self.being.snapshot()).hormone.energy


@asynccontextmanager
async def life(
    profile: str | None, start: datetime = MONDAY, **tables: Any
) -> AsyncIterator[Diary]:
    world = World(start, config=Config(profile=profile, timezone=str(start.tzinfo), **tables))
    async with world.open_being() as being, being.subscribe("urge") as urges:
        diary = Diary(world, being)
        yield diary
        diary.urges = [urge.at for urge in urges.drain()]


def share(flags: Iterable[object]) -> float:
    flags = list(flags)
    return sum(map(bool, flags)) / len(flags)


def workload(seed: int) -> Workload:
    """Of any twenty seeds in a row, sixteen are the corners of a coding agent's ranges."""
    rng = Random(f"workload {seed}")
    if seed % 20 < len(CORNERS):
        turns, tools, failing, tokens = CORNERS[seed % 20]
        load = Workload(turns, (tools, tools), failing, (tokens, tokens))
    else:
        load = Workload(
            rng.randint(30, 100), (5, 30), rng.uniform(0.03, 0.12), (200_000, 2_000_000)
        )
    load = load._replace(hours=rng.uniform(6, 11))
    return load if rng.random() < 0.5 else load._replace(praise=0, blame=0)


class Coding(NamedTuple):
    ordinary: list[Turn]
    energy_lost: float  # at 08:30 after work until 04:00, against the morning before
    cortisol_after_failing: float
    tone_after_failing: str


async def coding_life(seed: int, profile: str | None = None, days: int = 3) -> Coding:
    """Ordinary days, the last running on until 04:00; a day off; and a morning that ends badly."""
    load, hour = workload(seed), timedelta(hours=1)
    last = MONDAY + timedelta(days - 1)
    moments = list(traffic.coding(seed, load, days))
    if seed % 3 == 0:  # its edits are outside the workspace
        moments = [moment for moment in moments if not isinstance(moment.what, Touch)]
    async with life(profile) as diary:
        await diary.live(moment for moment in moments if moment.at < last)
        rested = await diary.energy_at(last + 8.5 * hour)
        await diary.live(moment for moment in moments if moment.at >= last)
        ordinary = diary.turns.copy()
        await diary.live(traffic.stint(seed, load, last + 22 * hour, 6))
        tired = await diary.energy_at(last + 32.5 * hour)
        await diary.live(traffic.stint(seed, load, last + 57 * hour, 3))
        failing = Random(f"failing {seed}").uniform(0.6, 0.9)
        await diary.live(traffic.bad_half_hour(seed, load, last + 60 * hour, failing))
        await diary.world.advance_to(last + 60.5 * hour)
        now = await diary.being.snapshot()
    return Coding(
        ordinary, rested - tired, now.hormone.cortisol, now.expression_bias.underlying_tone
    )


async def tone_after_chat(seed: int, profile: str | None = "companion", **shares: float) -> str:
    """The chat has from 6 to 90 messages, and follows a quiet day."""
    messages = (6, 90, 9, 12, 15, 18, 24, 30, 45, 60)[seed % 10]
    evening = MONDAY + timedelta(hours=20)
    async with life(profile) as diary:
        await diary.live(traffic.chat(seed, evening, messages, **shares))
        await diary.world.advance_to(evening + timedelta(minutes=45))
        return (await diary.look()).tone


async def day_after_the_worst(seed: int, profile: str | None) -> tuple[str, float]:
    """Affect's label and cortisol, 24 hours after every value was driven to its limit."""
    start = MONDAY + timedelta(hours=Random(f"worst {seed}").uniform(0, 24))
    async with life(profile, start) as diary:
        await diary.world.touch(*(f"{number}.py" for number in range(20 * (seed % 2))))
        for _ in range(40):
            await diary.being.emit(UserMessage(traffic.BLAME[0]))
            await diary.being.emit(ToolResult(ok=False))
            await diary.being.emit(Outcome(good=False))
        await diary.being.emit(TurnEnd(10**12))
        worst = await diary.being.snapshot()
        assert (worst.affect_core.valence, worst.hormone.cortisol) == (-1, 1)
        await diary.world.advance(hours=24)
        now = await diary.being.snapshot()
    return now.affect_core.label, now.hormone.cortisol


class Lived(NamedTuple):
    turns: list[Turn]
    days: int
    urges: list[list[str]]  # for each, the manners that it broke


async def lived(moments: Iterable[Moment], profile: str | None, start: datetime = MONDAY) -> Lived:
    """The traffic, and the rest of its last day."""
    async with life(profile, start) as diary:
        await diary.live(moments)
        last = diary.world.now.replace(hour=23, minute=59, second=59, microsecond=999_999)
        await diary.world.advance_to(last)
    urges = [list(_manners_broken(urge, diary)) for urge in diary.urges]
    return Lived(diary.turns, (last - start).days + 1, urges)


def _manners_broken(urge: datetime, diary: Diary) -> Iterator[str]:
    """Judged from the traffic alone, and not from what the gate made of it."""
    past = [moment for moment in diary.moments if moment.at < urge]
    earlier = [other for other in diary.urges if other < urge]
    said = [(at, what.text) for at, what in past if isinstance(what, UserMessage)]
    said_at, words = said[-1] if said else (None, "")
    work = [what for _, what in past if isinstance(what, ToolResult | Usage | TurnEnd)]
    broken = {
        "in quiet hours": not 8 <= urge.hour < 23,
        "a second on one date": any(other.date() == urge.date() for other in earlier),
        "after three unanswered": sum(not said_at or other > said_at for other in earlier) >= 3,
        "after a parting": words == traffic.PARTING and said_at.date() == urge.date(),
        "after a request for quiet": words == traffic.REQUEST_FOR_QUIET,
        "in mid-turn": work and not isinstance(work[-1], TurnEnd),
    }
    return (name for name, is_broken in broken.items() if is_broken)


def commonest_clause(turns: Iterable[Turn]) -> float:
    """The share of evenings on which the commonest sentence of the lines came."""
    evenings: dict[date, set[str]] = {}
    for turn in turns:
        if turn.at.hour >= 17:
            evenings.setdefault(turn.at.date(), set()).update(re.findall(r"\w[^.]*", turn.line))
    counts = Counter(clause for clauses in evenings.values() for clause in clauses)
    return max(counts.values(), default=0) / len(evenings)


SUNNY = {"extraversion": 0.8, "agreeableness": 0.8, "neuroticism": -0.8}
ANXIOUS = {trait: -value for trait, value in SUNNY.items()}


class Week(NamedTuple):
    valence: float  # at its end
    tones: Counter[str]  # of its turns


async def week_of(seed: int, temperament: dict[str, float]) -> Week:
    """Seven evenings of chat under `companion`: two kind, one cross, and the rest plain."""
    evenings = [{"praise": 1 / 3}] * 2 + [{"blame": 1 / 3}] + [{}] * 4
    Random(f"week {seed}").shuffle(evenings)
    async with life("companion", temperament=temperament) as diary:
        for day, shares in enumerate(evenings):
            await diary.live(traffic.chat(seed, MONDAY + timedelta(day, hours=20), 24, **shares))
        await diary.world.advance_to(MONDAY + timedelta(7))
        valence = (await diary.being.snapshot()).affect_core.valence
    return Week(valence, Counter(turn.tone for turn in diary.turns))
