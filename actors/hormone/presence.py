"""Who is speaking in each session, and how those speakers feel. The one user's id is empty."""

from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.locale import DAY, HOUR
from vagus.actors.rules import Instant, Tally, shifted
from vagus.bus import limits
from vagus.bus.messages import CharacterMessage, HumanMessage


class Address(Struct, frozen=True, gc=False, array_like=True):
    """The last message that addressed the agent in a session."""

    at: Instant
    speaker: str
    wants_detail: bool = False


class Feeling(Struct, frozen=True, gc=False, array_like=True):
    """When a speaker last voiced a feeling, and in which session."""

    at: Instant
    session: str


class Visit(Struct, frozen=True, gc=False, array_like=True):
    """When a speaker last wrote, and the latest sessions that they wrote in."""

    at: Instant
    sessions: tuple[str, ...]
    since: Instant  # their first message that is known here
    days_away: Tally = 0  # before this visit
    welcomed: bool = False  # whether a line has told of that


Row = TypeVar("Row", Address, Feeling, Visit)
VISITS_KEPT = 32  # speakers, as they are in a habitat's row
SESSIONS_KEPT = 3  # of one speaker


class Presence(Struct, frozen=True, gc=False):
    """Each table has its latest row last. The session None has the key ""."""

    sessions: dict[str, Address] = {}
    distress: dict[str, Feeling] = {}  # by speaker
    joy: dict[str, Feeling] = {}
    visits: dict[str, Visit] = {}  # by speaker

    def address_in(self, session: str | None) -> Address | None:
        """A host may name the session for its messages only, or for its lines only."""
        if own := self.sessions.get(session or ""):
            return own
        return self.sessions.get("") if session else next(reversed(self.sessions.values()), None)

    def is_overheard(self, speaker: str, session: str | None, news_at: float) -> bool:
        """Whether others may read this session, and the speaker's news may come from another."""
        visit = self.visits.get(speaker)
        if not session or (visit and visit.sessions == (session,) and visit.since <= news_at):
            return False
        others = (row for who, row in self.visits.items() if who != speaker)
        return len(self.visits) >= VISITS_KEPT or any(session in row.sessions for row in others)

    def after_welcome(self, session: str | None) -> "Presence":
        address = self.address_in(session)
        if address is None or (visit := self.visits.get(address.speaker)) is None:
            return self
        return replace(self, visits=self.visits | {address.speaker: replace(visit, welcomed=True)})

    def after_character(self, message: CharacterMessage, now: float, lasts: float) -> "Presence":
        """The next line there is for the answer to that character."""
        if not message.addressed:
            return self
        sessions, address = _since(self.sessions, now - lasts), Address(now, message.speaker)
        return replace(self, sessions=_with(sessions, message.session or "", address))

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
        visit = _visit_after(self.visits.get(speaker), session, now)
        return Presence(sessions, distress, joy, _with(self.visits, speaker, visit, VISITS_KEPT))

    def shifted(self, seconds: float) -> "Presence":
        def moved(rows: dict[str, Row]) -> dict[str, Row]:
            return {key: replace(row, at=shifted(row.at, seconds)) for key, row in rows.items()}

        visits = {
            who: replace(row, since=shifted(row.since, seconds))
            for who, row in moved(self.visits).items()
        }
        return Presence(moved(self.sessions), moved(self.distress), moved(self.joy), visits)

    def without(self, speaker: str) -> "Presence":
        """A session that is named after the speaker goes too."""
        named = speaker or None  # The one user's id is also the key of the session None.

        def others(rows: dict[str, Feeling]) -> dict[str, Feeling]:
            return {who: r for who, r in rows.items() if who != speaker and r.session != named}

        sessions = {k: r for k, r in self.sessions.items() if k != named and r.speaker != speaker}
        visits = {
            who: replace(row, sessions=tuple(name for name in row.sessions if name != named))
            for who, row in self.visits.items()
            if who != speaker
        }
        return Presence(sessions, others(self.distress), others(self.joy), visits)


def _visit_after(last: Visit | None, session: str, now: float) -> Visit:
    if last is None:
        return Visit(now, (session,), now)
    sessions = (*(name for name in last.sessions if name != session), session)[-SESSIONS_KEPT:]
    if now - last.at < HOUR and not last.welcomed:  # Several messages may come before a line.
        return Visit(now, sessions, last.since, last.days_away)
    return Visit(now, sessions, last.since, max(0, round((now - last.at) / DAY)))


def _since(rows: dict[str, Row], horizon: float) -> dict[str, Row]:
    if not rows or next(iter(rows.values())).at >= horizon:
        return rows
    return {key: row for key, row in rows.items() if row.at >= horizon}


def _with(rows: dict[str, Row], key: str, row: Row, most: int = limits.SESSIONS) -> dict[str, Row]:
    kept = rows.copy()
    kept.pop(key, None)
    if len(kept) >= most:
        del kept[next(iter(kept))]
    kept[key] = row
    return kept
