"""The local time of day, and how long the workspace has been quiet."""

from datetime import datetime, time
from math import ceil
from typing import Annotated, Any, Literal, TypedDict

import attrs
from msgspec import Meta, Struct
from msgspec.structs import replace

from vagus.actors.locale import Phrase
from vagus.actors.rounding import tenths
from vagus.actors.rules import Reading, Rules, Step
from vagus.actors.senses.workspace_pulse import Pulse
from vagus.actors.settings import Period
from vagus.bus.publications import UNSTAMPED

DayPhase = Literal["morning", "afternoon", "evening", "night"]
TWO_DIGITS = [f"{number:02}" for number in range(60)]


@attrs.frozen
class TimeSettings:
    period: Period = 300


class Seen(TypedDict):
    workspace_pulse: Pulse


class TimeState(Struct, frozen=True, gc=False):
    day: int = 0  # the ordinal of the local date
    first_hour: Annotated[int, Meta(ge=0, le=23)] | None = None


class Time(Struct, frozen=True, gc=False):
    day_phase: DayPhase
    is_late_night: bool
    quiet_minutes: float | None
    last_activity: float | None = None
    local: datetime = UNSTAMPED
    state: TimeState = TimeState()


class TimeReading(Reading, frozen=True):
    """The local time, the phase of the day, and the minutes since a file last changed."""

    local_hour: int
    local_minute: int
    local_time: str
    timezone: str
    day_phase: DayPhase
    is_late_night: bool
    elapsed_since_last_interaction: float | None
    basis: Literal["workspace_activity", "unavailable"]
    elapsed_unit: Literal["minutes"] = "minutes"
    last_activity_at: datetime | None = None


def day_phase(hour: int) -> DayPhase:
    if hour < 6 or hour >= 23:
        return "night"
    return "morning" if hour < 12 else "afternoon" if hour < 18 else "evening"


class TimeSense(Rules[TimeState, Time, TimeReading]):
    name = "time_sense"
    about = Phrase(
        "The local time, and how long the workspace has been quiet.",
        "当地时间，以及工作区安静了多久。",
    )
    settings_type = TimeSettings
    state_type = TimeState
    neutral = Time("afternoon", False, None)

    def tick(self, state: TimeState, now: float, seen: Any) -> Step[TimeState]:
        local = self.locale.local(now)
        day = local.toordinal()
        return (state if day == state.day else TimeState(day, local.hour)), ()

    def marks_to_keep(self, last: float) -> tuple[float]:
        midnight = datetime.combine(self.locale.local(last).date(), time(), self.locale.zone)
        period = self.settings.period
        return (ceil(midnight.timestamp() / period) * float(period),)

    def view(self, state: TimeState, now: float, seen: Seen) -> Time:
        pulse = seen["workspace_pulse"]
        local = self.locale.local(now)
        phase = day_phase(self.locale.body_time(local).hour)
        return Time(phase, phase == "night", pulse.quiet_minutes, pulse.newest, local, state)

    def reading(self, view: Time) -> TimeReading:
        local, quiet = view.local, view.quiet_minutes
        return TimeReading(
            local.hour,
            local.minute,
            f"{TWO_DIGITS[local.hour]}:{TWO_DIGITS[local.minute]}",
            str(local.tzinfo),
            view.day_phase,
            view.is_late_night,
            None if quiet is None else tenths(quiet),
            "unavailable" if quiet is None else "workspace_activity",
        )

    def stamp(self, reading: TimeReading, view: Time, at: datetime) -> TimeReading:
        last_activity_at = self.locale.local_or_none(view.last_activity)
        return replace(reading, scanned_at=at, last_activity_at=last_activity_at)

    def baseline(self, view: Time) -> dict[str, Any]:
        hour = _first_hour(view)
        felt = self.locale.body_time(view.local.replace(hour=hour, minute=0))
        return {"local_hour": hour, "day_phase": day_phase(felt.hour)}

    def drift(self, view: Time) -> float:
        apart = abs(view.local.hour - _first_hour(view))
        return min(apart, 24 - apart) / 12


def _first_hour(view: Time) -> int:
    return view.local.hour if view.state.first_hour is None else view.state.first_hour
