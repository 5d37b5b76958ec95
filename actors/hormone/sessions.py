"""The open turn and the streak of failures of each conversation."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from vagus.actors.hormone.settings import HormoneSettings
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
    recent: Tally = 0  # a bit for each of the latest tool results, set if it failed


Sessions = dict[str, Session]  # the session `None` has the key ""


def find(sessions: Sessions, key: str, now: float, lasts: float) -> Session:
    session = sessions.get(key)
    return session if session and now - session.fed_at <= lasts else Session(now)


def count(session: Session, ok: bool, window: int) -> Session:
    """The session after one more tool result, remembering the last `window` of them."""
    return replace(
        session,
        streak=0 if ok else session.streak + 1,
        tools=session.tools + 1,
        errors=session.errors + (not ok),
        recent=(session.recent << 1 | (not ok)) % (1 << window),
    )


def mostly_fails(session: Session, window: int) -> bool:
    return 2 * session.recent.bit_count() > window


def went_well(turn: Session, s: HormoneSettings) -> bool:
    if not (turn.errors and s.judge_by_ending):
        return not turn.errors
    struggling = 2 * turn.errors >= turn.tools or mostly_fails(turn, s.failure_window)
    return not turn.streak and not struggling


def put(sessions: Sessions, key: str, session: Session, lasts: float) -> Sessions:
    """A copy with `session` in it, and without those that are forgotten or hold nothing."""
    horizon = session.fed_at - lasts
    kept = {name: old for name, old in sessions.items() if old.fed_at >= horizon and name != key}
    if session.opened_at is None and not session.streak and not session.recent:
        return kept
    if len(kept) >= limits.SESSIONS:
        idle = [name for name, old in kept.items() if old.opened_at is None]
        if not idle:
            raise InputError(f"{limits.SESSIONS:,} sessions have an open turn; end some first")
        del kept[min(idle, key=lambda name: kept[name].fed_at)]
    kept[key] = session
    return kept
