"""Cursor, as its manual describes it."""

import json

from vagus.hosts.hook.dialects import base

FIRST_WITH_CONTEXT = [3, 20]  # The editor takes it with a prompt, though its manual is silent.
DATED = [2000]  # The command-line agent has a date for its version.


class Cursor(base.Dialect):
    name, title = "cursor", "Cursor"
    events = {
        "beforeSubmitPrompt": base.PROMPT,
        "postToolUse": base.TOOL,
        "postToolUseFailure": base.FAILED_TOOL,
        "stop": base.TURN_END,
        "sessionEnd": base.SESSION_END,
        "preCompact": base.COMPACTED,
    }
    unused = (
        "afterAgentResponse", "afterAgentThought", "afterFileEdit", "afterMCPExecution",
        "afterShellExecution", "afterTabFileEdit", "beforeMCPExecution", "beforeReadFile",
        "beforeShellExecution", "beforeTabFileRead", "preToolUse", "sessionStart", "subagentStart",
        "subagentStop", "workspaceOpen",
    )  # fmt: skip

    def recognizes(self, event: base.HookEvent) -> bool:
        return "conversation_id" in event or event["hook_event_name"] in (
            *self.events,
            *self.unused,
        )

    def takes_line_with_prompt(self, event: base.HookEvent) -> bool:
        parts = str(event.get("cursor_version")).split(".")[:2]
        return FIRST_WITH_CONTEXT <= [int(part) for part in parts if part.isdecimal()] < DATED

    def kind_of(self, event: base.HookEvent) -> str | None:
        kind = super().kind_of(event)
        broke_off = kind == base.TURN_END and event.get("status") in ("aborted", "error")
        return base.BROKEN_OFF if broke_off else kind

    def session_of(self, event: base.HookEvent) -> str | None:
        return base.text_of(event, "conversation_id") or base.text_of(event, "session_id")

    def folder_of(self, event: base.HookEvent) -> str | None:
        """Only a tool's event has a `cwd`, and all of a turn's events must find the same being."""
        match event.get("workspace_roots"):
            case [str(root), *_]:
                # On Windows a root is written /C:/project.
                return root[1:] if root[:1] == "/" and root[2:3] == ":" else root
        return super().folder_of(event)

    def outcome_of(self, event: base.HookEvent) -> tuple[bool, object]:
        output = event.get("tool_output")
        try:
            return base.outcome_of(json.loads(output) if isinstance(output, str) else output)
        except (ValueError, RecursionError):
            return True, output

    def answer(self, event: base.HookEvent, line: str) -> dict[str, object] | None:
        answer: dict[str, object] = {"additional_context": line} if line else {}
        if event["hook_event_name"] == "beforeSubmitPrompt":
            return {"continue": True} | answer
        return answer or None
