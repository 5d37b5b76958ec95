"""Scenarios: a life as JSON Lines in time order, with the host's events and what else happens."""

import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any, BinaryIO, Literal, NamedTuple

from msgspec import Struct

from vagus.actors.wiring import Sense
from vagus.bus import events, limits, vocabulary
from vagus.bus.errors import InputError
from vagus.bus.messages import Lasting
from vagus.bus.spelling import nearest
from vagus.config.clock import checked
from vagus.config.dates import parse_time
from vagus.config.setup import Setup
from vagus.core import routine
from vagus.core.intake import from_json
from vagus.core.keys import key_of
from vagus.core.records import FilesSeen
from vagus.history.replay import revive
from vagus.live.workspace.virtual import checked_path
from vagus.persistence.documents import WRONG_SHAPE
from vagus.persistence.text import decode, parse_json
from vagus.storage.journal import UNRECORDED
from vagus.storage.restore import with_bundled


class Touch(Struct):
    paths: list[str]

    def __post_init__(self) -> None:
        self.paths = [checked_path(path) for path in self.paths]


class ToolCall(Struct):
    tool: str
    args: Any = None
    session: str | None = None


class Question(Struct):
    session: str | None = None

    def __post_init__(self) -> None:
        self.session = events.session_of(self.session)


class Prompt(Question):
    whole: bool = False


class NudgeAction(Question):
    pass


class AdviceAction(Question):
    pass


class StopAction(Struct):
    settle: bool = True  # whether open turns end, which a hook or a kill does not do


class StartAction(Struct):
    pass


class SettingsAction(Struct):
    """In place of the simulation's own, from the next start on."""

    settings: dict[str, Any]

    def __post_init__(self) -> None:
        tables = [self.settings, *(t for t in self.settings.values() if isinstance(t, dict))]
        for key in (key for table in tables for key in table if key in UNRECORDED):
            raise InputError(f"a scenario cannot set {key}; give it in --config")


class State(Struct):
    """These actors take up these exact states. That of `dlc` brings its cards with it."""

    states: dict[str, Any]


class Sleep(Struct):
    """The machine sleeps, and the marks until then are missed."""

    until: Any


class CardMove(Struct):
    action: Literal["execute", "modify", "give", "use", "reset", "import", "load", "backup"]
    args: dict[str, Any]


KINDS: vocabulary.Kinds = {
    **vocabulary.EVENTS,
    "files": Touch,
    "call": ToolCall,
    "prompt": Prompt,
    "nudge": NudgeAction,
    "advice": AdviceAction,
    "stop": StopAction,
    "start": StartAction,
    # What a life from the journal needs besides.
    "settings": SettingsAction,
    "state": State,
    "mtimes": FilesSeen,
    "sleep": Sleep,
    "lasting": Lasting,
    "card": CardMove,
}
KEYED = events.Event | ToolCall | Prompt | NudgeAction
WHILE_STOPPED = Touch | FilesSeen | SettingsAction


class ScenarioLine(NamedTuple):
    place: str  # file and line number
    at: float
    action: Struct
    key: str | None = None


def read_scenario(
    file: BinaryIO, name: str, zone: tzinfo, senses: Sequence[Sense] = ()
) -> Iterator[ScenarioLine]:
    """Raises `InputError`, which names the line, at the first one that is wrong."""
    latest, stopped, begun = 0.0, False, False
    for number, data in enumerate(_lines(file), 1):
        place = f"{name}, line {number}"
        if len(data) > limits.SCENARIO_LINE_BYTES:
            raise InputError(f"{place}: longer than {limits.SCENARIO_LINE_BYTES:,} bytes")
        if number > limits.SCENARIO_LINES:
            raise InputError(f"{name}: more than {limits.SCENARIO_LINES:,} lines")
        if not (text := decode(data, name, number).strip()):
            continue
        if text == "{" or re.match(r"\[\s*(\{|$)", text):
            shape = "a JSON array" if text[0] == "[" else "an object spread over lines"
            raise InputError(f"{place}: {shape}; a scenario has one whole object on each line")
        fields = parse_json(text, name, number)
        if not isinstance(fields, dict) or "at" not in fields:
            raise InputError(f"{place}: a line is an object with `at` and `type`")
        at = instant_of(fields.pop("at"), zone, f"{place}: at")
        if at < latest:
            raise InputError(f"{place}: out of order; its time is before that of the line above")
        try:
            action, key = from_json(fields, KINDS), vocabulary.key_in(fields)
            if key_of(key, "") and not isinstance(action, KEYED):
                raise InputError("only an event, a `call`, a `prompt` or a `nudge` takes a key")
            _check_against(tuple(senses), action)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if stopped and not isinstance(action, WHILE_STOPPED | StartAction):
            raise InputError(
                f"{place}: only `files` may stand between `stop` and `start`"
                " (or `mtimes` and `settings`)"
            )
        if isinstance(action, StartAction | SettingsAction) and begun and not stopped:
            raise InputError(f"{place}: `{str(fields['type']).lower()}` needs a `stop` before it")
        latest, begun = at, begun or not isinstance(action, SettingsAction | FilesSeen)
        if isinstance(action, StopAction | StartAction):
            stopped = isinstance(action, StopAction)
        if isinstance(action, Sleep):
            latest = action.until = max(at, instant_of(action.until, zone, f"{place}: until"))
        yield ScenarioLine(place, at, action, key)


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """They end in LF, CRLF or CR. One that is over the limit comes cut, and still over it."""
    rest = b""
    while data := file.readline(limits.SCENARIO_LINE_BYTES + 1):
        *lines, rest = (rest + data).splitlines(keepends=True)
        yield from lines
        if rest.endswith(b"\n") or len(rest) > limits.SCENARIO_LINE_BYTES:
            yield rest
            rest = b""
    if rest:
        yield rest


def _check_against(senses: tuple[Sense, ...], action: Struct) -> None:
    if isinstance(action, SettingsAction):
        Setup(action.settings, senses=senses)
    elif isinstance(action, State):
        setup = with_bundled(Setup({"timezone": "UTC"}, senses=senses))
        names = [route.rules.name for route in setup.routes]
        for name in action.states.keys() - {*names, routine.NAME}:
            raise InputError(f"there is no actor {name!r:.40}{nearest(name, names)}")
        try:
            revive(setup, action.states, 0.0, only=action.states)
        except WRONG_SHAPE as error:
            raise InputError(f"states: not a state that Vagus wrote ({error!s:.200})") from None


def instant_of(stamp: object, zone: tzinfo, place: str) -> float:
    if type(stamp) in (int, float):
        return checked(stamp, place)
    when = parse_time(stamp, place)
    return checked(when if when.tzinfo else when.replace(tzinfo=zone), place)
