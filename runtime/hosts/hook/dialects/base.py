"""What the hosts have in common. A dialect overrides whatever its host does otherwise."""

from vagus.bus.errors import InputError
from vagus.persistence.text import well_formed

HookEvent = dict[str, object]

# The kinds of event that mean something to a being.
PROMPT = "prompt"
TOOL = "tool"
FAILED_TOOL = "failed tool"
TURN_END = "turn end"
SUBAGENT_END = "sub-agent end"
BROKEN_OFF = "broken off"
SESSION_END = "session end"
COMPACTED = "compacted"

HUMAN_SOURCES = (None, "user", "sdk")
LAST_LINE_OF_FAILURE = ("[exit code: ", "[killed by signal: ", "[timed out after ", "[shell ")
HEADER_LINES = ("Chunk ID: ", "Wall time: ", "Exit code: ", "Process exited with code ")


class Dialect:
    """`events` maps the names that `vagus init` wires to their kinds.

    `matchers` narrows some of them, and `timeouts` has the seconds for those that the host would
    cut short. `unused` has its other names. A prompt that starts with one of `notices` is its own.
    """

    name: str
    title: str
    events: dict[str, str]
    matchers: dict[str, str] = {}
    timeouts: dict[str, int] = {}
    unused: tuple[str, ...]
    notices: tuple[str, ...] = ()
    echoes_nudges = False  # whether a nudge comes back within its session's next prompt

    def recognizes(self, event: HookEvent) -> bool:
        return True

    def takes_line_with_prompt(self, event: HookEvent) -> bool:
        return True

    def knows_outcome(self, event: HookEvent) -> bool:
        """Whether it can be told how a tool ended. If not, `outcome_of` gives a success."""
        return True

    def kind_of(self, event: HookEvent) -> str | None:
        name = str(event["hook_event_name"])
        if name == "SessionStart":
            return COMPACTED if event.get("source") in ("compact", "clear") else None
        return self.events.get(name)

    def session_of(self, event: HookEvent) -> str | None:
        """A sub-agent's events bear its parent's `session_id`, but it has a streak of its own."""
        session, agent = text_of(event, "session_id"), text_of(event, "agent_id")
        return f"{session or ''}/{agent}" if agent and agent != session else session

    def folder_of(self, event: HookEvent) -> str | None:
        return text_of(event, "cwd")

    def is_human(self, event: HookEvent, prompt: str) -> bool:
        if text_of(event, "source") not in HUMAN_SOURCES or event.get("agent_id"):
            return False
        return not prompt.lstrip().startswith(self.notices)

    def outcome_of(self, event: HookEvent) -> tuple[bool, object]:
        """Whether a tool that ran to its end succeeded, and its result."""
        return outcome_of(event.get("tool_response"))

    def answer(self, event: HookEvent, line: str) -> dict[str, object] | None:
        """What to print, if anything. `line` may be empty."""
        context = {"hookEventName": event["hook_event_name"], "additionalContext": line}
        return {"hookSpecificOutput": context} if line else None


def outcome_of(response: object) -> tuple[bool, object]:
    """Reads every shape of response, as an event does not always show which host sent it."""
    match response:
        case str(text):
            return _outcome_of_text(text)
        case [{"type": "text", "text": str(text)}, *rest]:
            ok, text = _outcome_of_text(text)
            return ok, [text, *rest]
        case {"metadata": {"exit_code": int(code)}, "output": output}:
            return code == 0, output
        case dict(fields):
            flagged = fields.get("isError") is True or fields.get("is_error") is True
            ok = not (flagged or fields.get("exit_code") or fields.get("exitCode"))
            return ok, fields
    return True, response


def _outcome_of_text(text: str) -> tuple[bool, str]:
    if text.startswith(HEADER_LINES):
        header, _, output = text.partition("\nOutput:")
        codes = (line.split()[-1] for line in header.split("\n") if "exit" in line.lower())
        return next(codes, "0") == "0", text if "Process running" in header else output
    return not (text.startswith("Error:") or ends_in_failure(text)), text


def ends_in_failure(text: str) -> bool:
    """Whether `text` closes with the mark that DSH's shells put after a failed command."""
    last = text.rstrip().rpartition("\n")[2]
    return last.startswith(LAST_LINE_OF_FAILURE) and not last.endswith((": 0]", "code 0]"))


def text_of(event: HookEvent, field: str) -> str | None:
    """The field's text. JavaScript hosts can cut an emoji in half, which UTF-8 cannot carry."""
    if (value := event.get(field)) is None:
        return None
    if not isinstance(value, str):
        raise InputError(f"{field} must be text, not {type(value).__name__}")
    return well_formed(value)
