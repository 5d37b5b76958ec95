"""What a command can ask of a being, in JSON values, whether it holds the being or not."""

from collections.abc import Awaitable, Callable
from typing import Any

from vagus.api.arguments import own_tools
from vagus.api.being import Being
from vagus.api.runner import Runner
from vagus.api.telling import tell
from vagus.bus.errors import InputError
from vagus.config.dates import parse_time
from vagus.core import reports
from vagus.core.snapshot import json_values
from vagus.ipc.status_line import status_line

CARD_METHODS = ("export_state", "import_state", "backup", "backups", "restore", "narrate")


async def perform(runner: Runner, operation: str, arguments: dict[str, Any]) -> Any:
    if operation not in OPERATIONS:
        raise InputError(f"the running being does not know {operation!r:.40}; restart it")
    return json_values(await OPERATIONS[operation](runner, **arguments))


async def _describe(runner: Runner) -> object:
    being = Being(runner)
    return {
        "instructions": being.instructions,
        "tools": being.tools,
        "language": runner.graph.locale.language,
    }


async def _status(runner: Runner) -> dict[str, Any]:
    being = Being(runner)
    status = (await being.snapshot()).as_dict()
    is_off = await runner.read(lambda engine: engine.actor("dlc").off)
    if being.cards and not is_off:
        status["dlc"] = {card_id: await being.card(card_id).state() for card_id in being.cards}
    return status


async def _status_for_model(runner: Runner) -> object:
    status = await _status(runner)
    if "workspace_pulse" in status and not runner.graph.tables["workspace_pulse"].file_names:
        status["workspace_pulse"]["recent_changes"] = []
    return status


async def _status_line(runner: Runner) -> str:
    return await runner.read(status_line)


async def _own_tools(runner: Runner) -> str:
    return " ".join(own_tools(runner.graph.setup.routes))


async def _call(runner: Runner, tool: str, arguments: Any = None, **named: Any) -> object:
    return await Being(runner).call(tool, arguments, **named)


async def _emit(runner: Runner, **request: Any) -> str:
    return await tell(runner, reports.of_command(**request))


async def _card(runner: Runner, card_id: str | None, method: str, arguments: list[Any]) -> object:
    if method not in CARD_METHODS:
        raise InputError(f"a card cannot {method!r:.40}")
    return await getattr(Being(runner).card(card_id), method)(*arguments)


async def _why(runner: Runner, name: str, at: str | None = None) -> object:
    return await Being(runner).why(name, None if at is None else parse_time(at, "--at"))


OPERATIONS: dict[str, Callable[..., Awaitable[object]]] = {
    "describe": _describe,
    "status": _status,
    "status_for_model": _status_for_model,
    "status_line": _status_line,
    "own_tools": _own_tools,
    "call": _call,
    "emit": _emit,
    "card": _card,
    "why": _why,
}
