"""Gemini CLI, as of 0.72."""

from vagus.hosts.hook.dialects import base

FAILURE_LINES = ("Exit Code: ", "Signal: ")
FLEETING_LINES = ("Process Group PGID: ", "Background PIDs: ", "</untrusted_context>")
NO_FAILURE = ("0", "(none)")  # Earlier releases print every line for every command.


class Gemini(base.Dialect):
    name, title = "gemini", "Gemini CLI"
    events = {
        "BeforeAgent": base.PROMPT,
        "AfterTool": base.TOOL,
        "AfterAgent": base.TURN_END,
        "SessionEnd": base.SESSION_END,
        "PreCompress": base.COMPACTED,
    }
    matchers = {"PreCompress": "manual"}
    unused = (
        "AfterModel", "BeforeModel", "BeforeTool", "BeforeToolSelection", "Notification",
        "SessionStart",
    )  # fmt: skip

    def recognizes(self, event: base.HookEvent) -> bool:
        name = str(event["hook_event_name"])
        if name.startswith(("Before", "After", "PreCompress")):
            return True
        return "timestamp" in event and name in (*self.events, *self.unused)

    def kind_of(self, event: base.HookEvent) -> str | None:
        # This comes before each call of the model, whether or not anything is then compressed.
        if event["hook_event_name"] == "PreCompress" and event.get("trigger") == "auto":
            return None
        return super().kind_of(event)

    def outcome_of(self, event: base.HookEvent) -> tuple[bool, object]:
        match event.get("tool_response"):
            case {"error": error} if error:
                return False, error
            case {"llmContent": str(text)} if event.get("tool_name") == "run_shell_command":
                return _outcome_of_command(text)
            case {"llmContent": content}:
                return True, content
        return super().outcome_of(event)


def _outcome_of_command(text: str) -> tuple[bool, str]:
    """A failed command has no `error`. Lines after its output tell how it ended."""
    lines, ok = text.rstrip().split("\n"), True
    while lines and lines[-1].startswith(FAILURE_LINES + FLEETING_LINES):
        if (line := lines.pop()).startswith(FAILURE_LINES):
            ok &= line.partition(": ")[2] in NO_FAILURE
    return ok, "\n".join(lines)
