"""How each host words its hook events, and how it takes an answer. One module is one host."""

from vagus.hosts.hook.dialects.base import Dialect, HookEvent
from vagus.hosts.hook.dialects.claude_code import ClaudeCode
from vagus.hosts.hook.dialects.codex import Codex
from vagus.hosts.hook.dialects.cursor import Cursor
from vagus.hosts.hook.dialects.dsh import Dsh
from vagus.hosts.hook.dialects.gemini import Gemini

# Several hosts borrow Claude Code's names, so it is the last to be tried.
DIALECTS = {host.name: host for host in (Cursor(), Gemini(), Codex(), Dsh(), ClaudeCode())}


def dialect_of(event: HookEvent) -> Dialect:
    """The host that sent `event`, judging by its name and fields."""
    return next(host for host in DIALECTS.values() if host.recognizes(event))
