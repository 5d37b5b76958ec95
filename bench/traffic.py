"""Simulated traffic: what a host tells a being over days of coding or of chat.

Each generator takes a seed and yields `Moment`s in time order, the same ones for the same seed.

    world = World(MONDAY)
    async with world.open_being() as being:
        for moment in heavy_coding(seed=1, days=2):
            await play(moment, world, being)
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random
from typing import NamedTuple

from vagus import Being, ToolResult, TurnEnd, Usage, UserMessage
from vagus.testing import World

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)  # a generator starts at a midnight, in any zone
FILES = 60

PLAIN = ("add a test for the parser", "and what about the weekend?", "I had noodles for lunch")
PRAISE = ("thanks, that's perfect", "great job!", "well done, thank you")
BLAME = ("you got it wrong again", "that's not what I asked for", "you're useless")
PARTING, REQUEST_FOR_QUIET = "good night!", "please stop messaging me"


class Touch(NamedTuple):
    paths: tuple[str, ...]


class Prompt(NamedTuple):
    """The host asks for the prompt line, as it does once a turn."""


class Moment(NamedTuple):
    at: datetime
    what: UserMessage | ToolResult | Usage | TurnEnd | Touch | Prompt


Traffic = Iterator[Moment]


class Workload(NamedTuple):
    """A pair is a range, from which each turn draws evenly."""

    turns: int  # a day
    tools: tuple[int, int]
    failing: float  # the chance that a tool call fails
    tokens: tuple[int, int]
    cached: float = 0.9
    hours: float = 9  # of work a day, from about 09:00
    praise: float = 0.05  # the share of messages
    blame: float = 0.02


LIGHT = Workload(30, (5, 15), 0.03, (200_000, 600_000))
HEAVY = Workload(100, (15, 30), 0.12, (1_000_000, 2_000_000))


async def play(moment: Moment, world: World, being: Being) -> str | None:
    """Lets time pass until the moment, and makes it happen. A `Prompt` returns the line."""
    await world.advance_to(moment.at)
    match moment.what:
        case Prompt():
            return await being.prompt_line()
        case Touch(paths):
            await world.touch(*paths)
        case event:
            await being.emit(event)
    return None


def light_coding(seed: int, days: int = 5, start: datetime = MONDAY) -> Traffic:
    return coding(seed, LIGHT, days, start)


def heavy_coding(seed: int, days: int = 5, start: datetime = MONDAY) -> Traffic:
    return coding(seed, HEAVY, days, start)


def coding(seed: int, load: Workload, days: int = 5, start: datetime = MONDAY) -> Traffic:
    """Working days, each with an hour off in its middle."""
    rng = Random(f"coding {seed}")
    half = timedelta(hours=load.hours / 2)
    for day in range(days):
        morning = start + timedelta(days=day, hours=rng.uniform(8.5, 9.5))
        afternoon = morning + half + timedelta(hours=1)
        yield from _work(rng, load, morning, half, load.turns // 2)
        yield from _work(rng, load, afternoon, half, load.turns - load.turns // 2)


def stint(seed: int, load: Workload, start: datetime, hours: float) -> Traffic:
    """Work without a break, at the workload's usual pace."""
    turns = max(1, round(load.turns * hours / load.hours))
    return _work(Random(f"stint {seed} {start}"), load, start, timedelta(hours=hours), turns)


def bad_half_hour(seed: int, load: Workload, start: datetime, failing: float = 0.7) -> Traffic:
    """Three turns or more, in which just this share of the tool calls fail, in any order."""
    hurried = load._replace(turns=max(load.turns, round(6 * load.hours)), praise=0, blame=0)
    moments = list(stint(seed, hurried, start, 0.5))
    calls = [i for i, moment in enumerate(moments) if isinstance(moment.what, ToolResult)]
    failed = set(Random(f"bad {seed}").sample(calls, round(failing * len(calls))))
    for i in calls:
        moments[i] = Moment(moments[i].at, ToolResult(ok=i not in failed))
    yield from moments


def bad_day(seed: int, load: Workload = HEAVY, start: datetime = MONDAY) -> Traffic:
    """An ordinary day, but for the half hour from 14:00, and work again from 22:00 to 04:00."""
    yield from stint(seed, load, start + timedelta(hours=9), 5)
    yield from bad_half_hour(seed, load, start + timedelta(hours=14))
    yield from stint(seed, load, start + timedelta(hours=14.5), 3.5)
    yield from stint(seed, load, start + timedelta(hours=22), 6)


