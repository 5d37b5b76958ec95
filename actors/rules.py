"""What every actor is made of.

Rules are plain functions of a state, a message and the time. They touch no clock, file or task,
and never change a state in place: a step returns a new one, so the last good state comes free.

    state ──tick, receive, answer──► state, and what to send or publish
    state ──view──► exact values at an instant, for the actors downstream
    view ──reading──► rounded values and words, for people and models

`seen` holds the views of the actors upstream, in the order that the wiring gives them.

States, views and readings hold no cycles, and say so with `gc=False`. With many beings in a process
the garbage collector would otherwise take a third of the time.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from vagus.actors.locale import Locale, Phrase
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.messages import Request
from vagus.bus.publications import UNSTAMPED, Publication
from vagus.persistence.commit import Commit, Document
from vagus.persistence.documents import FORMAT_VERSION

# Bounds on what a state file may hold. They are checked on loading only.
Unit = Annotated[float, Meta(ge=0, le=1)]
Bipolar = Annotated[float, Meta(ge=-1, le=1)]
Instant = Annotated[float, Meta(ge=-1e10, le=limits.LAST_INSTANT)]
Tally = Annotated[int, Meta(ge=0)]


class Reading(Struct, frozen=True, kw_only=True, gc=False):
    scanned_at: datetime = UNSTAMPED


S = TypeVar("S", bound=Struct)
V = TypeVar("V")
R = TypeVar("R", bound=Reading)

Step = tuple[S, Sequence[object]]


class Deferred(Struct, frozen=True):
    """Publications that are made only if their topic has a subscriber."""

    topic: str
    make: Callable[[], Sequence[Publication]]


class Answer(Struct, Generic[S], frozen=True):
    """`commit` is written before the state is adopted and the caller gets `value`."""

    state: S
    value: Any = None
    outputs: Sequence[object] = ()
    commit: Commit | None = None


class Rules(Generic[S, V, R]):
    name: ClassVar[str]
    about: ClassVar[Phrase]
    settings_type: ClassVar[type]
    state_type: type[S]
    instants: ClassVar[tuple[str, ...]] = ()  # the state's fields that hold a wall time
    replays_marks: ClassVar[bool] = False  # whether it needs each mark that was missed
    commits: ClassVar[bool] = False  # whether its file must exist for a commit to change
    parting: ClassVar[tuple[object, ...]] = ()  # what it sends when it is switched off
    neutral: ClassVar[Any] = None  # the view that others assume while it is off

    def __init__(self, settings: Any, locale: Locale) -> None:
        self.settings = settings
        self.locale = locale
        self.period: int | None = settings.period

    @property
    def topic(self) -> str | None:
        return f"sense/{self.name}"

    # Steps

    def start(self, now: float) -> S:
        return self.state_type()

    def tick(self, state: S, now: float, seen: Any) -> Step[S]:
        return state, ()

    def catch_up(self, state: S, now: float, seen: Any) -> Step[S]:
        """Stands in for `tick` where marks were missed."""
        return self.tick(state, now, seen)

    def receive(self, state: S, letter: Any, now: float, seen: Any) -> Step[S]:
        return state, ()

    def answer(self, state: S, request: Request, now: float, seen: Any) -> Answer[S]:
        raise InputError(f"{self.name} cannot {request.action}")

    def shift(self, state: S, seconds: float) -> S:
        """Moves every stored time, after the clock was set far back."""
        times = {field: getattr(state, field) for field in self.instants}
        return replace(state, **{key: at + seconds for key, at in times.items() if at is not None})

    # Looking

    def view(self, state: S, now: float, seen: Any) -> V:
        raise NotImplementedError

    def reading(self, view: V) -> R:
        """Without its time stamps, so that two readings are equal if nothing else changed."""
        raise NotImplementedError

    def stamp(self, reading: R, view: V, at: datetime) -> R:
        return replace(reading, scanned_at=at)

    def baseline(self, view: V) -> dict[str, Any]:
        raise NotImplementedError

    def drift(self, view: V) -> float:
        raise NotImplementedError

    def notes(self, view: V) -> str:
        return self.locale.say(self.about)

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

    # Keeping

    @property
    def paths(self) -> tuple[str, ...]:
        return (f"sensory/{self.name}.json",)

    def exact(self, state: S) -> Any:
        """All of the state that later values depend on, as JSON values."""
        return msgspec.to_builtins(state)

    def from_exact(self, exact: Any) -> S:
        return msgspec.convert(exact, self.state_type)

    def dump(self, state: S, view: V, now: float) -> dict[str, Document]:
        return {self.paths[0]: self.head(state, now) | self.envelope(view, now)}

    def head(self, state: S, now: float) -> Document:
        # It comes first in a file, so that it outlives a cut further down.
        return {"version": FORMAT_VERSION, "saved_at": now, "exact": self.exact(state)}

    def load(self, documents: Mapping[str, Document], now: float) -> S:
        """The state in those of `paths` that exist. Raises `ValueError` if they are damaged."""
        document = documents.get(self.paths[0])
        if document is None:
            return self.start(now)
        if "exact" in document:
            return self.from_exact(document["exact"])
        return self.adopt(document, now)

    def adopt(self, document: Document, now: float) -> S:
        """The state in a file that one of the older plugins wrote."""
        return self.start(now)


def instant_of(stamp: object) -> float:
    """Epoch seconds from the ISO text or the seconds that a file holds."""
    if not isinstance(stamp, str):
        return float(msgspec.convert(stamp, Instant))
    when = datetime.fromisoformat(stamp)
    return instant_of((when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp())


def iso_of(instant: float) -> str:
    """A time as the older plugins wrote it."""
    return datetime.fromtimestamp(instant, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
