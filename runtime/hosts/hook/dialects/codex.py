"""Codex, as of 0.177. Its events have Claude Code's form, but a command's has no exit code."""

import json
import os

from vagus.hosts.hook.dialects import base

TAIL_BYTES = 4 * 2**20  # A command's record holds its output, which Codex cuts at 1 MiB.


class Codex(base.Dialect):
    name, title = "codex", "Codex"
    events = {
        "UserPromptSubmit": base.PROMPT,
        "PostToolUse": base.TOOL,
        "Stop": base.TURN_END,
        "SubagentStop": base.SUBAGENT_END,
        "Interrupt": base.BROKEN_OFF,
        "SessionEnd": base.SESSION_END,
        "PostCompact": base.COMPACTED,
    }
    timeouts = {"Interrupt": 3, "SessionEnd": 3}  # It gives these one second, and three at most.
    unused = ("PermissionRequest", "PreCompact", "PreToolUse", "SessionStart", "SubagentStart")
    notices = (
        "<subagent_notification", "<agent_message_board_notification", "<codex_delegation",
        "<codex_internal_context", "<heartbeat", "<turn_aborted",
    )  # fmt: skip

    def recognizes(self, event: base.HookEvent) -> bool:
        transcript = os.path.basename(base.text_of(event, "transcript_path") or "")
        return "turn_id" in event or transcript.startswith("rollout-")

    def knows_outcome(self, event: base.HookEvent) -> bool:
        response = event.get("tool_response")
        is_bare = isinstance(response, str) and not response.startswith(base.HEADER_LINES)
        return not (event.get("tool_name") == "Bash" and is_bare) or bool(_status_of(event))

    def outcome_of(self, event: base.HookEvent) -> tuple[bool, object]:
        ok, result = super().outcome_of(event)
        return status == "completed" if (status := _status_of(event)) else ok, result


def _status_of(event: base.HookEvent) -> str | None:
    """How the call ended. Codex writes that to its transcript before it runs the hook."""
    transcript, call = (base.text_of(event, key) for key in ("transcript_path", "tool_use_id"))
    if not (transcript and call and os.path.isfile(transcript)):
        return None
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL_BYTES))
            tail = file.read(TAIL_BYTES)
    except OSError:
        return None
    end = len(tail)
    while (found := tail.rfind(call.encode(), 0, end)) >= 0:
        end = tail.rfind(b"\n", 0, found) + 1
        try:
            record = json.loads(tail[end:].partition(b"\n")[0])
        except (ValueError, RecursionError):
            continue  # The first line and the last may be incomplete.
        match record:
            case {"payload": {"type": "item_completed", "item": {"id": key, "status": str(how)}}}:
                if key == call:
                    return how
    return None
