"""Turns a card's JSON into its types with cattrs, finding every error and its path.

cattrs would by default make a number of "5" and a list of "abc", so each hook first checks the
kind of JSON value that it was given.
"""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import attrs
import cattrs
from cattrs.errors import AttributeValidationNote, ClassValidationError

from vagus.actors.dlc.format.written import Place, Tagged, Written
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


class _Object(dict[str, Any]):
    __slots__ = ("at",)
    at: Place


class _List(list[Any]):
    __slots__ = ("at",)
    at: Place


def located(value: Any, at: Place) -> Any:
    """`value` without control characters, its objects and lists knowing where they stand."""
    found: _Object | _List
    if isinstance(value, dict):
        pairs = ((plain(key), item) for key, item in value.items())
        found = _Object((key, located(item, at.child(key))) for key, item in pairs)
    elif isinstance(value, list):
        found = _List(located(item, at.child(index)) for index, item in enumerate(value))
    else:
        return plain(value) if isinstance(value, str) else value
    found.at = at
    return found


def structure(value: Any, kind: Any, at: Place, problems: list[Problem]) -> Any:
    """`value` as a `kind`; or None, with all that is wrong added to `problems`."""
    try:
        return _converter.structure(value, kind)
    except (ValueError, ClassValidationError) as error:
        problems.extend(_problems_of(error, at))
        return None


def fields_of(kind: type) -> Iterator[tuple[Any, tuple[str, ...]]]:
    """Each attrs field that an author writes, with its keys."""
    for field in attrs.fields(kind):
        if not hasattr(Written, field.name):
            yield field, field.metadata.get("keys") or (field.name,)


def is_comment(key: str, value: Any) -> bool:
    return key.startswith(("_", "$")) and not isinstance(value, dict | int | float)


def is_union(kind: Any) -> bool:
    return get_origin(kind) in (Union, UnionType)


def _has_origin(origin: object, kind: Any) -> bool:
    return get_origin(kind) is origin


def _problems_of(error: Exception, at: Place) -> Iterator[Problem]:
    if isinstance(error, ClassValidationError):
        for inner, note in error.group_exceptions()[0]:
            yield from _problems_of(inner, Place(at.file, at.path + note.name))
    else:
        yield at.error(str(error))


def _json_kind(value: Any) -> type:
    return next(
        (kind for kind in (bool, str, dict, list, NoneType) if isinstance(value, kind)), float
    )


@cache
def _wanted(kind: Any) -> type:
    """The kind of JSON value that is written for a `kind`."""
    origin = get_origin(kind) or kind
    return {tuple: list, Literal: str, int: float}.get(origin, origin if origin in _NAMES else dict)


def _mismatch(value: Any, *wanted: type) -> ValueError:
    expected = " or ".join(dict.fromkeys(_NAMES[kind] for kind in wanted))
    found = _NAMES[_json_kind(value)]
    if isinstance(value, str) or _json_kind(value) is float:
        found = f"{value!r:.60}"
    return ValueError(f"expected {expected}, found {found}")


def _gather(parts: Iterable[tuple[str, Any, Any]]) -> list[Any]:
    """Structures each (step of the path, value, kind), and raises their errors together."""
    values, errors = [], []
    for step, value, kind in parts:
        try:
            if isinstance(value, ValueError):
                raise value
            values.append(_converter.structure(value, kind))
        except (ValueError, ClassValidationError) as error:
            error.add_note(AttributeValidationNote(step, step, kind))
            errors.append(error)
    if errors:
        raise ClassValidationError("While reading a card", errors, object)
    return values


def _scalar(value: Any, kind: Any) -> Any:
    if kind is bool and value in (0, 1):
        return bool(value)
    if _json_kind(value) is not _wanted(kind) or (kind is int and value != int(value)):
        raise _mismatch(value, kind)
    if kind is int:
        return min(max(int(value), -MOST_COUNT), MOST_COUNT)
    return None if value is None else kind(value)


def _choice(value: Any, kind: Any) -> Any:
    if value not in get_args(kind):
        raise ValueError(f"expected one of {', '.join(get_args(kind))}, found {value!r:.60}")
    return value


