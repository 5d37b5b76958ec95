"""The operation `emit` as one call of the engine, for a holder and for a hook that finds none."""

from typing import Any

from msgspec import Struct

from vagus.bus.events import session_of
from vagus.bus.messages import Lasting
from vagus.core.engine import Call, Engine
from vagus.core.intake import Intake
from vagus.simulation import scenario


def actions_of(events: list[dict[str, Any]]) -> list[Struct]:
    """`events` are scenario lines without `at`."""
    return [scenario.action_of(fields, scenario.EVENTS, "event") for fields in events]


def emit(
    engine: Engine,
    intake: Intake,
    actions: list[Struct],
    prompt_line: bool = False,
    nudge: bool = False,
    session: str | None = None,
) -> Call[str]:
    """Their turns stay open when the being closes.

    Returns the session's prompt line or its nudge, if one of them is asked for.
    """
    for action in actions:
        messages = scenario.messages_of(action, intake)
        if isinstance(action, scenario.EVENTS["tool_result"] | scenario.EVENTS["usage"]):
            messages.append(Lasting(getattr(action, "session", None)))
        yield from engine.emit(messages)
    if prompt_line:
        return (yield from engine.prompt_line(session_of(session)))
    return (yield from engine.nudge(session_of(session))) if nudge else ""
