"""A request's events and its line, as one call of the engine, which is one transaction."""

from typing import Any, NamedTuple

from msgspec import Struct

from vagus.api.runner import Runner
from vagus.api.verdicts import with_verdict
from vagus.bus.errors import InputError
from vagus.bus.events import session_of
from vagus.core.engine import Call, Engine
from vagus.core.keys import key_of
from vagus.server.bodies import Events
from vagus.simulation import scenario


class Batch(NamedTuple):
    """One event with a key of its own, or several in a row that have none."""

    key: int | None
    actions: list[Struct]


async def tell(runner: Runner, body: Events, key: str | None) -> str:
    if body.prompt and body.nudge:
        raise InputError("ask for prompt or for nudge, not for both")
    batches, digest = _batches(body.events), key_of(key, "emit")
    named = (line.get("session") for line in reversed(body.events))
    session = session_of(next(filter(None, named), None) if body.session is None else body.session)
    for action in (action for batch in batches for action in batch.actions):
        if isinstance(action, scenario.Message):
            judged = await with_verdict(runner, action.event())
            action.tone, action.feeling = judged.tone, judged.feeling

    def call(engine: Engine) -> Call[str]:
        for own, actions in batches:
            messages = [scenario.messages_of(action, runner.intake) for action in actions]
            yield from engine.once(own, engine.emit(*messages))
        if body.prompt:
            return (yield from engine.prompt_line(session))
        return (yield from engine.nudge(session)) if body.nudge else ""

    return await runner.run(lambda engine: engine.once(digest, call(engine))) or ""


def _batches(lines: list[dict[str, Any]]) -> list[Batch]:
    batches: list[Batch] = []
    for number, line in enumerate(lines):
        fields, place = dict(line), f"events[{number}]"
        key = fields.pop("key", None)
        try:
            digest = key_of(str(key) if type(key) is int else key, "emit")
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if not batches or digest is not None or batches[-1].key is not None:
            batches.append(Batch(digest, []))
        batches[-1].actions.append(scenario.action_of(fields, scenario.EVENTS, place))
    return batches
