"""Lets tool results wait in `persistence.tool_queue`, and brings them in at the next opening.

Only such may wait as need no answer, and only until the pulse's next mark, which wants a scan. So
the being arrives where it would have if each had opened it.
"""

import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from vagus.actors.hormone.actor import PATH as HORMONE_PATH
from vagus.actors.hormone.sessions import Session
from vagus.actors.rules import Instant
from vagus.bus import limits
from vagus.bus.errors import InputError, VagusError
from vagus.bus.messages import Lasting
from vagus.bus.vocabulary import ToolResultJson
from vagus.core.digests import tool_ended
from vagus.core.engine import Call, Engine
from vagus.core.timers import mark_after
from vagus.persistence import tool_queue
from vagus.persistence.store import Store

Queued = list[tuple[float, ToolResultJson]]
SHORTEST_LINE = 100  # bytes; it bounds the sessions that a full queue can open


def offer(store: Store, root: Path, engine: Engine, settings_files: list[str]) -> None:
    """Begins a queue, if a success is sure to bring no nudge. Call it after the last checkpoint."""
    if engine.actor("hormone").off or sys.platform == "win32":  # where appends can interleave
        return
    (hormones,), nudger = engine.views("hormone"), engine.graph.nudger
    sessions = hormones.state.sessions
    crowded = len(sessions) + tool_queue.LONGEST // SHORTEST_LINE >= limits.SESSIONS - 1
    if crowded or nudger.may_strain(hormones):
        return
    repeats = {name: nudger.quiet_repeats(session) for name, session in sessions.items()}
    until = mark_after(engine.now, engine.graph.tables["workspace_pulse"].period)
    others = nudger.quiet_repeats(Session(engine.now))
    files = [str(root / HORMONE_PATH), *settings_files]
    with suppress(OSError):  # With no queue, the next hook opens the being.
        store.write(tool_queue.PATH, tool_queue.header(engine.now, until, repeats, others, files))


def take(store: Store, saved_at: float) -> Queued:
    """Seals the queue, and reads what the state files do not have. A checkpoint deletes it."""
    if store.size(tool_queue.PATH) is None:
        return []
    store.append(tool_queue.PATH, tool_queue.SEAL)
    queued: Queued = []
    for line in tool_queue.results_in(store.read(tool_queue.PATH) or b""):
        with suppress(ValueError, RecursionError, InputError):  # torn, so its hook did not count it
            queued.append(msgspec.json.decode(line, type=tuple[Instant, ToolResultJson]))
    return [(at, result) for at, result in queued if at > saved_at]


def catch_up(engine: Engine, queued: Queued, now: float) -> Call[None]:
    """Follows `Engine.start`. It makes up for the time off, with each result at its own time."""
    for at, result in queued:
        yield from engine.cross(max(engine.now, min(at, now)))
        with suppress(VagusError):  # An actor's fault is published, and nobody waits for an answer.
            yield from engine.emit([tool_ended(result), Lasting(result.session)])
    yield from engine.cross(now)
