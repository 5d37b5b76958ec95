"""Events as JSON, the same in scenarios, over HTTP and between processes.

An event is an object with its tag as `type`, its own fields, and perhaps a `key`. So an event that
is added to `events.Event` needs nothing here.
"""

from collections.abc import Mapping
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta, Struct

from vagus.bus.errors import InputError
from vagus.bus.events import Event, Snooze, ToolResult, UserMessage
from vagus.bus.messages import Absence, Leave
from vagus.bus.spelling import nearest

Kinds = Mapping[str, type[Struct]]  # by `type`


class UserMessageJson(UserMessage, frozen=True):
    """An export has no text and no `cwd`, so it gives what was read from them."""

    text: str = ""
    cwd: str | None = None
    elsewhere: bool = False  # as with a `cwd` outside the workspace
    leave: Leave | None = None
    wants_detail: bool = False
    absence: Absence | None = None


class ToolResultJson(ToolResult, frozen=True):
    """An export has the digest of the arguments and the result, in their place."""

    digest: Annotated[str, Meta(max_length=64)] | None = None


class SnoozeJson(Struct, frozen=True):
    """Its time is epoch seconds, or a date as people write it."""

    until: str | float


_AS_JSON: dict[type, type[Struct]] = {
    UserMessage: UserMessageJson,
    ToolResult: ToolResultJson,
    Snooze: SnoozeJson,
}
EVENTS: Kinds = {kind.__struct_config__.tag: _AS_JSON.get(kind, kind) for kind in get_args(Event)}


def decode(fields: Mapping[str, Any], kinds: Kinds = EVENTS) -> Struct:
    """The object as one of `kinds`, whatever its `key`. Raises `InputError` if it is none."""
    # Spreadsheets write a whole number as 52000.0.
    given = {k: int(v) if type(v) is float and v.is_integer() else v for k, v in fields.items()}
    given.pop("key", None)
    name = str(given.pop("type", "")).lower()
    if name not in kinds:
        raise InputError(f"unknown type {name!r:.40}{nearest(name, kinds)}")
    known = kinds[name].__struct_fields__
    if None in given.values():  # Data frames write null in each column that a row lacks.
        needed = {f.name: f.type for f in msgspec.structs.fields(kinds[name]) if f.required}
        given = {key: value for key, value in given.items() if value is not None or key in needed}
        for key, value in given.items():
            if value is None and type(None) not in get_args(needed[key]):
                raise InputError(f"{name} needs {key}, which is null")
    for key in given.keys() - set(known):
        raise InputError(f"{name} has no field {key!r:.40}{nearest(key, known)}")
    for key in "tone", "feeling":
        if isinstance(word := given.get(key), str):
            given[key] = word.lower()
    if type(given.get("speaker")) is int:  # Chats and games often number their people.
        given["speaker"] = str(given["speaker"])
    try:
        return msgspec.convert(given, kinds[name])
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None


def key_in(fields: Mapping[str, Any]) -> Any:
    """The object's `key`, which may be a message's number, as a chat's export has it."""
    key = fields.get("key")
    return str(key) if type(key) is int else key