def chat(
    seed: int,
    start: datetime,
    messages: int = 18,
    minutes: float = 45,
    praise: float = 0,
    blame: float = 0,
) -> Traffic:
    """One conversation with no tools, in which just these shares of messages praise and blame."""
    rng = Random(f"chat {seed} {start}")
    texts = rng.choices(PRAISE, k=round(praise * messages))
    texts += rng.choices(BLAME, k=round(blame * messages))
    texts += rng.choices(PLAIN, k=messages - len(texts))
    rng.shuffle(texts)
    slots = _slots(rng, start, timedelta(minutes=minutes), messages)
    for text, (at, room) in zip(texts, slots, strict=True):
        tokens = rng.randint(2_000, 20_000)
        answered = at + min(room / 2, timedelta(seconds=10))
        yield Moment(at, UserMessage(text))
        yield Moment(at, Prompt())
        yield Moment(answered, Usage(tokens, cached=tokens * 4 // 5))
        yield Moment(answered, TurnEnd())


def daily_chat(seed: int, days: int = 7, start: datetime = MONDAY) -> Traffic:
    """A chat each evening and a short one on some mornings. A few are kind, and fewer are cross."""
    rng = Random(f"daily chat {seed}")
    for day in range(days):
        if rng.random() < 0.4:
            yield from chat(seed, start + timedelta(days=day, hours=rng.uniform(7, 9)), 4, 8)
        praise, blame = rng.choices([(0.05, 0), (0.3, 0), (0, 0.3)], weights=[6, 3, 1])[0]
        evening = start + timedelta(days=day, hours=rng.uniform(19, 22))
        yield from chat(seed, evening, rng.randint(9, 30), 45, praise, blame)


def week_away(seed: int, start: datetime = MONDAY) -> Traffic:
    """A day of light coding, seven days of nothing, and another such day."""
    yield from light_coding(seed, 1, start)
    yield from light_coding(seed + 1, 1, start + timedelta(days=8))


def comings_and_goings(seed: int, start: datetime = MONDAY) -> Traffic:
    """Each occasion for a rude urge: partings, days of silence, a long turn, a plea for quiet."""
    rng = Random(f"comings and goings {seed}")
    for day in (0, 1, 7):
        morning = start + timedelta(days=day, hours=rng.uniform(7, 8))
        yield from chat(seed, morning, 4, 8)
        yield Moment(morning + timedelta(minutes=10), UserMessage(PLAIN[0]))
        for minutes in range(20, 300, 10):
            yield Moment(morning + timedelta(minutes=minutes), ToolResult(ok=True))
        yield Moment(morning + timedelta(hours=5), TurnEnd())
        evening = start + timedelta(days=day, hours=rng.uniform(13, 20))
        yield from chat(seed, evening)
        last_words = REQUEST_FOR_QUIET if day == 7 else PARTING
        yield Moment(evening + timedelta(minutes=45), UserMessage(last_words))
    yield from chat(seed, start + timedelta(days=10, hours=20))


def _work(rng: Random, load: Workload, start: datetime, span: timedelta, turns: int) -> Traffic:
    for at, room in _slots(rng, start, span, turns):
        shares = [load.praise, load.blame, 1 - load.praise - load.blame]
        yield Moment(at, UserMessage(rng.choice(rng.choices([PRAISE, BLAME, PLAIN], shares)[0])))
        yield Moment(at, Prompt())
        tools, tokens = rng.randint(*load.tools), rng.randint(*load.tokens)
        step = min(timedelta(seconds=15), room / (tools + 2))
        for call in range(1, tools + 1):
            yield Moment(at + call * step, ToolResult(ok=rng.random() >= load.failing))
        end = at + (tools + 1) * step
        edited = rng.sample(range(FILES), 1 + tools // 8)
        yield Moment(end, Touch(tuple(f"src/module_{number}.py" for number in edited)))
        yield Moment(end, Usage(tokens, cached=round(tokens * load.cached)))
        yield Moment(end, TurnEnd())


def _slots(
    rng: Random, start: datetime, span: timedelta, count: int
) -> Iterator[tuple[datetime, timedelta]]:
    """The start and length of each of `count` uneven parts of a span."""
    weights = [0.3 + rng.expovariate(1) for _ in range(count)]
    unit = span / sum(weights)
    for weight in weights:
        yield start, unit * weight
        start += unit * weight
