"""What holds the urge to speak back, besides the usual wait: a parting, a request for quiet."""

from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.locale import DAY
from vagus.actors.rules import Instant, shifted
from vagus.bus.messages import HumanMessage

REQUESTS_KEPT = 20
# One who asked for quiet and left must not silence a group for ever.
OTHERS_MAY_END_AFTER = 7 * DAY


class Holds(Struct, frozen=True, omit_defaults=True, gc=False):
    parted_at: Instant | None = None
    turn_ended_at: Instant | None = None
    quiet: dict[str, Instant] = {}  # who asked for it, and when; the one user is ""

    def after_message(self, heard: HumanMessage, now: float) -> "Holds":
        """The same object, if the message neither makes nor ends one."""
        if not heard.addressed or not (heard.leave or self.quiet):
            return self
        speaker, horizon = heard.speaker or "", now - OTHERS_MAY_END_AFTER
        quiet = [(who, at) for who, at in self.quiet.items() if who != speaker and at > horizon]
        if heard.leave == "quiet":
            quiet.append((speaker, now))
        parted_at = now if heard.leave == "parting" else self.parted_at
        return replace(self, parted_at=parted_at, quiet=dict(quiet[-REQUESTS_KEPT:]))

    def shifted(self, seconds: float) -> "Holds":
        return Holds(
            self.parted_at and shifted(self.parted_at, seconds),
            self.turn_ended_at and shifted(self.turn_ended_at, seconds),
            {who: shifted(at, seconds) for who, at in self.quiet.items()},
        )

    def without(self, speaker: str) -> "Holds":
        return replace(self, quiet={who: at for who, at in self.quiet.items() if who != speaker})
