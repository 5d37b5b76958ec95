"""Where a being has travelled to, and when its person's day starts, as far as it has learnt."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Final

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from vagus.bus.errors import InputError
from vagus.bus.events import Travel
from vagus.bus.messages import HumanMessage
from vagus.config.setup import Setup, zone_named
from vagus.core.graph import Graph
from vagus.persistence.commit import Document
from vagus.persistence.documents import FORMAT_VERSION

NAME: Final = "routine"  # its key beside the actors' states, in the journal and in a scenario
PATH: Final = "routine.json"
DAYS = 7  # that are remembered
HABIT = 4  # days of those, from which on writing at night, or not doing so, is a habit
NIGHT = 0b11110  # the hours from 01:00 to 05:00, which neither a late nor an early day reaches
SLEEP = 7  # hours without a message, at the least
# From the end of the last hour with messages to the day's start: an hour to go to bed, then the
# eight by which the default quiet hours begin before that start.
UNTIL_DAY = 9


class Routine(Struct, frozen=True, omit_defaults=True, gc=False):
    home: str | None = None  # the setting `timezone`; if that changes, the rest is out of date
    zone: str | None = None  # where it has travelled to
    day_starts: Annotated[int, Meta(ge=0, le=23)] | None = None
    day: int = 0  # the ordinal of the local date with which `hours` ends
    hours: tuple[int, ...] = ()  # for each day, a bit for each hour in which they wrote

    def __post_init__(self) -> None:
        try:
            if self.zone is not None:
                zone_named(self.zone, "zone")
        except InputError as error:  # so that a file with it counts as damaged
            raise ValueError(str(error)) from None

    def after_message(self, local: datetime) -> "Routine":
        """The same object, if they had written in this hour already."""
        day = local.toordinal()
        passed = day - self.day if 0 <= day - self.day < DAYS else DAYS
        *earlier, today = (0, *self.hours, *[0] * passed)[-DAYS:]
        if today >> local.hour & 1:
            return self
        hours = (*earlier, today | 1 << local.hour)
        return replace(self, day=day, hours=hours, day_starts=_learnt(hours, self.day_starts))


def routine_at(routine: Routine | None, setup: Setup) -> Routine | None:
    """A stored routine under these settings: a `timezone` that was changed since wins."""
    home = setup.settings.general.timezone
    return routine if routine is None or routine.home == home else Routine(home)


def routine_after(
    routine: Routine | None, event: object, now: float, graph: Graph
) -> Routine | None:
    """The same object, if the event changes nothing of it."""
    if type(event) is HumanMessage and event.addressed and graph.learns:
        known = routine or Routine(graph.setup.settings.general.timezone)
        return known.after_message(graph.locale.local(now))
    if type(event) is not Travel:
        return routine
    home = graph.setup.settings.general.timezone
    if event.timezone == str(graph.locale.zone):  # A host may say so with every message.
        return routine
    return Routine(home, event.timezone)  # The hours that were learnt were another clock's.


def _learnt(days: Sequence[int], so_far: int | None) -> int | None:
    nights = [hours for hours in days if hours & NIGHT]
    if len(nights) < HABIT:
        back_to_days = len(nights) <= 1 and sum(map(bool, days)) >= HABIT
        return None if back_to_days else so_far
    if (bedtime := _longest_silence(nights)) is None:
        return so_far
    found = (bedtime + UNTIL_DAY) % 24
    # It stays put while the evidence wavers by an hour.
    return so_far if so_far is not None and (found - so_far + 1) % 24 <= 2 else found


def _longest_silence(days: Sequence[int]) -> int | None:
    """The hour at which it begins, if it is long enough for sleep."""

    def is_usual(hour: int) -> bool:
        """A message on one day alone, with none near it on another, is a broken sleep."""
        near = sum(1 << (hour + step) % 24 for step in range(-2, 3))
        return any(day >> hour & 1 for day in days) and sum(bool(day & near) for day in days) > 1

    awake = list(filter(is_usual, range(24)))
    gaps = [((b - a - 1) % 24, a + 1) for a, b in zip(awake, awake[1:] + awake[:1], strict=True)]
    length, start = max(gaps, default=(0, 0))
    return start if length >= SLEEP else None


def exact(routine: Routine | None) -> dict[str, Any]:
    """As an entry among the actors' states. `home` is left to the settings that go with them."""
    fields = routine and msgspec.to_builtins(replace(routine, home=None))
    return {NAME: fields} if fields else {}


def from_exact(states: Mapping[str, Any], setup: Setup) -> Routine | None:
    home = setup.settings.general.timezone
    return replace(msgspec.convert(states[NAME], Routine), home=home) if NAME in states else None


def document_of(routine: Routine) -> Document:
    return {"version": FORMAT_VERSION, **msgspec.to_builtins(routine)}


def routine_in(documents: Mapping[str, Document]) -> Routine | None:
    """Raises one of `WRONG_SHAPE` if the file is damaged."""
    return msgspec.convert(documents[PATH], Routine) if PATH in documents else None
