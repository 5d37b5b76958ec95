"""What each kind of hook event means to a being."""

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.tool_calls import digest_of_call
from vagus.hosts.hook.dialects import base, dialect_of
from vagus.hosts.hook.dialects.base import Dialect, HookEvent, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    Names = Callable[[], Iterable[str]]

OWN_PREFIXES = ("sense_", "memory_", "dlc_")  # Only for these is it worth asking for the names.
SERVER_PREFIXES = ("mcp__vagus__", "mcp_vagus_")  # of the tools of the server that `init` adds


def built_in_tools() -> list[str]:
    from vagus.api.arguments import own_tools

    return own_tools()


def request_for(
    event: HookEvent,
    host: Dialect | None = None,
    own_tools: "Names" = built_in_tools,
) -> dict[str, object] | None:
    """The arguments of the operation `emit`, or None if the event means nothing to a being."""
    host = host or dialect_of(event)
    kind, session = host.kind_of(event), host.session_of(event)
    fields: dict[str, object] | None
    match kind:
        case base.PROMPT:
            fields = _message(event, host)
        case base.TOOL | base.FAILED_TOOL:
            is_own = is_own_tool(text_of(event, "tool_name") or "", own_tools)
            fields = None if is_own else _tool_result(event, host, kind == base.FAILED_TOOL)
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
        "prompt_line": kind == base.PROMPT and host.takes_line_with_prompt(event),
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
    if event.get("is_interrupt"):
        return None
    error = event.get("error", event.get("error_message"))
    ok, result = (False, error) if failed else host.outcome_of(event)
    # A being only compares calls, so it is spared a result that may run to megabytes.
    digest = digest_of_call(name, ok, without_caption(event.get("tool_input")), result)
    name = name[: limits.NAME_CHARS]
    return {"type": "tool_result", "ok": ok, "name": name or None, "digest": digest}


def without_caption(arguments: object) -> object:
    """A shell tool's arguments without the `description`, which a model words anew each time."""
    if isinstance(arguments, dict) and "command" in arguments:
        return {key: value for key, value in arguments.items() if key != "description"}
    return arguments


def is_own_tool(name: str, own_tools: "Names" = built_in_tools) -> bool:
    """Hosts put the server's name, which is the user's choice, ahead of an MCP tool's."""
    if name.startswith(SERVER_PREFIXES):
        return True
    if not any(prefix in name for prefix in OWN_PREFIXES):
        return False
    names = tuple(own_tools())
    is_served = name.startswith(("mcp_", "MCP:")) and name.endswith(names)
    return is_served or name.rpartition("__")[2] in names
