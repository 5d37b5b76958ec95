"""`vagus hook`: one event of Claude Code, or of DSH's bridge, goes to the being.

It runs on every tool call. So while a being is running, this package imports only a few
small parts of the standard library: not trio, click, argparse, pathlib or even typing.
"""

import gc
import json
import os
import sys

from vagus.bus import limits
from vagus.bus.errors import InputError, VagusError
from vagus.hosts.hook.client import ask_holder
from vagus.hosts.hook.events import request_for, text_of
from vagus.hosts.hook.place import BeingPaths, find_place

OPTIONS = ("--workspace", "--config")
LOCK_TIMEOUT = 20.0  # It may wait this long behind other hooks. Hosts wait 30 seconds or more.


def main(argv: list[str]) -> int:
    """Handles the event on standard input. Returns 0 or 1, as 2 would block the host's user."""
    try:
        options = _options(argv)
        _handle(_read_event(), options.get("--workspace"), options.get("--config"))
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
            raise InputError(f"unknown argument {word!r:.60}; it takes {' and '.join(OPTIONS)}")
        if (given := value if equals else next(words, None)) is None:
            raise InputError(f"{name} needs a path")
        options[name] = given
    return options


def _read_event() -> dict[str, object]:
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


def _handle(event: dict[str, object], workspace: str | None, config: str | None) -> None:
    if (request := request_for(event)) is None:
        return
    place = find_place(workspace, config, text_of(event, "cwd") or os.curdir)
    if (line := ask_holder(place.state_dir, request)) is None:
        line = _open_and_ask(place, request)
    if line:
        answer = {"hookEventName": event["hook_event_name"], "additionalContext": line}
        # This bypasses `sys.stdout`, whose failure to flush at exit would set another status.
        os.write(1, json.dumps({"hookSpecificOutput": answer}).encode() + b"\n")


def _open_and_ask(place: BeingPaths, request: dict[str, object]) -> str:
    """With no being running, the hook opens one for this event, and so must load all of Vagus."""
    gc.disable()  # The process is about to end, and most of what it makes is modules.
    import logging

    import trio

    from vagus.config.setup import resolve
    from vagus.ipc import access

    class WarningPrinter(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            _warn(record.getMessage())

    async def ask() -> str:
        workspace, setup = resolve(place.workspace, place.config, found=place.found)
        with trio.move_on_after(LOCK_TIMEOUT):
            return str(await access.ask(workspace, setup, "emit", **request))
        raise VagusError(f"the being in {workspace} was busy for {LOCK_TIMEOUT:.0f} seconds")

    logging.getLogger("vagus").addHandler(WarningPrinter(logging.WARNING))
    try:
        return trio.run(ask)
    finally:
        gc.freeze()  # Python would otherwise search every object for cycles as it exits.
