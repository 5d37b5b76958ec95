"""What the engine does for a turn. All that outlasts a pause is in the hormone actor's sessions."""

import secrets
from collections.abc import Sequence

from vagus.actors.memory import without_memories
from vagus.bus.events import Compacted, TurnEnd
from vagus.core import reports
from vagus.core.engine import Call, Engine
from vagus.core.intake import Intake
from vagus.core.reports import Report


def begin(engine: Engine, intake: Intake, report: Report, session: str | None) -> Call[str]:
    """The report of a turn's message. The turn's tools will be counted in `session`.

    A turn that was paused there, or cut off by a kill, will not go on, and ends with no reward.
    """
    if engine.life is None:  # Its reports will ask for this very being, so it must be stored.
        engine.life = secrets.randbits(63)
    hormones = engine.actor("hormone").state
    earlier = hormones.sessions.get(session or "") if hormones else None
    left_open = [TurnEnd(session=session, ok=False)] if earlier and earlier.waits else []
    events = [*left_open, *lost_context(engine, report.session, report.history), *report.events]
    return reports.tell(engine, intake, report._replace(events=events))


def lost_context(
    engine: Engine, session: str | None, history: Sequence[str] | None
) -> list[Compacted]:
    """The event for a session that was told something, of which its `history` has no line left."""
    hormones = engine.actor("hormone").state
    if history is None or not (session and hormones and session in hormones.told_sessions):
        return []
    lines = map(without_memories, history)
    return [] if any(map(engine.graph.wording.is_line, lines)) else [Compacted(session)]
