"""What each hook event means to a being."""

import os

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.persistence.text import well_formed

HUMAN_SOURCES = (None, "user", "sdk")
# These are written out, since computing them would load the whole being. A test keeps them true.
LINE_PREFIX = "[hormone] "
OWN_TOOLS = frozenset({
    "sense_workspace_pulse", "sense_time_sense", "sense_affect_core", "sense_need_tension",
    "sense_expression_bias", "sense_silence_gate", "sense_residue_trace", "sense_unresolved_weight",
    "sense_body", "sense_face", "sense_hormone", "sense_summary",
    "dlc_execute", "dlc_get_state", "dlc_reset", "dlc_recall",
})  # fmt: skip


def request_for(event: dict[str, object]) -> dict[str, object] | None:
    """The arguments of the operation `emit`, or None if the event means nothing to a being."""
    translated: dict[str, object] = {"session": text_of(event, "session_id")}
    wants_line = False
    match event["hook_event_name"]:
        case "UserPromptSubmit":
            if (prompt := text_of(event, "prompt")) is None:
                raise InputError("UserPromptSubmit needs a prompt")
            if is_own_line(prompt):  # DSH's bridge submits a hook's context as a prompt.
                return None
            translated |= {
                "type": "user_message",
                "text": prompt[: limits.MESSAGE_CHARS + 1],  # Past the limit, no tone is read.
                "source": "user" if text_of(event, "source") in HUMAN_SOURCES else "host",
                "cwd": text_of(event, "cwd"),
            }
            # The variable may be set for the host alone, and not for the being's holder.
            wants_line = os.environ.get("DSH_HORMONE_MODE", "").strip().lower() != "observe"
        case "PostToolUse" if not _is_own_tool(event):
            translated |= {
                "type": "tool_result",
                "ok": not _reports_failure(event.get("tool_response")),
            }
        case "PostToolUseFailure" if not (_is_own_tool(event) or event.get("is_interrupt")):
            translated |= {"type": "tool_result", "ok": False}
        case "Stop":
            translated |= {"type": "turn_end"}
        case _:
            return None
    return {"events": [translated], "prompt_line": wants_line}


def text_of(event: dict[str, object], field: str) -> str | None:
    """The field's text. JavaScript hosts can cut an emoji in half, which UTF-8 cannot carry."""
    if (value := event.get(field)) is None:
        return None
    if not isinstance(value, str):
        raise InputError(f"{field} must be text, not {type(value).__name__}")
    return well_formed(value)


def is_own_line(text: str) -> bool:
    """Whether `text` is a prompt line of ours, which must not count as a user's message."""
    return text.lstrip().startswith(LINE_PREFIX)


def _is_own_tool(event: dict[str, object]) -> bool:
    """Hosts call an MCP tool `mcp__<server>__<tool>`, and the user names the server."""
    return (text_of(event, "tool_name") or "").rpartition("__")[2] in OWN_TOOLS


def _reports_failure(response: object) -> bool:
    """DSH's bridge has no event for a failure, and tells it by the response's first word."""
    match response:
        case str(text) | [{"type": "text", "text": str(text)}, *_]:
            return text.startswith("Error:")
        case {"isError": True}:
            return True
    return False
