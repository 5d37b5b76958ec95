"""Turns a card's JSON into its types, finding every error and its path.

The types say which spellings they accept, and the schemas are made from the same declarations.
Nothing is coerced: "5" is not a number, and "abc" is not a list.
"""

from collections.abc import Iterator
from functools import cache
from types import NoneType, UnionType
from typing import (
    Any,
    ClassVar,
    Literal,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

import attrs
from msgspec import Struct

from vagus.persistence.card_files import Problem, plain

MOST_COUNT = 2**62  # a larger whole number counts as this, so that every state can be stored
_NAMES = {
    str: "text",
    float: "a number",
    int: "a whole number",
    bool: "true or false",
    dict: "an object",
    list: "a list",
    NoneType: "null",
}


class JsonPath(Struct, frozen=True, gc=False):
    """Where a value stands: a file of the card, and a path in that file."""

    file: str
    path: str

    def child(self, key: str | int) -> "JsonPath":
        return JsonPath(self.file, self.path + (f"[{key}]" if isinstance(key, int) else f".{key}"))

    def error(self, message: str) -> Problem:
        return Problem("error", self.file, self.path, message)

    def warning(self, message: str) -> Problem:
        return Problem("warning", self.file, self.path, message)


NOWHERE = JsonPath("", "")


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(attrs.field,))
@attrs.frozen(kw_only=True, eq=False, repr=False, slots=False)
class Written:
    """Something that an author wrote, and where. Each subclass is a frozen attrs class.

    A class with a `tag_key` is the base of a tagged union: the value of that key in a file picks
    the subclass with that `tag`. The first subclass is the default, and the one with no tag stands
    for every unknown value.
    """

    tag_key: ClassVar[str] = ""
    tags: ClassVar[dict[str | None, type]] = {}
    at: JsonPath = NOWHERE
    json: dict[str, Any] = attrs.field(factory=dict)  # as it was written, unknown keys included

    def __init_subclass__(cls, tag_key: str = "", tag: str | None = None) -> None:
        if tag_key:
            cls.tag_key, cls.tags = tag_key, {}
        elif cls.tag_key:
            cls.tags[tag] = cls
        attrs.frozen(cls, kw_only=True, eq=False, repr=False, slots=False)


def spelled(
    *keys: str,
    bare: bool = False,
    single: bool = False,
    least: float | None = None,
    most: float | None = None,
) -> dict[str, Any]:
    """A field's metadata.

    `keys` are its names in a file, the first that is there winning. With `bare` its value may
    stand for the whole object. With `single` one value may stand for a list of one.
    """
    return {"keys": keys, "bare": bare, "single": single, "least": least, "most": most}


def fields_of(kind: type) -> Iterator[tuple[Any, tuple[str, ...]]]:
    """Each attrs field that an author writes, with its keys."""
    for field in attrs.fields(kind):
        if field.name not in ("at", "json"):
            yield field, field.metadata.get("keys") or (field.name,)


