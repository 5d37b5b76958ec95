"""Who is speaking in each session, and how those speakers feel. The one user's id is empty."""

from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.locale import DAY
from vagus.actors.rules import Instant, shifted
from vagus.bus import limits
from vagus.bus.messages import HumanMessage


class Address(Struct, frozen=True, gc=False, array_like=True):
    """The last message that addressed the agent in a session."""

    at: Instant
    speaker: str
    wants_detail: bool = False


class Feeling(Struct, frozen=True, gc=False, array_like=True):
    """When a speaker last voiced a feeling, and in which session."""

    at: Instant
    session: str


Row = TypeVar("Row", Address, Feeling)


class Presence(Struct, frozen=True, gc=False):
    """Each table has its latest row last. The session None has the key ""."""

    sessions: dict[str, Address] = {}
    distress: dict[str, Feeling] = {}  # by speaker
    joy: dict[str, Feeling] = {}

    def address_in(self, session: str | None) -> Address | None:
        """A host may name the session for its messages only, or for its lines only."""
        if own := self.sessions.get(session or ""):
            return own
        return self.sessions.get("") if session else next(reversed(self.sessions.values()), None)

    def after(self, message: HumanMessage, now: float, session_lasts: float) -> "Presence":
        speaker, session = message.speaker or "", message.session or ""
        sessions = self.sessions
        if message.addressed:
            sessions = _since(sessions, now - session_lasts)
            sessions = _with(sessions, session, Address(now, speaker, message.wants_detail))
        distress, joy = _since(self.distress, now - DAY), _since(self.joy, now - DAY)
        if message.feeling == "distress":
            distress = _with(distress, speaker, Feeling(now, session))
        elif message.feeling == "joy":
            joy = _with(joy, speaker, Feeling(now, session))
        return Presence(sessions, distress, joy)

    def shifted(self, seconds: float) -> "Presence":
        def moved(rows: dict[str, Row]) -> dict[str, Row]:
            return {key: replace(row, at=shifted(row.at, seconds)) for key, row in rows.items()}

        return Presence(moved(self.sessions), moved(self.distress), moved(self.joy))

    def without(self, speaker: str) -> "Presence":
        """A session that is named after the speaker goes too."""

        def others(rows: dict[str, Feeling]) -> dict[str, Feeling]:
            return {key: row for key, row in rows.items() if speaker not in (key, row.session)}

        sessions = {k: row for k, row in self.sessions.items() if speaker not in (k, row.speaker)}
        return Presence(sessions, others(self.distress), others(self.joy))


def _since(rows: dict[str, Row], horizon: float) -> dict[str, Row]:
    if not rows or next(iter(rows.values())).at >= horizon:
        return rows
    return {key: row for key, row in rows.items() if row.at >= horizon}


def _with(rows: dict[str, Row], key: str, row: Row) -> dict[str, Row]:
    kept = rows.copy()
    kept.pop(key, None)
    if len(kept) >= limits.SESSIONS:
        del kept[next(iter(kept))]
    kept[key] = row
    return kept
