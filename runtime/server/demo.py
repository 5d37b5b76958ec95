"""A few beings that have lived some weeks, for `vagus serve --demo`."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from operator import attrgetter
from random import Random
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from vagus.actors.locale import DAY, HOUR, MINUTE
from vagus.bus.events import Deed, Event, Feel, News, Prospect, ToolResult, TurnEnd, UserMessage
from vagus.config.setup import StrPath
from vagus.habitat.api import open_habitat

SETTINGS = 'profile = "companion"\n[dlc]\ncards_dir = "bundled"\n[memory]\ntools = true\n'
DAYS = 24
ENGLISH = "How was your day?", "Thank you, that was lovely!", "You got it wrong again."
CHINESE = "今天过得怎么样？", "谢谢你，太棒了！", "你又搞错了。"


class Happening(NamedTuple):
    at: float
    being: str
    events: tuple[Event, ...] = ()
    call: tuple[str, dict[str, Any]] | None = None


class Life:
    """Makes one being's steps, in its own time zone."""

    def __init__(self, id: str, timezone: str, now: float, **settings: Any) -> None:
        self.id, self.settings, self.now = id, {"timezone": timezone, **settings}, now
        self.steps: list[Happening] = []
        self._rng, self._today = Random(id), datetime.fromtimestamp(now, ZoneInfo(timezone))

    def daily(self, hour: float, until_days_ago: int = 0, chance: float = 1) -> Iterator[float]:
        """About that hour of each day."""
        midnight = self._today.replace(hour=0, minute=0, second=0)
        for days in range(DAYS, until_days_ago - 1, -1):
            at = midnight - timedelta(days=days, hours=-hour - self._rng.uniform(-1, 1))
            if self._rng.random() < chance and at.timestamp() < self.now - 2 * HOUR:
                yield at.timestamp()

    def chat(
        self, at: float, count: int, praise: float, blame: float = 0, speaker: str | None = None
    ) -> None:
        texts = CHINESE if self.settings.get("language") == "zh" else ENGLISH
        for n, text in enumerate(
            self._rng.choices(texts, (1 - praise - blame, praise, blame), k=count)
        ):
            events = UserMessage(text, speaker=speaker), TurnEnd(self._rng.randint(2_000, 9_000))
            self.steps.append(Happening(at + n * 3 * MINUTE, self.id, events))

    def work(self, at: float, turns: int, failing: float) -> None:
        for n in range(turns):
            results = [ToolResult(self._rng.random() > failing) for _ in range(6)]
            events: tuple[Event, ...] = (
                UserMessage("Next, the parser."),
                *results,
                TurnEnd(self._rng.randint(9, 60) * 999),
            )
            self.steps.append(Happening(at + n * 12 * MINUTE, self.id, events))

    def call(self, at: float, tool: str, **arguments: Any) -> None:
        self.steps.append(Happening(at, self.id, call=(tool, arguments)))

    def hear(self, at: float, *events: Event) -> None:
        self.steps.append(Happening(at, self.id, events))

    def play(self, at: float, *commands: str) -> None:
        for command in commands:
            self.call(at, "dlc_execute", command=command)


def lives(now: float) -> list[Life]:
    cardless = {"disabled": ["dlc"], "body": {"form": "human"}}
    ada = Life("ada", "Europe/London", now)
    for at in ada.daily(19.5):
        ada.chat(at, 7, praise=0.35, blame=0.04)
        ada.play(at, "/stoke", "/feed", "/pet")
    for at in ada.daily(8.5, chance=0.8):
        ada.chat(at, 3, praise=0.3)
        ada.play(at, "/stoke", "/feed")
    ada.call(now - 50 * HOUR, "sense_unresolved_weight", add="Ask how the interview went")
    ada.play(now - 30 * HOUR, "/confide I am nervous about Thursday", "/knit")
    ada.chat(now - 14 * MINUTE, 2, praise=1)
    ada.play(now - 4 * MINUTE, "/stoke", "/stoke", "/play", "/pet")
    ada.hear(now - 30 * HOUR, Prospect("the interview on Thursday", 0.5, 0.6))
    ada.hear(now - 9 * HOUR, Deed(0.6, cause="knitted it a scarf"))
    ada.hear(now - 12 * MINUTE, Prospect("the interview on Thursday", 0.5, 1))
    ada.hear(now - 4 * MINUTE, News(0.6, cause="got the job"))
    ada.call(now - 6 * DAY, "memory_record", content="Their sister Imogen lives in Leeds")
    ada.call(now - 3 * MINUTE, "memory_record", content="They start at the library on Monday")

    club = Life("book-club", "America/New_York", now, **cardless)
    for at in club.daily(18):
        club.chat(at, 4, praise=0.5, speaker="Priya")
        club.chat(at + MINUTE, 2, praise=0.1, speaker="Tom")
    for at in club.daily(21, chance=0.4):
        club.chat(at, 3, praise=0, blame=0.7, speaker="Rex")
    club.chat(now - 80 * MINUTE, 3, praise=1, speaker="Priya")
    club.hear(now - 20 * HOUR, Deed(-0.7, "Rex", "gave away the ending"))
    club.hear(now - 70 * MINUTE, Deed(0.6, "Priya", "chose a book that it loves"))
    club.call(now - HOUR, "memory_record", content="Priya chose Middlemarch for next month")

    coder = Life("build-agent", "Europe/Berlin", now, profile="coder", **cardless)
    for at in chain(coder.daily(10, chance=0.85), coder.daily(15, chance=0.7)):
        coder.work(at, 4, failing=0.15)
    coder.call(now - 26 * HOUR, "sense_unresolved_weight", add="The flaky migration test")
    coder.work(now - 50 * MINUTE, 4, failing=0.9)
    coder.chat(now - 7 * MINUTE, 2, praise=0, blame=1)

    noor = Life("noor", "Asia/Dubai", now, **cardless)  # whose friend has gone quiet
    for at in noor.daily(20, until_days_ago=5):
        noor.chat(at, 5, praise=0.3)
    noor.hear(now - 20 * MINUTE, Feel(-0.55, -0.3, "a missed birthday"))

    yu = Life("小雨", "Asia/Shanghai", now, language="zh", **cardless)
    for at in yu.daily(21, chance=0.85):
        yu.chat(at, 6, praise=0.3, blame=0.08)
    yu.hear(now - 10 * MINUTE, Feel(0.5, -0.4, "一起看了日落"))
    return [ada, club, coder, noor, yu]


async def populate(url: StrPath, config: StrPath) -> None:
    """The lives go through the habitat's own calls, on a clock that starts weeks ago."""
    made = lives(now := time.time())
    steps = sorted((step for life in made for step in life.steps), key=attrgetter("at"))
    unborn = {life.id: life.settings for life in made}
    async with open_habitat(url, config=config, clock=lambda: now) as habitat:
        for step in steps:
            now, being = step.at, habitat.being(step.being)
            if step.being in unborn:
                await habitat.configure(step.being, **unborn.pop(step.being))
            await (being.call(*step.call) if step.call else being.emit(*step.events))
