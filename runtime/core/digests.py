"""Reduces a tool's call to a digest, so that its arguments and result go no further."""

import json
import re
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from datetime import datetime, time, timedelta
from types import BuiltinFunctionType, FunctionType, ModuleType

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.events import ToolResult
from vagus.bus.messages import ToolEnded
from vagus.bus.tool_calls import digest_of_call
from vagus.bus.vocabulary import ToolResultJson
from vagus.persistence.sizes import check_not_vast
from vagus.persistence.text import well_formed

NAME_KEPT = 64  # characters; providers allow no longer name
OBJECT_CHARS = 100  # what an object counts towards the limit on a call, as it takes long to read
ADDRESS = re.compile(r"0x[0-9a-fA-F]{6,}")


def tool_ended(event: ToolResult) -> ToolEnded:
    name = well_formed(event.name[:NAME_KEPT]) if event.name else None
    given = event.digest if isinstance(event, ToolResultJson) else None
    digest = given or _digest(event.name, event.ok, event.arguments, event.result)
    return ToolEnded(event.ok, event.session, name, digest)


def digest_of_objects(name: str, ok: bool, arguments: object, result: object) -> str | None:
    """Equal for calls with equal contents, in any process. JSON values get their usual digest."""
    with suppress(InputError):
        return _digest(name, ok, arguments, result)
    try:
        contents = _Contents()
        return _digest(name, ok, contents.of(arguments), contents.of(result))
    except Exception:  # It is too large or deep, or its own code raised. So it counts as new.
        return None


def _digest(name: str | None, ok: bool, arguments: object, result: object) -> str | None:
    """None for a call that cannot be compared: nothing is known of it, or it is too large."""
    if arguments is None and result is None:
        return None
    try:
        check_not_vast([arguments, result], "ToolResult", limits.TOOL_CALL_CHARS)
    except InputError:
        return None
    try:
        return digest_of_call(name, ok, arguments, result)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"ToolResult: arguments and result must be JSON values: {error}") from None


class _Contents:
    """Any object as JSON values. `repr` would not do: it shows addresses, and cuts arrays short."""

    def __init__(self) -> None:
        self._left = limits.TOOL_CALL_CHARS
        self._open: list[int] = []  # the ids of the objects that hold the present one

    def of(self, value: object) -> object:
        self._left -= len(value) if isinstance(value, str | bytes | bytearray) else OBJECT_CHARS
        if self._left < 0:
            raise OverflowError
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, bytes | bytearray | memoryview):
            return bytes(value).decode("latin-1")
        if isinstance(value, datetime | time | timedelta):
            return str(value)
        if isinstance(value, type | FunctionType | BuiltinFunctionType | ModuleType):
            return value.__name__
        if id(value) in self._open:
            return self._open.index(id(value))
        self._open.append(id(value))
        try:
            return self._parts(value)
        finally:
            self._open.pop()

    def _parts(self, value: object) -> object:
        if isinstance(value, list | tuple):
            return [self.of(item) for item in value]
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return {key: self.of(item) for key, item in value.items()}
        if isinstance(value, Mapping | Set):
            members: Iterable[object] = value.items() if isinstance(value, Mapping) else value
            return sorted((self.of(member) for member in members), key=json.dumps)
        try:
            recipe = value.__reduce_ex__(4)  # what `copy` and `pickle` take for its contents
        except Exception:  # such as an open file or a lock
            return ADDRESS.sub("", repr(value))
        if isinstance(recipe, str):
            return recipe
        return [self.of(recipe[:3]), *([*map(self.of, items or ())] for items in recipe[3:5])]
