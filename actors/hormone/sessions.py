"""The open turn, the streak of failures and the latest calls of each conversation."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from vagus.actors.hormone import loops
from vagus.actors.hormone.settings import HormoneSettings
from vagus.actors.rules import Instant, Tally
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.messages import Nudged, ToolEnded


class Session(Struct, frozen=True):
    fed_at: Instant
    streak: Tally = 0
    opened_at: Instant | None = None  # None between turns
    tokens: Annotated[float, Meta(ge=0)] = 0.0
    tools: Tally = 0
    errors: Tally = 0
    ends_on_close: bool = False
    recent: Tally = 0  # a bit for each of the latest tool results, set if it failed
    calls: loops.Calls = ()
    tool: str = ""  # the one that failed last, during a streak
    strained: tuple[str, ...] = ()  # the hormones that have been out of range all turn
    # What nudges have told: the hormones of this turn, and the counts of the present trouble.
    strains_told: tuple[str, ...] = ()
    loop_told: Tally = 0
    streak_told: Tally = 0

    @property
    def waits(self) -> bool:
        """Whether its turn is open though no run feeds it: it was paused, or its process ended."""
        return self.opened_at is not None and not self.ends_on_close


Sessions = dict[str, Session]  # the session `None` has the key ""


def find(sessions: Sessions, key: str, now: float, lasts: float) -> Session:
    session = sessions.get(key)
    return session if session and now - session.fed_at <= lasts else Session(now)


def count(session: Session, ended: ToolEnded, window: int) -> Session:
    """The session after one more tool result, remembering the last `window` of them."""
    ok, tool = ended.ok, ended.name or ""
    calls = loops.with_call(session.calls, ended.digest, tool)
    still_loops = session.loop_told and loops.most_repeated(calls).times > 1
    return replace(
        session,
        calls=calls,
        tool="" if ok else tool,
        loop_told=session.loop_told if still_loops else 0,
        streak_told=0 if ok else session.streak_told,
        streak=0 if ok else session.streak + 1,
        tools=session.tools + 1,
        errors=session.errors + (not ok),
        recent=(session.recent << 1 | (not ok)) % (1 << window),
    )


def between_turns(turn: Session, now: float) -> Session:
    """Only the failures carry on into the next turn."""
    return Session(
        now, turn.streak, recent=turn.recent, tool=turn.tool, streak_told=turn.streak_told
    )


def prompted(session: Session) -> Session:
    """A human has spoken, so a call that comes again is no loop, even if no turn has ended."""
    return replace(session, calls=(), loop_told=0)


def nudged(session: Session, nudge: Nudged, s: HormoneSettings) -> Session:
    session = replace(session, strains_told=session.strains_told + nudge.strains)
    if nudge.stuck and in_loop(session, s):
        session = replace(session, loop_told=loops.most_repeated(session.calls).times)
    if nudge.stuck and failing(session, s):
        session = replace(session, streak_told=session.streak)
    return session


def in_loop(session: Session, s: HormoneSettings) -> bool:
    return loops.most_repeated(session.calls).times >= s.stuck_after


def failing(session: Session, s: HormoneSettings) -> bool:
    return session.streak >= s.stuck_after


def mostly_fails(session: Session, window: int) -> bool:
    return 2 * session.recent.bit_count() > window


def went_well(turn: Session, s: HormoneSettings) -> bool:
    if s.judge_by_ending and in_loop(turn, s):
        return False
    if not (turn.errors and s.judge_by_ending):
        return not turn.errors
    struggling = 2 * turn.errors >= turn.tools or mostly_fails(turn, s.failure_window)
    return not turn.streak and not struggling


def put(sessions: Sessions, key: str, session: Session, lasts: float) -> Sessions:
    """A copy with `session` in it, and without those that are forgotten or hold nothing."""
    kept = sessions.copy()
    kept.pop(key, None)
    if kept:
        kept = _fed_since(kept, session.fed_at - lasts)
    if session.opened_at is None and not session.streak and not session.recent:
        return kept
    if len(kept) >= limits.SESSIONS:
        del kept[_longest_idle(kept)]
    kept[key] = session
    return kept


def _fed_since(sessions: Sessions, horizon: float) -> Sessions:
    return {name: session for name, session in sessions.items() if session.fed_at >= horizon}


def _longest_idle(sessions: Sessions) -> str:
    idle = [name for name, session in sessions.items() if session.opened_at is None]
    idle = idle or [name for name, session in sessions.items() if session.waits]
    if not idle:
        raise InputError(f"{limits.SESSIONS:,} sessions have an open turn; end some first")
    return min(idle, key=lambda name: sessions[name].fed_at)
