"""What every actor is made of.

Rules are plain functions of a state, a message and the time. They touch no clock, file or task,
and never change a state in place: a step returns a new one, so the last good state comes free.

    state ──tick, receive, answer──► state, and what to send or publish
    state ──view──► exact values at an instant, for the actors downstream
    view ──reading──► rounded values and words, for people and models

`seen` holds the views of the actors upstream, by name. How a state is stored is up to the actor's
`Codec`, and what stands for the marks that a being missed is told in `core/engine/timekeeping.py`.

States, views and readings hold no cycles, and say so with `gc=False`. With many beings in a process
the garbage collector would otherwise take a third of the time.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar

import attrs
import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from vagus.actors.codec import Codec
from vagus.actors.locale import Locale, Phrase
from vagus.actors.settings import Period
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.messages import (
    CardFeeling,
    CardUrge,
    CardUrgeEnded,
    ItemsOpen,
    Sample,
    Shaken,
    WorkOutcome,
)
from vagus.bus.publications import UNSTAMPED, Publication
from vagus.bus.results import Result
from vagus.persistence.commit import Commit, Document

FIRST_INSTANT = -1e10  # the year 1653, in epoch seconds
# Bounds on what a state file may hold. They are checked on loading only.
Unit = Annotated[float, Meta(ge=0, le=1)]
Bipolar = Annotated[float, Meta(ge=-1, le=1)]
Instant = Annotated[float, Meta(ge=FIRST_INSTANT, le=limits.LAST_INSTANT)]
Tally = Annotated[int, Meta(ge=0)]


class Reading(Result, frozen=True, kw_only=True, gc=False):
    """What a sense shows of itself. Subclass it, frozen, with the sense's own fields."""

    scanned_at: datetime = UNSTAMPED


S = TypeVar("S", bound=Struct)
V = TypeVar("V")
R = TypeVar("R", bound=Reading)

Sent = Sample | WorkOutcome | Shaken  # to the actors downstream, within the wave
SentBack = ItemsOpen | CardFeeling | CardUrge | CardUrgeEnded  # upstream, in a `FollowUp`
# From a path into the snapshot, such as `hormone.energy`, to its value. None if there is none.
SenseReader = Callable[[str], str | bool | float | None]


class Deferred(Struct, frozen=True):
    """Publications that are made only if their topic has a subscriber."""

    topic: str
    make: Callable[[], Sequence[Publication]]
    is_news: bool = False  # whether they tell of more than the passing of time


class FollowUp(Struct, frozen=True):
    """Messages for actors upstream, which get them in one more wave at the same instant."""

    make: Callable[[SenseReader], Iterable[SentBack]]


Output = Sent | FollowUp | Publication | Deferred
Step = tuple[S, Sequence[Output]]


class Answer(Struct, Generic[S], frozen=True):
    """`commit` is written before the state is adopted and the caller gets `value`."""

    state: S
    value: Any = None
    outputs: Sequence[Output] = ()
    commit: Commit | None = None


@attrs.frozen
class SenseSettings:
    """The settings of a sense that declares none."""

    period: Period = 300


