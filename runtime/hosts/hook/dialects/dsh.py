"""The DeepSeek Harness (DSH), through its bridge for Claude Code's hooks, as of 0.1.0.

The bridge submits every message as a prompt, without saying who wrote it.
"""

import os

from vagus.hosts.hook.dialects import base

NOTICES = (
    "Background subagent ", "background job ", "You are repeating the exact same tool call",
    "Repeated tool call detected:", "<goal_round>", "<goal_complete>", "<goal_blocked>",
    "[SCHEDULE REMINDER", "Current runtime context", "The approval policy changed from ",
    "The user switched this session ",
)  # fmt: skip


class Dsh(base.Dialect):
    name, title = "dsh", "DSH"
    events = {"UserPromptSubmit": base.PROMPT, "PostToolUse": base.TOOL, "Stop": base.TURN_END}
    unused = ("PreToolUse", "SessionStart", "SubagentStart", "SubagentStop")
    notices = NOTICES
    echoes_nudges = True

    def recognizes(self, event: base.HookEvent) -> bool:
        transcript = os.path.basename(base.text_of(event, "transcript_path") or "")
        return transcript in ("session.jsonl", "session.jsonl.zstd")

    def is_human(self, event: base.HookEvent, prompt: str) -> bool:
        """A user's session is named `session-` and a UUID, and a sub-agent's by a UUID alone."""
        parts = (base.text_of(event, "session_id") or "").split("-")
        return list(map(len, parts)) != [8, 4, 4, 4, 12] and super().is_human(event, prompt)
