"""Scenarios: a life as JSON Lines in time order. The same lines carry events between processes."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Any, BinaryIO, Literal, NamedTuple

import msgspec
from msgspec import Struct

from vagus.bus import events, limits
from vagus.bus.errors import InputError
from vagus.clock import checked
from vagus.dates import parse_time
from vagus.history.records import Letter
from vagus.intake import Intake
from vagus.persistence.text import decode, parse_json
from vagus.settings import nearest
from vagus.workspace.virtual import checked_path


class Message(Struct):
    text: str = ""
    tone: Literal["praise", "blame"] | None = None
    source: str = "user"
    cwd: str | None = None
    session: str | None = None


class Snooze(Struct):
    until: str | float


class Touch(Struct):
    paths: list[str]

    def __post_init__(self) -> None:
        self.paths = [checked_path(path) for path in self.paths]


class Call(Struct):
    tool: str
    args: Any = None


class Prompt(Struct):
    pass


class Stop(Struct):
    pass


class Start(Struct):
    pass


EVENTS: dict[str, type[Struct]] = {
    "user_message": Message,
    "tool_result": events.ToolResult,
    "usage": events.Usage,
    "turn_end": events.TurnEnd,
    "outcome": events.Outcome,
    "snooze": Snooze,
    "urge_undelivered": events.UrgeUndelivered,
}
KINDS: dict[str, type[Struct]] = EVENTS | {
    "files": Touch,
    "call": Call,
    "prompt": Prompt,
    "stop": Stop,
    "start": Start,
}


class Line(NamedTuple):
    place: str  # file and line number
    at: float
    action: Struct


def read_scenario(file: BinaryIO, name: str, zone: tzinfo) -> Iterator[Line]:
    """Raises `InputError`, which names the line, at the first one that is wrong."""
    latest, stopped, number = 0.0, False, 0
    while data := file.readline(limits.SCENARIO_LINE_BYTES + 1):
        number += 1
        place = f"{name}, line {number}"
        if len(data) > limits.SCENARIO_LINE_BYTES:
            raise InputError(f"{place}: longer than {limits.SCENARIO_LINE_BYTES:,} bytes")
        if number > limits.SCENARIO_LINES:
            raise InputError(f"{name}: more than {limits.SCENARIO_LINES:,} lines")
        if not (text := decode(data, name, number).strip()):
            continue
        fields = parse_json(text, name, number)
        if not isinstance(fields, dict) or "at" not in fields:
            raise InputError(f"{place}: a line is an object with `at` and `type`")
        at = instant_of(fields.pop("at"), zone, f"{place}: at")
        if at < latest:
            raise InputError(f"{place}: out of order; its time is before that of the line above")
        action = action_of(fields, KINDS, place)
        if stopped and not isinstance(action, Touch | Start):
            raise InputError(f"{place}: only `files` may stand between `stop` and `start`")
        if isinstance(action, Start) and not stopped and latest:
            raise InputError(f"{place}: `start` needs a `stop` before it")
        latest, stopped = (
            at,
            isinstance(action, Stop) or (stopped and not isinstance(action, Start)),
        )
        yield Line(place, at, action)


def instant_of(stamp: object, zone: tzinfo, place: str) -> float:
    if type(stamp) in (int, float):
        return checked(stamp, place)
    when = parse_time(stamp, place)
    return checked(when if when.tzinfo else when.replace(tzinfo=zone), place)


def action_of(fields: dict[str, Any], kinds: dict[str, type[Struct]], place: str) -> Struct:
    fields = dict(fields)
    name = str(fields.pop("type", "")).lower()
    if name not in kinds:
        raise InputError(f"{place}: unknown type {name!r:.40}{nearest(name, kinds)}")
    known = kinds[name].__struct_fields__
    for key in fields.keys() - set(known):
        raise InputError(f"{place}: {name} has no field {key!r:.40}{nearest(key, known)}")
    if isinstance(fields.get("tone"), str):
        fields["tone"] = fields["tone"].lower()
    try:
        action = msgspec.convert(fields, kinds[name])
        if isinstance(action, Snooze):
            _snooze_of(action)
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{place}: {error}") from None
    return action


def letters_of(action: Struct, intake: Intake) -> list[Letter]:
    """The letters for a line that is one of `EVENTS`."""
    if isinstance(action, Message):
        message = events.UserMessage(action.text, action.source, action.cwd, action.session)
        return intake.message(message, action.tone) if action.tone else intake.letters(message)
    return intake.letters(_snooze_of(action) if isinstance(action, Snooze) else action)


def _snooze_of(line: Snooze) -> events.Snooze:
    until: datetime | float
    until = parse_time(line.until, "until") if isinstance(line.until, str) else line.until
    return events.Snooze(until)
