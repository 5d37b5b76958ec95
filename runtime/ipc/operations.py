"""What a command can ask of a being, in JSON values, whether it holds the being or not."""

from collections.abc import Awaitable, Callable
from typing import Any

from vagus.api.being import Being
from vagus.bus.errors import InputError
from vagus.bus.messages import Lasting
from vagus.config.dates import parse_time
from vagus.core.snapshot import json_values
from vagus.live.driver import Life
from vagus.live.portal import DIRECT
from vagus.simulation import scenario

CARD_METHODS = (
    "state",
    "inventory",
    "export_state",
    "import_state",
    "backup",
    "backups",
    "restore",
    "narrate",
)


async def perform(life: Life, operation: str, arguments: dict[str, Any]) -> Any:
    if operation not in OPERATIONS:
        raise InputError(f"the running being does not know {operation!r:.40}; restart it")
    return json_values(await OPERATIONS[operation](life, **arguments))


async def _describe(life: Life) -> object:
    being = Being(life, DIRECT)
    return {
        "instructions": being.instructions,
        "tools": being.tools,
        "cards": being.cards,
        "language": life.engine.locale.language,
    }


async def _status(life: Life) -> object:
    being = Being(life, DIRECT)
    status = (await being.snapshot()).as_dict()
    if being.cards and not life.engine.cell("dlc").off:
        status["dlc"] = {card_id: await being.card(card_id).state() for card_id in being.cards}
    return status


async def _call(life: Life, tool: str, arguments: Any = None) -> object:
    return await Being(life, DIRECT).call(tool, arguments)


async def _emit(life: Life, events: list[dict[str, Any]], prompt_line: bool = False) -> str:
    """`events` are scenario lines without `at`. Their turns stay open when the being closes."""
    actions = [scenario.action_of(fields, scenario.EVENTS, "event") for fields in events]
    for action in actions:
        letters = scenario.letters_of(action, life.intake)
        if isinstance(action, scenario.EVENTS["tool_result"] | scenario.EVENTS["usage"]):
            letters.append(Lasting(getattr(action, "session", None)))
        await life.send(letters)
    return await life.prompt_line() if prompt_line else ""


async def _card(life: Life, card_id: str | None, method: str, arguments: list[Any]) -> object:
    if method not in CARD_METHODS:
        raise InputError(f"a card cannot {method!r:.40}")
    return await getattr(Being(life, DIRECT).card(card_id), method)(*arguments)


async def _why(life: Life, name: str, at: str | None = None) -> object:
    return await Being(life, DIRECT).why(name, None if at is None else parse_time(at, "--at"))


OPERATIONS: dict[str, Callable[..., Awaitable[object]]] = {
    "describe": _describe,
    "status": _status,
    "call": _call,
    "emit": _emit,
    "card": _card,
    "why": _why,
}