def cleaned(value: Any) -> Any:
    """A copy of a JSON value, without control characters."""
    if isinstance(value, dict):
        return {plain(key): cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return [cleaned(item) for item in value]
    return plain(value) if isinstance(value, str) else value


def is_comment(key: str, value: Any) -> bool:
    return key.startswith(("_", "$")) and not isinstance(value, dict | int | float)


def is_union(kind: Any) -> bool:
    return get_origin(kind) in (Union, UnionType)


def structure(value: Any, kind: Any, at: JsonPath, problems: list[Problem]) -> Any:
    """`value` as a `kind`; or None, with all that is wrong added to `problems`."""
    if kind is Any:
        return value
    known = len(problems)
    read = _READERS.get(get_origin(kind) or kind, _written)
    try:
        found = read(value, kind, at, problems)
    except ValueError as error:
        problems.append(at.error(str(error)))
    return found if len(problems) == known else None


def _json_kind(value: Any) -> type:
    kinds = (bool, str, dict, list, NoneType)
    return next((kind for kind in kinds if isinstance(value, kind)), float)


@cache
def _wanted(kind: Any) -> type:
    """The kind of JSON value that is written for a `kind`."""
    origin = get_origin(kind) or kind
    return {tuple: list, Literal: str, int: float}.get(origin, origin if origin in _NAMES else dict)


def _mismatch(value: Any, *wanted: type) -> ValueError:
    expected = " or ".join(dict.fromkeys(_NAMES[kind] for kind in wanted))
    found = f"{value!r:.60}" if _json_kind(value) in (str, float) else _NAMES[_json_kind(value)]
    return ValueError(f"expected {expected}, found {found}")


def _scalar(value: Any, kind: Any, *_: object) -> Any:
    if kind is bool and value in (0, 1):
        return bool(value)
    if _json_kind(value) is not _wanted(kind) or (kind is int and value != int(value)):
        raise _mismatch(value, kind)
    if kind is int:
        return min(max(int(value), -MOST_COUNT), MOST_COUNT)
    return None if value is None else kind(value)


def _choice(value: Any, kind: Any, *_: object) -> Any:
    if value not in get_args(kind):
        raise ValueError(f"expected one of {', '.join(get_args(kind))}, found {value!r:.60}")
    return value


def _union(value: Any, kind: Any, at: JsonPath, problems: list[Problem]) -> Any:
    members = get_args(kind)
    fitting = [member for member in members if _wanted(member) is _json_kind(value)]
    if not fitting and not attrs.has(members[0]):
        raise _mismatch(value, *map(_wanted, members))
    return structure(value, (fitting or members)[0], at, problems)


def _sequence(value: Any, kind: Any, at: JsonPath, problems: list[Problem]) -> tuple[Any, ...]:
    if not isinstance(value, list):
        raise _mismatch(value, list)
    kinds = get_args(kind)
    if kinds[-1] is ...:
        kinds = kinds[:1] * len(value)
    if len(kinds) != len(value):
        raise ValueError(f"expected a list of {len(kinds)} values, found {len(value)}")
    return tuple(structure(item, kinds[i], at.child(i), problems) for i, item in enumerate(value))


def _mapping(value: Any, kind: Any, at: JsonPath, problems: list[Problem]) -> dict[str, Any]:
    if not isinstance(value, dict) and value != []:
        raise _mismatch(value, dict)
    found = {}
    for key in value:
        if not is_comment(key, value[key]):
            found[key] = item = structure(value[key], get_args(kind)[1], at.child(key), problems)
            # What was written as a bare string or number learns its path from the map.
            if isinstance(item, Written) and not item.at.file:
                found[key] = attrs.evolve(item, at=at.child(key))
    return found


def _written(value: Any, kind: Any, at: JsonPath, problems: list[Problem]) -> Any:
    if kind.tag_key:
        tag = value.get(kind.tag_key) if isinstance(value, dict) else None
        tag = next(iter(kind.tags)) if tag is None else str(tag).lower()
        kind = kind.tags.get(tag, kind.tags[None])
    if isinstance(value, dict):
        return kind(at=at, json=value, **dict(_fields(value, kind, at, problems)))
    bare = {_wanted(f.type): f for f, _ in fields_of(kind) if f.metadata.get("bare")}
    if (field := bare.get(_json_kind(value))) is None:
        raise _mismatch(value, dict, *bare)
    path = {"at": at} if isinstance(value, list) else {}
    return kind(**path, **{field.name: structure(value, field.type, at, problems)})


def _fields(
    value: dict[str, Any], kind: type, at: JsonPath, problems: list[Problem]
) -> Iterator[tuple[str, Any]]:
    missing: set[str] = set()
    for field, keys in fields_of(kind):
        given = [key for key in keys if value.get(key) is not None]
        if not given:
            if field.default is attrs.NOTHING:
                if missing.isdisjoint(keys):
                    problems.append(at.child(keys[0]).error("required, but missing"))
                missing.update(keys)
                yield field.name, None
            continue
        key = next((key for key in given if value[key] not in ("", [])), given[0])
        item, least, most = value[key], field.metadata.get("least"), field.metadata.get("most")
        if "known" in field.metadata and isinstance(item, str):
            item = item.lower()
        if least is not None and _json_kind(item) is float and item < least:
            problems.append(at.child(key).error(f"expected {least} or more, found {item}"))
        elif most is not None and _json_kind(item) is float and item > most:
            problems.append(at.child(key).error(f"expected {most} or less, found {item}"))
        elif field.metadata.get("single") and not isinstance(item, list):
            yield field.name, (structure(item, get_args(field.type)[0], at.child(key), problems),)
        else:
            yield field.name, structure(item, field.type, at.child(key), problems)


_READERS: dict[Any, Any] = dict.fromkeys((str, float, int, bool, NoneType), _scalar)
_READERS |= {Literal: _choice, Union: _union, UnionType: _union, tuple: _sequence, dict: _mapping}
