"""Three needs that drain with time. Activity refills them all, and conversation two."""

from datetime import datetime
from math import ceil, exp
from typing import Any, Literal, assert_never

import attrs
from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.codec import Codec
from vagus.actors.curves import dose, relax
from vagus.actors.locale import MINUTE, Locale, Phrase
from vagus.actors.rounding import thousandths
from vagus.actors.rules import (
    Instant,
    Reading,
    Rules,
    Step,
    Tally,
    Unit,
    instant_of,
    iso_of,
    shifted,
)
from vagus.actors.settings import Count, Period, Share, Span
from vagus.bus.messages import Conversation, ItemsOpen, Sample, Started
from vagus.bus.results import Result
from vagus.persistence.commit import Document

NeedName = Literal["connection", "stimulation", "resolution"]
Basis = Literal["baseline", "samples", "dialogue", "decay_only"]
Heard = Started | Sample | Conversation | ItemsOpen
NEEDS: tuple[NeedName, ...] = ("connection", "stimulation", "resolution")
SLOT = 30 * MINUTE
NO_LIFTS = 0.0, 0.0, 0.0

HINTS = (
    Phrase("would like some company", "想有人说说话"),
    Phrase("would like something new", "想要点新鲜事"),
    Phrase("would like to finish something", "想把一件事做完"),
)
CONTENT = Phrase("wants for nothing", "眼下什么都不缺")


@attrs.frozen
class NeedSettings:
    period: Period = 300
    connection_start: Share = 0.55
    stimulation_start: Share = 0.45
    resolution_start: Share = 0.5
    connection_tau: Span = 240
    stimulation_tau: Span = 120
    resolution_tau: Span = 360
    connection_refill: Share = 0.18
    stimulation_refill: Share = 0.14
    resolution_refill: Share = 0.12
    connection_per_message: Share = 0.08
    stimulation_per_message: Share = 0.05
    messages_per_period: Count = 3
    least_activity: Share = 0.2
    resolution_rest: Share = 0.5


class Stretch(Struct, frozen=True, gc=False):
    """What has happened since the last settle."""

    start: Instant
    active_slots: Tally = 0
    slots_seen: Tally = 0  # active slots before this one are already counted
    messages: Tally = 0


class Settle(Struct, frozen=True, gc=False):
    slots: Tally
    active_slots: Tally
    messages: Tally


UNSETTLED = Settle(0, 0, 0)


class NeedState(Struct, frozen=True, gc=False):
    connection: Unit
    stimulation: Unit
    resolution: Unit
    at: Instant
    stretch: Stretch
    activity: Unit = 0.0
    settle: Settle | None = None
    last_dialogue: Instant | None = None
    items_open: bool = False  # kept only with a `resolution_rest`
    rest: Unit = 0.0  # where `resolution` has been heading since `at`, whatever is set now


class Needs(Struct, frozen=True, gc=False):
    connection: float
    stimulation: float
    resolution: float
    mean_deficit: float
    largest_deficit: float
    dominant: NeedName
    last_dialogue: float | None = None
    settle: Settle | None = None


class Need(Result, frozen=True, gc=False):
    """One need: how far it is met (`saturation`), and how far it is not (`deficit`)."""

    saturation: float
    deficit: float
    label: Literal["full", "ok", "low"]
    hint: str


class NeedReading(Reading, frozen=True):
    """How well the three needs are met, which is met least, and on what evidence."""

    connection: Need
    stimulation: Need
    resolution: Need
    dominant_deficit: NeedName
    summary: str
    windows_integrated: int
    active_windows: int
    dialogue_turns: int
    basis: Basis
    last_dialogue_at: datetime | None = None


def _need(saturation: float, hint: str) -> Need:
    rounded, deficit = thousandths(saturation), thousandths(1.0 - saturation)
    if saturation < 0.4:
        return Need(rounded, deficit, "low", hint)
    return Need(rounded, deficit, "full" if saturation >= 0.7 else "ok", "")


def _basis(settle: Settle | None) -> Basis:
    if settle is None:
        return "baseline"
    return "samples" if settle.active_slots else "dialogue" if settle.messages else "decay_only"


class NeedCodec(Codec[NeedState]):
    """The file has the keys that dsh-sensorium reads and writes."""

    def dump(self, state: NeedState, view: Needs, now: float) -> dict[str, Document]:
        documents = super().dump(state, view, now)
        documents[self.paths[0]] |= {
            "last_integrated": iso_of(now),
            "last_replenish_at": iso_of(state.stretch.start),
            "skipped_minutes": 0,
        }
        return documents

    def adopt(self, document: Document, now: float) -> NeedState:
        at = instant_of(document.get("last_integrated") or document["last_read"])
        reading = document["reading"]
        spoke = reading.get("last_dialogue_at")
        return self.from_exact(
            {need: reading[need]["saturation"] for need in NEEDS}
            | {"at": at, "stretch": {"start": at}, "last_dialogue": spoke and instant_of(spoke)}
        )


