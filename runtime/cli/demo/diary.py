"""Lives a scripted life on virtual time, and writes down what the being makes of it."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from vagus.api.being import Being
from vagus.api.subscription import Subscription
from vagus.bus.events import Event, ToolResult, TurnEnd, UserMessage
from vagus.bus.publications import BondChange, CardChange, ChannelDiff, Urge
from vagus.cli.messages import emotions_in
from vagus.history.quantities import QUANTITIES
from vagus.simulation.world import World

SAMPLES = 48  # in each curve
Kind = Literal[
    "user", "scene", "prompt", "mood", "emotion", "urge", "command", "card", "threshold", "bond"
]  # fmt: skip


class Jotting(Struct, omit_defaults=True):
    """`user`, `scene` and `command` are the script's. The other kinds are the being's."""

    at: datetime
    kind: Kind
    text: str
    moved: dict[str, ChannelDiff] = {}


class Chapter(Struct):
    """Each curve is sampled evenly from `start` through `end`."""

    title: str
    start: datetime
    end: datetime
    moments: list[Jotting]
    curves: dict[str, list[float]]


class Diary:
    def __init__(self, world: World, being: Being, bus: Subscription, sleeps: bool = False) -> None:
        """A being that `sleeps` makes up for the time between events, which is quick over weeks."""
        self._sleeps = sleeps
        self.chapters: list[Chapter] = []
        self.being = being
        self._world = world
        self._bus = bus
        self._due: list[datetime] = []
        self._topic = ""

    def begin(self, title: str, *, hours: float, curves: tuple[str, ...], topic: str = "") -> None:
        """Opens a chapter, which also tells of the bus's messages on `topic`."""
        self._topic = topic
        start, span = self._world.now, timedelta(hours=hours)
        self.chapters.append(Chapter(title, start, start + span, [], {name: [] for name in curves}))
        self._due = [start + span * index / (SAMPLES - 1) for index in range(SAMPLES)]

    async def finish(self) -> None:
        await self._live_until(self.chapters[-1].end)

    async def skip(self, *, hours: float) -> None:
        """The time between two chapters."""
        await self._world.advance(hours=hours)
        self._bus.drain()

    async def wait(self, *, hours: float = 0, minutes: float = 0) -> None:
        await self._live_until(self._world.now + timedelta(hours=hours, minutes=minutes))

    def note(self, kind: Kind, text: str) -> None:
        self.chapters[-1].moments.append(Jotting(self._world.now, kind, text))

    async def say(self, text: str, session: str | None = None, *judged: Event) -> None:
        """A human message, what the host makes of it, and the line that the model would get."""
        self.note("user", text)
        await self.being.emit(UserMessage(text, session=session), *judged)
        if judged and (reading := (await self.being.snapshot()).as_dict().get("emotion")):
            self.note("emotion", emotions_in(reading))
        if line := await self.being.prompt_line(session):
            self.note("prompt", line)

    async def chat(self, *texts: str) -> None:
        """Messages two minutes apart, of which only what goes out on the bus is told."""
        for text in texts:
            await self.being.emit(UserMessage(text))
            await self.being.prompt_line()
            await self.wait(minutes=2)

    async def next_evening(self, days: int = 1) -> None:
        await self._live_until(self._world.now.replace(hour=20, minute=0) + timedelta(days))

    async def feel_for_them(self) -> None:
        if bond := (await self.being.snapshot()).bond:
            self.note("bond", f"{bond.stage}, affection {bond.affection:+.2f}")

    async def work(self, results: str, *, minutes: float, tokens: int) -> None:
        """One turn, with a tool call for each of `results`: `+` succeeds, and `-` fails."""
        for index, result in enumerate(results):
            await self.wait(minutes=minutes / len(results))
            await self._world.touch(f"src/part_{index}.py", f"tests/test_part_{index}.py")
            await self.being.emit(ToolResult(ok=result == "+"))
        await self.being.emit(TurnEnd(tokens=tokens))

    async def look(self) -> None:
        now = await self.being.snapshot()
        assert now.affect_core and now.face and now.body  # The demo disables none.
        self.note("mood", f"{now.affect_core.label}: {now.face.tell}; {now.body.tell}")

    async def command(self, line: str) -> None:
        self.note("command", line)
        result = await self.being.card().execute(line)
        told = Jotting(self._world.now, "card", result.error or result.text, result.state_diff)
        self.chapters[-1].moments.append(told)

    async def _live_until(self, when: datetime) -> None:
        while self._due and self._due[0] <= when:
            await self._go_to(self._due.pop(0))
            await self._sample()
        await self._go_to(when)
        for message in self._bus.drain():
            if message.topic == self._topic:
                self.chapters[-1].moments += await self._moments_of(message)

    async def _go_to(self, when: datetime) -> None:
        if self._sleeps:
            self._world.set_clock(when)
        else:
            await self._world.advance_to(when)

    async def _moments_of(self, message: object) -> list[Jotting]:
        match message:
            case Urge(at=at, reason=reason, unresolved=item):
                about = f"; still open: {item.title}" if item else ""
                return [Jotting(at, "urge", reason + about)]
            case BondChange(at=at, stage=stage, previous=previous):
                return [Jotting(at, "bond", f"{previous} → {stage}")]
            case CardChange(at=at, command="tick", narrative_ids=ids):
                tell = self.being.card().narrate
                return [Jotting(at, "threshold", await tell(told)) for told in ids]
        return []

    async def _sample(self) -> None:
        readings = (await self.being.snapshot()).as_dict()
        for name, curve in self.chapters[-1].curves.items():
            if level := QUANTITIES.get(name):
                curve.append(level.value_in(readings) or 0.0)
            else:
                (entity,) = (await self.being.card().state()).values()
                curve.append(entity["channels"][name])
