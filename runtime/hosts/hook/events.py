"""What each kind of hook event means to a being."""

import json
import zlib

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.hosts.hook.dialects import base, dialect_of
from vagus.hosts.hook.dialects.base import Dialect, HookEvent, text_of

# These are written out, since computing them would load the whole being. A test keeps them true.
OWN_TOOLS = frozenset({
    "sense_workspace_pulse", "sense_time_sense", "sense_affect_core", "sense_need_tension",
    "sense_expression_bias", "sense_silence_gate", "sense_residue_trace", "sense_unresolved_weight",
    "sense_body", "sense_face", "sense_hormone", "sense_summary",
    "dlc_execute", "dlc_get_state", "dlc_reset", "dlc_recall", "memory_record", "memory_search",
})  # fmt: skip
SERVER_PREFIXES = ("mcp__vagus__", "mcp_vagus_")  # of the tools of the server that `init` adds


def request_for(event: HookEvent, host: Dialect | None = None) -> dict[str, object] | None:
    """The arguments of the operation `emit`, or None if the event means nothing to a being."""
    host = host or dialect_of(event)
    kind, session = host.kind_of(event), host.session_of(event)
    fields: dict[str, object] | None
    match kind:
        case base.PROMPT:
            fields = _message(event, host)
        case base.TOOL | base.FAILED_TOOL:
            fields = _tool_result(event, host, kind == base.FAILED_TOOL)
        case base.TURN_END:
            fields = {"type": "turn_end"}
        case base.SUBAGENT_END if event.get("agent_id"):
            fields = {"type": "turn_end"}
        case base.BROKEN_OFF | base.SESSION_END:
            fields = {"type": "turn_end", "ok": False}
        case base.COMPACTED:
            fields = {"type": "compacted"}
        case _:
            fields = None
    return fields and {
        "events": [fields | {"session": session}],
        "session": session,
        "prompt_line": kind == base.PROMPT and host.takes_line_with_prompt,
        "nudge": fields["type"] == "tool_result",
    }


def _message(event: HookEvent, host: Dialect) -> dict[str, object]:
    if (prompt := text_of(event, "prompt")) is None:
        raise InputError(f"{event['hook_event_name']} needs a prompt")
    return {
        "type": "user_message",
        "text": prompt[: limits.MESSAGE_CHARS + 1],  # Past the limit, no tone is read.
        "source": "user" if host.is_human(event, prompt) else "host",
        "cwd": host.folder_of(event),
    }


def _tool_result(event: HookEvent, host: Dialect, failed: bool) -> dict[str, object] | None:
    name = text_of(event, "tool_name") or ""
    if is_own_tool(name) or event.get("is_interrupt"):
        return None
    error = event.get("error", event.get("error_message"))
    ok, result = (False, error) if failed else host.outcome_of(event)
    return {
        "type": "tool_result",
        "ok": ok,
        "name": name[: limits.NAME_CHARS] or None,
        "arguments": _checksum(without_caption(event.get("tool_input"))),
        "result": _checksum(result),
    }


def _checksum(value: object) -> int | None:
    """A being only compares calls, so it is spared a result that may run to megabytes."""
    return None if value is None else zlib.crc32(json.dumps(value, sort_keys=True).encode())


def without_caption(arguments: object) -> object:
    """A shell tool's arguments without the `description`, which a model words anew each time."""
    if isinstance(arguments, dict) and "command" in arguments:
        return {key: value for key, value in arguments.items() if key != "description"}
    return arguments


def is_own_tool(name: str) -> bool:
    """Hosts put the server's name, which is the user's choice, ahead of an MCP tool's."""
    if name.startswith(SERVER_PREFIXES) or name.rpartition("__")[2] in OWN_TOOLS:
        return True
    return name.startswith(("mcp_", "MCP:")) and name.endswith(tuple(OWN_TOOLS))
