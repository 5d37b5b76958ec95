"""Generated lives, a way to live them, and a comparison of what came of them."""

import math
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec
import pytest
from hypothesis import strategies as st

import vagus
from tests.support import driver_of
from vagus.testing import World

MINUTE, HOUR, DAY = 60, 3_600, 86_400
SENSES = (
    "workspace_pulse", "time_sense", "need_tension", "affect_core", "residue_trace",
    "expression_bias", "unresolved_weight", "silence_gate", "body", "face",
)  # fmt: skip
under_every_profile = pytest.mark.parametrize("profile", [None, "coder", "companion"])


class Touch(NamedTuple):
    """New files, so that no mtime that counted is overwritten."""

    count: int


class Call(NamedTuple):
    tool: str
    arguments: dict | None = None


class Look(NamedTuple):
    """A snapshot."""


class Life(NamedTuple):
    start: datetime
    zone: str
    moments: list  # (seconds since the start, action), in order

    @property
    def length(self):
        return self.moments[-1][0] if self.moments else 0

    def at(self, seconds):
        return self.start + timedelta(seconds=seconds)

    def plus(self, moments):
        return self._replace(moments=sorted([*self.moments, *moments], key=lambda m: m[0]))

    def world(self, profile=None, **settings):
        cards = {"cards_dir": "bundled", "seed": 7}
        config = vagus.Config(profile=profile, timezone=self.zone, dlc=cards, **settings)
        return World(self.start, config=config, workspace=Path(__file__).parent)


def seconds_up_to(most):
    """Any millisecond, and often a whole minute, where the marks are."""
    minutes = st.integers(0, int(most) // MINUTE).map(lambda minutes: minutes * MINUTE)
    return minutes | st.integers(0, int(most * 1000)).map(lambda ms: ms / 1000)


sessions = st.sampled_from([None, "a"])
tokens = st.integers(0, 3_000_000)
messages = st.builds(
    vagus.UserMessage,
    st.sampled_from(["thanks, that works", "you broke it again", "太棒了", "and now?", ""]),
    cwd=st.sampled_from([None, None, "src", "/elsewhere"]),
    session=sessions,
)
files = st.builds(Touch, st.sampled_from([1, 4, 12, 25, 60]))
commands = st.sampled_from(["/pet", "/feed", "/stoke", "/play", "/market", "/use chilli"])
titles = st.sampled_from(["the flaky test", "发布说明"])


@st.composite
def turns(draw):
    session = draw(sessions)
    results = draw(st.lists(st.booleans(), max_size=4) | st.just([False] * 6))
    used = [vagus.Usage(draw(tokens), session=session)]
    tools = [vagus.ToolResult(ok, session) for ok in results]
    return [*used, *tools, vagus.TurnEnd(draw(tokens), session)]


single_actions = st.one_of(
    files,
    messages,
    st.builds(vagus.Outcome, st.booleans()),
    st.builds(lambda command: Call("dlc_execute", {"command": command}), commands),
    st.builds(lambda title: Call("sense_unresolved_weight", {"add": title}), titles),
)
episodes = st.one_of(single_actions.map(lambda action: [action]), turns(), st.tuples(files))
pauses = st.one_of(seconds_up_to(10 * MINUTE), seconds_up_to(HOUR), seconds_up_to(2 * HOUR))
# The last two lie a few hours before a change of daylight-saving time.
beginnings = st.sampled_from(
    [
        (datetime(2026, 1, 5, 9, tzinfo=UTC), "UTC"),
        (datetime(2026, 3, 2, 14, 30, tzinfo=UTC), "Asia/Shanghai"),
        (datetime(2026, 3, 8, 4, tzinfo=UTC), "America/New_York"),
        (datetime(2026, 10, 24, 22, tzinfo=UTC), "Europe/Berlin"),
    ]
)


EVENTFUL = Life(
    datetime(2026, 3, 8, 6, 10, 7, tzinfo=UTC),
    "America/New_York",
    [
        (30, Touch(12)),
        (50, Call("sense_unresolved_weight", {"add": "the flaky test"})),
        *((400 + 20 * n, vagus.ToolResult(ok=False)) for n in range(9)),
        (600, vagus.TurnEnd(900_000)),
        (893, vagus.UserMessage("you broke it again")),  # on a mark
        (1_500, Touch(60)),
        (1_700, Call("dlc_execute", {"command": "/stoke"})),
        (3_000, vagus.ToolResult(ok=True)),
        (3_020, vagus.TurnEnd(40_000)),
        (3_100, Touch(4)),
    ],
)


def lives():
    """Some hours of files, turns, messages and commands, which end with no turn open.

    Hypothesis begins with the simplest life, so that one has something of everything.
    """
    return st.just(EVENTFUL) | random_lives()


@st.composite
def random_lives(draw):
    start, zone = draw(beginnings)
    moments, now = [], 0
    for pause, actions in draw(st.lists(st.tuples(pauses, episodes), min_size=4, max_size=8)):
        now += pause
        moments += [(now + 20 * n, action) for n, action in enumerate(actions)]
        now = moments[-1][0]
    return Life(start + timedelta(seconds=draw(seconds_up_to(10 * MINUTE))), zone, moments)


def during(life, actions, **sizes):
    """More moments, anywhere in a life. Some share an instant with one that it has."""
    times = seconds_up_to(life.length) | st.sampled_from([at for at, _ in life.moments])
    return st.lists(st.tuples(times, actions), **sizes)


async def act(world, being, action):
    match action:
        case Touch(count):
            await world.touch(*(f"{world.now.timestamp()}/{n}.py" for n in range(count)))
        case Call(tool, arguments):
            await being.call(tool, arguments)
        case Look():
            await being.snapshot()
        case _:
            await being.emit(action)


async def live(world, being, life, advance_to=World.advance_to):
    for at, action in life.moments:
        await advance_to(world, life.at(at))
        await act(world, being, action)


async def exact(being, *names):
    """The unrounded views of these actors, by default of all, as plain values."""
    names = names or (*SENSES, "hormone", "dlc")
    views = await driver_of(being).read(lambda engine: engine.views(*names))
    found = dict(zip(names, views, strict=True))
    if deck := found.get("dlc"):
        found["dlc"] = {card_id: table.state for card_id, table in deck.instances.items()}
    return plain(found)


def plain(value):
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if callable(value):  # A view may hold a method of its rules, which are each being's own.
        return value.__qualname__
    return value.isoformat() if isinstance(value, datetime) else value


def differences(one, other, path=""):
    """Where two plain values are not the same, numbers being the same within 1e-9."""
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        one, other = dict(enumerate(one)), dict(enumerate(other))
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return [d for key in one for d in differences(one[key], other[key], f"{path}/{key}")]
    if isinstance(one, float) and isinstance(other, float):
        same = math.isclose(one, other, rel_tol=0, abs_tol=1e-9)
    else:
        same = one == other
    return [] if same else [f"{path}: {one!r:.200} is not {other!r:.200}"]