def _union(value: Any, kind: Any) -> Any:
    members = get_args(kind)
    for member in members:
        if _wanted(member) is _json_kind(value):
            return _converter.structure(value, member)
    if attrs.has(members[0]):
        return _converter.structure(value, members[0])
    raise _mismatch(value, *map(_wanted, members))


def _sequence(value: Any, kind: Any) -> tuple[Any, ...]:
    if not isinstance(value, list):
        raise _mismatch(value, list)
    kinds = get_args(kind)
    if kinds[-1] is ...:
        kinds = kinds[:1] * len(value)
    if len(kinds) != len(value):
        raise ValueError(f"expected a list of {len(kinds)} values, found {len(value)}")
    return tuple(_gather((f"[{i}]", item, kinds[i]) for i, item in enumerate(value)))


def _mapping(value: Any, kind: Any) -> dict[str, Any]:
    if value == []:
        return {}
    if not isinstance(value, dict):
        raise _mismatch(value, dict)
    keys = [key for key, item in value.items() if not is_comment(key, item)]
    items = _gather((f".{key}", value[key], get_args(kind)[1]) for key in keys)
    if isinstance(value, _Object):
        items = [_placed(item, value.at.child(key)) for key, item in zip(keys, items, strict=True)]
    return dict(zip(keys, items, strict=True))


def _placed(item: Any, at: Place) -> Any:
    """What was written as a bare string or number learns its place from the map that holds it."""
    return attrs.evolve(item, at=at) if isinstance(item, Written) and not item.at.file else item


def _written(value: Any, kind: Any) -> Any:
    if Tagged in kind.__bases__:
        family = kind.family
        tag = value.get(family.key) if isinstance(value, dict) else None
        kind = family.default if tag is None else family.kinds.get(str(tag).lower(), family.unknown)
    place = {"at": value.at} if isinstance(value, _Object | _List) else {}
    if isinstance(value, dict):
        parts = dict(_parts(value, kind))
        fields = dict(zip(parts, _gather(parts.values()), strict=True))
        for field in attrs.fields(kind):
            if field.metadata.get("single") and not isinstance(fields.get(field.name, ()), tuple):
                fields[field.name] = (fields[field.name],)
        return kind(**place, json=value, **fields)
    bare = {
        _wanted(field.type): field for field, _ in fields_of(kind) if field.metadata.get("bare")
    }
    if (field := bare.get(_json_kind(value))) is None:
        raise _mismatch(value, dict, *bare)
    return kind(**place, **{field.name: _converter.structure(value, field.type)})


def _parts(value: dict[str, Any], kind: type) -> Iterator[tuple[str, tuple[str, Any, Any]]]:
    missing: set[str] = set()
    for field, keys in fields_of(kind):
        given = [key for key in keys if value.get(key) is not None]
        if not given:
            if field.default is attrs.NOTHING and missing.isdisjoint(keys):
                missing.update(keys)
                yield field.name, (f".{keys[0]}", ValueError("required, but missing"), None)
            continue
        key = next((key for key in given if value[key] not in ("", [])), given[0])
        item, wanted, least = value[key], field.type, field.metadata.get("least")
        if field.metadata.get("single") and not isinstance(item, list):
            wanted = get_args(wanted)[0]
        if least is not None and _json_kind(item) is float and item < least:
            item = ValueError(f"expected {least} or more, found {item}")
        if "known" in field.metadata and isinstance(item, str):
            item = item.lower()
        yield field.name, (f".{key}", item, wanted)


_converter = cattrs.BaseConverter()
for _scalar_type in (str, float, int, bool, NoneType):
    _converter.register_structure_hook(_scalar_type, _scalar)
for _origin, _hook in ((Literal, _choice), (tuple, _sequence), (dict, _mapping)):
    _converter.register_structure_hook_func(partial(_has_origin, _origin), _hook)
_converter.register_structure_hook_func(is_union, _union)
_converter.register_structure_hook(Written, _written)
