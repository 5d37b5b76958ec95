"""Claude Code, as of 2.1."""

from vagus.hosts.hook.dialects import base


class ClaudeCode(base.Dialect):
    name, title = "claude-code", "Claude Code"
    events = {
        "UserPromptSubmit": base.PROMPT,
        "PostToolUse": base.TOOL,
        "PostToolUseFailure": base.FAILED_TOOL,
        "Stop": base.TURN_END,
        "SubagentStop": base.SUBAGENT_END,
        "StopFailure": base.BROKEN_OFF,
        "SessionEnd": base.SESSION_END,
        "SessionStart": base.COMPACTED,
    }
    matchers = {"SessionStart": "compact|clear"}
    unused = (
        "ConfigChange", "CwdChanged", "Elicitation", "ElicitationResult", "FileChanged",
        "InstructionsLoaded", "MessageDisplay", "Notification", "PermissionDenied",
        "PermissionRequest", "PostCompact", "PostToolBatch", "PreCompact", "PreToolUse", "Setup",
        "SubagentStart", "TaskCompleted", "TaskCreated", "TeammateIdle", "UserPromptExpansion",
        "WorktreeCreate", "WorktreeRemove",
    )  # fmt: skip
    notices = (
        "<task-notification", "<teammate-message", "<agent-message", "<cross-session-message",
        "<non-user-message", "<local-command-", "<bash-stdout", "<bash-stderr", "<system-reminder",
        "Another Claude session sent a message", "Stop hook feedback:",
        "This session is being continued from",
    )  # fmt: skip

    def is_human(self, event: base.HookEvent, prompt: str) -> bool:
        """A reminder can come by itself, or ahead of what the user typed."""
        typed = prompt.rpartition("</system-reminder>")[2]
        reminded = prompt.lstrip().startswith("<system-reminder") and typed.strip()
        return super().is_human(event, typed if reminded else prompt)