class Rules(Generic[S, V, R]):
    """An actor. A sense of the host's own needs `name`, `state_type`, `view` and `reading`."""

    name: ClassVar[str]
    about: ClassVar[Phrase] = Phrase("A sense of the host's own.", "宿主自己添加的感官。")
    settings_type: ClassVar[type] = SenseSettings
    state_type: type[S]
    codec_type: ClassVar[type[Codec[Any]]] = Codec
    signals: ClassVar[Sequence[str]] = ()  # the names of the `Signal` events that it hears
    hears: ClassVar[Sequence[type]] = ()  # of `HumanMessage` and `Compacted`, for an added sense
    arguments_type: ClassVar[type[Struct] | None] = None  # what its tool takes, for `focus`
    sees: ClassVar[Sequence[str]] = ()  # the actors whose views an added sense gets as `seen`
    instants: ClassVar[tuple[str, ...]] = ()  # the state's fields that hold a wall time
    neutral: ClassVar[Any] = None  # the view that others assume while it is off

    def __init__(self, settings: Any, locale: Locale) -> None:
        self.settings = settings
        self.locale = locale
        self.period: int | None = getattr(settings, "period", None)
        self.codec: Codec[S] = self.codec_type(self)

    @property
    def topic(self) -> str | None:
        """Where its readings are published. An actor with none has no reading and no tool."""
        return f"sense/{self.name}"

    def for_one_being(self) -> Self:
        """Beings share their rules. Any that keep their last answers give each being a copy."""
        return self

    # Steps

    def start(self, now: float) -> S:
        """A newborn's state."""
        return self.state_type()

    def tick(self, state: S, now: float, seen: Any) -> Step[S]:
        """The step on each mark of its timer."""
        return state, ()

    def catch_up(self, state: S, now: float, seen: Any) -> Step[S]:
        """Stands in for `tick` where marks were missed."""
        return self.tick(state, now, seen)

    def marks_to_keep(self, last: float) -> Sequence[float]:
        """Of the marks up to `last` that a being slept through, those that leave a trace."""
        return (last,)

    def wakes_at(self, state: S, now: float, seen: Any) -> float | None:
        """The earliest time at which a tick may bring an urge or other news that cannot wait.

        A habitat wakes the being on the first mark from then on. None means not before an event.
        """
        return None

    def receive(self, state: S, letter: Any, now: float, seen: Any, /) -> Step[S]:
        """The step on a message that it hears, such as a `Signal`."""
        return state, ()

    def told(self, state: S, now: float, seen: Any) -> S:
        """The state once the prompt line has carried its `clause`."""
        return state

    def answer(self, state: S, request: Any, now: float, seen: Any) -> Answer[S]:
        """The step on a `Request`. Raises `InputError` to refuse it."""
        raise InputError(f"{self.name} cannot {request.action}")

    def shift(self, state: S, seconds: float) -> S:
        """Moves every stored time, after the clock was set far back."""
        times = {field: getattr(state, field) for field in self.instants}
        moved = {key: shifted(at, seconds) for key, at in times.items() if at is not None}
        return replace(state, **moved)

    def relocate(self, state: S, now: float, before: Locale) -> S:
        """The state once the zone or the day's start has changed from those of `before`."""
        return state

    def forget(self, state: S, speaker: str) -> S:
        """The state with no trace of this speaker: the same object, if it held none."""
        return state

    # Looking

    def view(self, state: S, now: float, seen: Any) -> V:
        """Its exact values at an instant."""
        raise NotImplementedError

    def focus(self, view: V, arguments: Any) -> V:
        """The view that its tool shows, given arguments of its `arguments_type`."""
        return view

    def reading(self, view: V) -> R:
        """Without its time stamps, so that two readings are equal if nothing else changed."""
        raise NotImplementedError

    def stamp(self, reading: R, view: V, at: datetime) -> R:
        """The reading with its times filled in."""
        return replace(reading, scanned_at=at)

    def baseline(self, view: V) -> dict[str, Any]:
        """Its values at rest, for its tool."""
        return {}

    def drift(self, view: V) -> float:
        """How far it is from its rest, from 0 to 1."""
        return 0.0

    def notes(self, view: V) -> str:
        """A sentence for the model that calls its tool."""
        return self.locale.say(self.about)

    def clause(self, view: V) -> str:
        """A few words that an added sense wants in this turn's prompt line; mostly none."""
        return ""

    def envelope(self, view: V, now: float) -> Document:
        """What the actor's tool returns."""
        at = self.locale.local(now)
        return {
            "sense": self.name,
            "active": True,
            "last_read": at.isoformat(),
            "reading": msgspec.to_builtins(self.stamp(self.reading(view), view, at)),
            "baseline": self.baseline(view),
            "drift": round(self.drift(view), 3),
            "notes": self.notes(view),
        }


AnyRules = Rules[Any, Any, Any]


def shifted(instant: float, seconds: float) -> float:
    """A time moved back with the clock, but no further than a state file can hold."""
    return max(instant + seconds, FIRST_INSTANT)


def instant_of(stamp: object) -> float:
    """Epoch seconds from the ISO text or the seconds that a file holds."""
    if not isinstance(stamp, str):
        return float(msgspec.convert(stamp, Instant))
    when = datetime.fromisoformat(stamp)
    return instant_of((when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp())


def iso_of(instant: float) -> str:
    """A time as the older plugins wrote it."""
    return datetime.fromtimestamp(instant, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
