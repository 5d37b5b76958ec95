"""What holds the urge to speak back, besides the usual wait: a parting, a trip, a request."""

from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.locale import DAY, HOUR
from vagus.actors.rules import Instant, shifted
from vagus.bus import limits
from vagus.bus.messages import HumanMessage

REQUESTS_KEPT = 20
# One who asked for quiet and left must not silence a group for ever.
OTHERS_MAY_END_AFTER = 7 * DAY
# "I mean it" belongs to the request. Only a new conversation, after such a pause, ends it.
PAUSE = 3 * HOUR


class Trip(Struct, frozen=True, array_like=True, gc=False):
    """A speaker said that they would be away."""

    told_at: Instant
    until: Instant


class Holds(Struct, frozen=True, omit_defaults=True, gc=False):
    parted_at: Instant | None = None
    turn_ended_at: Instant | None = None
    quiet: dict[str, Instant] = {}  # who asked for it, and last spoke of it; the one user is ""
    addressed: bool | None = None  # whether a human ever has; None if no track was kept
    trips: dict[str, Trip] = {}  # by speaker, until they write after it or are asked about it

    def has_met(self, last_dialogue: float | None) -> bool:
        return last_dialogue is not None if self.addressed is None else self.addressed

    def after_message(self, heard: HumanMessage, now: float) -> "Holds":
        """The same object, if the message neither makes nor ends one."""
        if not heard.addressed or not (heard.leave or self.quiet):
            return self
        speaker, horizon = heard.speaker or "", now - OTHERS_MAY_END_AFTER
        quiet = [(who, at) for who, at in self.quiet.items() if who != speaker and at > horizon]
        asked = self.quiet.get(speaker)
        insists = asked is not None and (now - asked < PAUSE or heard.leave == "parting")
        if heard.leave == "quiet" or insists:
            quiet.append((speaker, now))
        elif asked is not None and heard.tone == "blame":  # which is no invitation
            quiet.append((speaker, asked))
        parted_at = now if heard.leave == "parting" else self.parted_at
        return replace(self, parted_at=parted_at, quiet=dict(quiet[-REQUESTS_KEPT:]))

    def after_absence(self, heard: HumanMessage, now: float, weekday: int) -> "Holds":
        """A message from the trip does not end it. `weekday` is today's."""
        speaker, absence = heard.speaker or "", heard.absence
        if absence and (absence.days or absence.weekday is not None):
            begins = 0 if absence.weekday is None else (absence.weekday - weekday - 1) % 7 + 1
            others = [*self.without_trip(speaker).trips.items()][1 - REQUESTS_KEPT :]
            trip = Trip(now, min(now + (begins + absence.days) * DAY, limits.LAST_INSTANT))
            return replace(self, trips=dict([*others, (speaker, trip)]))
        if (earlier := self.trips.get(speaker)) is None:
            return self
        is_back = absence is not None and now - earlier.told_at > DAY  # and not from the shops
        return self.without_trip(speaker) if is_back or now >= earlier.until else self

    def without_trip(self, speaker: str) -> "Holds":
        return replace(self, trips={who: t for who, t in self.trips.items() if who != speaker})

    def shifted(self, seconds: float) -> "Holds":
        return Holds(
            self.parted_at and shifted(self.parted_at, seconds),
            self.turn_ended_at and shifted(self.turn_ended_at, seconds),
            {who: shifted(at, seconds) for who, at in self.quiet.items()},
            self.addressed,
            {
                who: Trip(shifted(trip.told_at, seconds), shifted(trip.until, seconds))
                for who, trip in self.trips.items()
            },
        )

    def without(self, speaker: str) -> "Holds":
        quiet = {who: at for who, at in self.quiet.items() if who != speaker}
        return replace(self.without_trip(speaker), quiet=quiet)
