"""The open turn and the streak of failures of each conversation."""

from typing import Annotated

from msgspec import Meta, Struct

from vagus.actors.rules import Instant, Tally
from vagus.bus import limits
from vagus.bus.errors import InputError


class Session(Struct, frozen=True):
    fed_at: Instant
    streak: Tally = 0
    opened_at: Instant | None = None  # None between turns
    tokens: Annotated[float, Meta(ge=0)] = 0.0
    tools: Tally = 0
    errors: Tally = 0
    ends_on_close: bool = False


Sessions = dict[str, Session]  # the session `None` has the key ""


def find(sessions: Sessions, key: str, now: float, lasts: float) -> Session:
    session = sessions.get(key)
    return session if session and now - session.fed_at <= lasts else Session(now)


def put(sessions: Sessions, key: str, session: Session, lasts: float) -> Sessions:
    """A copy with `session` in it, and without those that are forgotten or hold nothing."""
    horizon = session.fed_at - lasts
    kept = {name: old for name, old in sessions.items() if old.fed_at >= horizon and name != key}
    if session.opened_at is None and not session.streak:
        return kept
    if len(kept) >= limits.SESSIONS:
        idle = [name for name, old in kept.items() if old.opened_at is None]
        if not idle:
            raise InputError(f"{limits.SESSIONS:,} sessions have an open turn; end some first")
        del kept[min(idle, key=lambda name: kept[name].fed_at)]
    kept[key] = session
    return kept
