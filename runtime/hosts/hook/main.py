"""`vagus hook`: one event of a coding agent goes to the being, and a line may come back.

It runs on every tool call. So while a being is running, this package imports only a few
small parts of the standard library: not trio, click, argparse, pathlib or even typing.
"""

import gc
import json
import os
import sys
import time

from vagus.bus import limits
from vagus.bus.errors import InputError, VagusError
from vagus.hosts.hook import heard, notes
from vagus.hosts.hook.client import ask_holder
from vagus.hosts.hook.dialects import DIALECTS, dialect_of
from vagus.hosts.hook.dialects.base import FAILED_TOOL, PROMPT, TOOL, Dialect, HookEvent, text_of
from vagus.hosts.hook.events import built_in_tools, request_for
from vagus.hosts.hook.place import BeingPaths, find_place
from vagus.persistence import tool_queue

OPTIONS = {
    "--workspace": "a path",
    "--config": "a path",
    "--host": "a name",
    "--mode": "a mode",
    "--habitat": "a URL",
    "--being": "an id",
}


def main(argv: list[str]) -> int:
    """Handles the event on standard input. Returns 0 or 1, as 2 would block the host's user."""
    try:
        options = _options(argv)
        _handle(_read_event(), options)
    except (Exception, KeyboardInterrupt) as error:
        _warn(str(error) if isinstance(error, VagusError | OSError) else repr(error))
        return 1
    return 0


def _warn(message: str) -> None:
    line = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in message)
    print(f"vagus hook: {line}", file=sys.stderr)


def _options(argv: list[str]) -> dict[str, str]:
    options, words = {}, iter(argv)
    for word in words:
        name, equals, value = word.partition("=")
        if name not in OPTIONS:
            raise InputError(f"unknown argument {word!r:.60}; it takes {', '.join(OPTIONS)}")
        if (given := value if equals else next(words, None)) is None:
            raise InputError(f"{name} needs {OPTIONS[name]}")
        options[name] = given
    return options


def _read_event() -> HookEvent:
    nothing_piped = sys.stdin is None or sys.stdin.isatty()
    data = b"" if nothing_piped else sys.stdin.buffer.read(limits.REQUEST_BYTES + 1)
    if len(data) > limits.REQUEST_BYTES:
        raise InputError(f"the event is larger than the limit of {limits.REQUEST_BYTES:,} bytes")
    try:
        event = json.loads(data) if data.strip() else None
    except (ValueError, RecursionError) as error:
        raise InputError(f"standard input is not valid JSON: {error}") from None
    if not isinstance(event, dict) or not text_of(event, "hook_event_name"):
        raise InputError("standard input must be one JSON object with a hook_event_name")
    return event


def _handle(event: HookEvent, options: dict[str, str]) -> None:
    named = options.get("--host")
    if not (host := DIALECTS.get(named.lower()) if named else dialect_of(event)):
        raise InputError(f"there is no host {named!r:.60}; it knows {', '.join(sorted(DIALECTS))}")
    name, line = str(event["hook_event_name"]), ""
    folder = host.folder_of(event) or os.curdir
    place = find_place(options.get("--workspace"), options.get("--config"), folder)
    session, is_echo = host.session_of(event), False
    if host.echoes_nudges and host.kind_of(event) == PROMPT and (sent := text_of(event, "prompt")):
        event["prompt"] = rest = notes.without_nudges(place, session, sent)
        is_echo = rest != sent and not rest.strip()
    if not is_echo and (request := request_for(event, host, lambda: _own_tools(place))):
        _withhold_reward(place, host, event, request)
        if request["nudge"] and not host.takes_line_with_prompt(event):
            request["prompt_line"] = _follows_a_prompt(place, host)
        # The mode may be set for the host alone, and not for the being's holder.
        mode = options.get("--mode") or os.environ.get("DSH_HORMONE_MODE", "")
        if mode.strip().lower() == "observe":
            request |= {"prompt_line": False, "nudge": False}
        line = _tell(place, request, options)
        if line and request["nudge"] and host.echoes_nudges:
            notes.add(place, session, notes.NUDGES, line)
    is_unknown = name not in (*host.events, *host.unused)
    # A habitat's being makes no state folder, and `_follows_a_prompt` needs the records.
    keeps_order = "--being" in options and not host.takes_line_with_prompt(event)
    heard.record(place, host.name, name, create=is_unknown or keeps_order)
    if answer := host.answer(event, line):
        # This bypasses `sys.stdout`, whose failure to flush at exit would set another status.
        os.write(1, json.dumps(answer).encode() + b"\n")


def _own_tools(place: BeingPaths) -> list[str]:
    """A holder knows its host's senses too, and answers sooner than the others can be loaded."""
    names = ask_holder(place.state_dir, {"op": "own_tools"}, _warn)
    return names.split() if names else built_in_tools()


def _withhold_reward(
    place: BeingPaths, host: Dialect, event: HookEvent, request: dict[str, object]
) -> None:
    """From a turn in which a call may have failed unseen."""
    match request["events"]:
        case [{"type": "tool_result", "ok": True}] if not host.knows_outcome(event):
            notes.add(place, host.session_of(event), notes.UNKNOWN, "")
        case [dict({"type": "turn_end"}) as end]:
            if notes.take(place, host.session_of(event), notes.UNKNOWN):
                end["ok"] = False


def _follows_a_prompt(place: BeingPaths, host: Dialect) -> bool:
    """Whether no tool has reported since the last prompt, so that the turn's line is still due."""
    times = heard.last_heard(place.state_dir, host.name)
    steps = [name for name in times if host.events.get(name) in (PROMPT, TOOL, FAILED_TOOL)]
    return bool(steps) and host.events[max(steps, key=times.__getitem__)] == PROMPT


def _tell(place: BeingPaths, request: dict[str, object], options: dict[str, str]) -> str:
    """The being's answer, by the cheapest way that is open."""
    in_habitat = "--habitat" in options or "--being" in options
    if not in_habitat:
        if (told := ask_holder(place.state_dir, request, _warn)) is not None:
            return told
        if _queue(place, request):
            return ""
    gc.disable()  # The process is about to end, and most of what it makes is modules.
    try:
        from vagus.hosts.hook import fallback

        fallback.print_warnings(_warn)
        if in_habitat:
            return fallback.ask_in_habitat(options, request)
        return fallback.ask_in_workspace(place, request)
    finally:
        gc.freeze()  # Python would otherwise search every object for cycles as it exits.


def _queue(place: BeingPaths, request: dict[str, object]) -> bool:
    """Whether it is a tool's success that could be left for the next opening."""
    match request:
        case {"events": [dict({"type": "tool_result", "ok": True}) as call], "prompt_line": False}:
            session = str(request["session"])
            is_valid = session.isprintable() and len(session) <= limits.NAME_CHARS
            now = round(time.time(), 3)
            return is_valid and tool_queue.add(place.state_dir, place.config, call, now)
    return False