class NeedTension(Rules[NeedState, Needs, NeedReading]):
    name = "need_tension"
    about = Phrase(
        "How well the needs for connection, stimulation and resolution are met.",
        "联结、刺激和完成这三种需求的满足程度。",
    )
    settings_type = NeedSettings
    state_type = NeedState
    codec_type = NeedCodec
    instants = ("at", "last_dialogue")
    neutral = Needs(0.6, 0.6, 0.6, 0.4, 0.4, "connection")
    settings: NeedSettings

    def __init__(self, settings: NeedSettings, locale: Locale) -> None:
        super().__init__(settings, locale)
        self._hints = dict(zip(NEEDS, map(locale.say, HINTS), strict=True))

    def start(self, now: float) -> NeedState:
        s = self.settings
        starts = s.connection_start, s.stimulation_start, s.resolution_start
        return NeedState(*starts, now, Stretch(now))

    def tick(self, state: NeedState, now: float, seen: Any) -> Step[NeedState]:
        stretch = self._stretch_until(state, now) if state.activity else state.stretch
        slots = ceil((now - stretch.start) / SLOT) if now > stretch.start else 1
        settle = Settle(slots, stretch.active_slots, stretch.messages)
        return replace(state, stretch=Stretch(now), settle=settle), ()

    def marks_to_keep(self, last: float) -> tuple[float, float]:
        return last - self.settings.period, last  # a settle tells of the time between two marks

    def receive(self, state: NeedState, message: Heard, now: float, seen: Any) -> Step[NeedState]:
        if isinstance(message, ItemsOpen) and not self.settings.resolution_rest:
            return state, ()
        stretch, at = self._stretch_until(state, now), max(now, state.at)
        connection, stimulation, resolution = self._saturations(state, now)
        activity, last_dialogue, items_open = state.activity, state.last_dialogue, state.items_open
        if isinstance(message, Sample):
            activity = message.activity
        elif isinstance(message, ItemsOpen):
            items_open = message.any
        elif isinstance(message, Conversation):
            last_dialogue = now
            if stretch.messages < self.settings.messages_per_period:
                s = self.settings
                stretch = replace(stretch, messages=stretch.messages + 1)
                connection = dose(connection, s.connection_per_message, "message", now)
                stimulation = dose(stimulation, s.stimulation_per_message, "message", now)
        elif isinstance(message, Started):  # A gap's slots count from here.
            activity, stretch, items_open = 0.0, Stretch(now, messages=stretch.messages), False
        else:
            assert_never(message)
        saturations = connection, stimulation, resolution
        rest = 0.0 if items_open else self.settings.resolution_rest
        return NeedState(
            *saturations, at, stretch, activity, state.settle, last_dialogue, items_open, rest
        ), ()

    def shift(self, state: NeedState, seconds: float) -> NeedState:
        stretch = replace(state.stretch, start=shifted(state.stretch.start, seconds))
        return replace(super().shift(state, seconds), stretch=stretch)

    def _refilling(self, state: NeedState) -> float:
        return state.activity if state.activity >= self.settings.least_activity else 0.0

    def _stretch_until(self, state: NeedState, now: float) -> Stretch:
        stretch = state.stretch
        if not self._refilling(state) or now <= (since := max(state.at, stretch.start)):
            return stretch
        first = max(stretch.slots_seen, int((since - stretch.start) // SLOT))
        end = max(first, ceil((now - stretch.start) / SLOT))
        return Stretch(stretch.start, stretch.active_slots + end - first, end, stretch.messages)

    def _saturations(self, state: NeedState, now: float) -> tuple[float, float, float]:
        if now <= state.at:
            return state.connection, state.stimulation, state.resolution
        s, minutes = self.settings, (state.at - now) / MINUTE  # negative, as the exponents are
        connection, stimulation, resolution = self._lifts(state) if state.activity else NO_LIFTS
        cause = "nothing unresolved" if state.rest else "time"
        return (
            relax(state.connection, 0.0, exp(minutes / s.connection_tau), "time", connection),
            relax(state.stimulation, 0.0, exp(minutes / s.stimulation_tau), "time", stimulation),
            relax(state.resolution, state.rest, exp(minutes / s.resolution_tau), cause, resolution),
        )

    def _lifts(self, state: NeedState) -> tuple[float, float, float]:
        """How far activity raises the level that each need is heading for."""
        s, activity = self.settings, self._refilling(state)
        return (
            s.connection_refill * activity * s.connection_tau * MINUTE / SLOT,
            s.stimulation_refill * activity * s.stimulation_tau * MINUTE / SLOT,
            s.resolution_refill * activity * s.resolution_tau * MINUTE / SLOT,
        )

    def view(self, state: NeedState, now: float, seen: Any) -> Needs:
        connection, stimulation, resolution = self._saturations(state, now)
        least, dominant = connection, NEEDS[0]
        if stimulation < least:
            least, dominant = stimulation, NEEDS[1]
        if resolution < least:
            least, dominant = resolution, NEEDS[2]
        return Needs(
            connection,
            stimulation,
            resolution,
            1.0 - (connection + stimulation + resolution) / 3.0,
            1.0 - least,
            dominant,
            state.last_dialogue,
            state.settle,
        )

    def reading(self, view: Needs) -> NeedReading:
        hints, settle = self._hints, view.settle or UNSETTLED
        return NeedReading(
            _need(view.connection, hints["connection"]),
            _need(view.stimulation, hints["stimulation"]),
            _need(view.resolution, hints["resolution"]),
            view.dominant,
            hints[view.dominant] if view.largest_deficit > 0.6 else self.locale.say(CONTENT),
            settle.slots,
            settle.active_slots,
            settle.messages,
            _basis(view.settle),
        )

    def stamp(self, reading: NeedReading, view: Needs, at: datetime) -> NeedReading:
        last_dialogue_at = self.locale.local_or_none(view.last_dialogue)
        return replace(reading, scanned_at=at, last_dialogue_at=last_dialogue_at)

    def baseline(self, view: Needs) -> dict[str, Any]:
        return {need: getattr(self.settings, f"{need}_start") for need in NEEDS}

    def drift(self, view: Needs) -> float:
        apart: list[float] = [abs(getattr(view, n) - s) for n, s in self.baseline(view).items()]
        return sum(apart) / 3
