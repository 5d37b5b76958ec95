"""Events, then a line: one call of the engine, for the API, a turn, the hook and the server."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from vagus.actors.memory import with_memories
from vagus.bus import vocabulary
from vagus.bus.errors import InputError
from vagus.bus.events import ToolResult, Usage, session_of
from vagus.bus.messages import Lasting
from vagus.core import remembering
from vagus.core.engine import Call, Engine
from vagus.core.intake import Intake, from_json
from vagus.core.keys import key_of
from vagus.core.records import Message
from vagus.persistence.commit import Document

Line = Literal["prompt", "whole", "nudge"]


class Report(NamedTuple):
    """What happened, and which `line` is wanted for `session` after it.

    Keys are digests. `own_keys` is empty, or has a key or None for each event.
    """

    events: Sequence[object] = ()
    line: Line | None = None
    session: str | None = None
    key: int | None = None
    own_keys: Sequence[int | None] = ()
    lasting: bool = False  # whether the turns that it feeds stay open when the being closes
    history: Sequence[str] | None = None  # the texts that the session has, if they are known
    recalled: Sequence[Document] = ()  # the memories to tell, found for what `cue_of` gave


def cue_of(engine: Engine, report: Report) -> remembering.Cue | None:
    """What to recall before the report is told, if anything."""
    if report.line not in ("prompt", "whole"):
        return None
    history = () if report.line == "whole" else report.history
    return remembering.cue_of(engine, report.events, report.session, report.key, history)


def tell(engine: Engine, intake: Intake, report: Report) -> Call[str]:
    """Returns the line, or "". All takes effect or nothing, and a repeat gets the first line."""
    line = yield from engine.once(report.key, engine.transaction(_steps(engine, intake, report)))
    # The memories are added only now, so that no key keeps their text.
    shared = engine.graph.tables["memory"].shared
    return with_memories(line or "", report.recalled, engine.locale, shared)


def _steps(engine: Engine, intake: Intake, report: Report) -> Call[str]:
    made = [(event, _waves(event, intake, report.lasting)) for event in report.events]
    if report.own_keys:
        for key, group in groupby(zip(report.own_keys, made, strict=True), itemgetter(0)):
            events = [pair for _, pair in group]  # Of those with one key, the rest are repeats.
            yield from engine.once(key, _emit(engine, events if key is None else events[:1]))
    elif made:
        yield from _emit(engine, made)
    if report.line in ("prompt", "whole"):
        whole = report.line == "whole"
        yield from remembering.mark_told(engine, report.session, report.recalled, report.key, whole)
        return (yield from engine.prompt_line(report.session, whole))
    return (yield from engine.nudge(report.session)) if report.line else ""


def _emit(engine: Engine, made: Sequence[tuple[object, list[list[Message]]]]) -> Call[None]:
    events, waves = zip(*made, strict=True)
    yield from engine.emit(*chain(*waves))
    yield from remembering.note(engine, events)


def prompt(whole: object) -> Line:
    """The kind of prompt line that a caller's `whole` asks for."""
    if not isinstance(whole, bool):
        raise InputError(f"whole must be True or False, not {type(whole).__name__}")
    return "whole" if whole else "prompt"


def _waves(event: object, intake: Intake, lasting: bool) -> list[list[Message]]:
    waves: list[list[Message]] = [[event]] if isinstance(event, Lasting) else intake.waves(event)
    if lasting and isinstance(event, ToolResult | Usage):
        waves[0].append(Lasting(event.session))
    return waves


def of_json(events: Iterable[Mapping[str, Any]], line: Line | None, session: object) -> Report:
    """Raises `InputError`, which names the event, at the first one that is wrong."""
    read, keys = [], []
    for number, fields in enumerate(events):
        try:
            keys.append(key_of(vocabulary.key_in(fields), "emit"))
            read.append(from_json(fields))
        except InputError as error:
            raise InputError(f"events[{number}]: {error}") from None
    return Report(read, line, session_of(session), own_keys=keys)


def of_command(
    events: Iterable[Mapping[str, Any]],
    prompt_line: bool = False,
    nudge: bool = False,
    session: str | None = None,
) -> Report:
    """The request of a hook or a command, whose process ends while the turn goes on."""
    line: Line | None = "prompt" if prompt_line else "nudge" if nudge else None
    return of_json(events, line, session)._replace(lasting=True)
