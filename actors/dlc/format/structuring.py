"""Reads a card's JSON into its types with cattrs, finding every error and its path."""

from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal, get_args

import attrs

from vagus.actors.dlc.format.written import JsonPath, Written, fields_of, is_comment
from vagus.persistence.card_files import BrokenCardError, Problem
from vagus.persistence.strict import (
    Hook,
    mismatch,
    of_origin,
    scalar,
    shape_for,
    shape_of,
    strict_converter,
)

if TYPE_CHECKING:
    from cattrs import Converter

MOST_COUNT = 2**62  # a larger whole number counts as this, so that every state can be stored


class _Object(dict[str, Any]):
    at: JsonPath


class _Array(list[Any]):
    at: JsonPath


def structure(value: Any, kind: Any, at: JsonPath, problems: list[Problem]) -> Any:
    """`value` as a `kind`; or None, with all that is wrong added to `problems`."""
    try:
        return _converter().structure(_located(value, at), kind)
    except (ValueError, ExceptionGroup, BrokenCardError) as error:
        problems += _problems(error, at)
        return None


def _located(value: Any, at: JsonPath) -> Any:
    """An object or a list that knows its path, which cattrs does not tell a hook."""
    copy: _Object | _Array
    if isinstance(value, dict):
        copy = _Object(value)
    elif isinstance(value, list):
        copy = _Array(_located(item, at.child(index)) for index, item in enumerate(value))
    else:
        return value
    copy.at = at
    return copy


def _problems(error: Any, at: JsonPath) -> Iterator[Problem]:
    if isinstance(error, BrokenCardError):
        yield from error.problems
    elif isinstance(error, ExceptionGroup):
        for inner, note in error.group_exceptions()[0]:  # type: ignore[attr-defined]
            yield from _problems(inner, at.child(note.index))
    else:
        yield at.error("required, but missing" if isinstance(error, KeyError) else str(error))


@cache
def _converter() -> "Converter":
    converter = strict_converter()
    converter.register_structure_hook(
        bool, lambda v, _: bool(v) if v in (0, 1) else scalar(v, bool)
    )
    converter.register_structure_hook(
        int, lambda value, _: min(max(scalar(value, int), -MOST_COUNT), MOST_COUNT)
    )
    converter.register_structure_hook_func(of_origin(Literal), _choice)
    converter.register_structure_hook_factory(of_origin(dict), _map_hook)
    converter.register_structure_hook(Written, _written)
    return converter


def _choice(value: Any, kind: Any) -> Any:
    if value not in get_args(kind):
        raise ValueError(f"expected one of {', '.join(get_args(kind))}, found {value!r:.60}")
    return value


def _map_hook(kind: Any) -> Hook:
    from cattrs.cols import mapping_structure_factory

    entries = mapping_structure_factory(kind, _converter())

    def hook(value: Any, _: Any) -> dict[str, Any]:
        if not isinstance(value, dict) and value != []:
            raise mismatch(value, dict)
        keys = (key for key in value if not is_comment(key, value[key]))
        found = entries({key: _located(value[key], value.at.child(key)) for key in keys}, kind)
        # What was written as a bare string or number learns its path from the map.
        return {
            key: attrs.evolve(item, at=value.at.child(key))
            if isinstance(item, Written) and not item.at.file
            else item
            for key, item in found.items()
        }

    return hook


def _written(value: Any, kind: Any) -> Any:
    if kind.tag_key:
        tag = value.get(kind.tag_key) if isinstance(value, dict) else None
        tag = next(iter(kind.tags)) if tag is None else str(tag).lower()
        kind = kind.tags.get(tag, kind.tags[None])
    if not isinstance(value, _Object):
        return _bare(value, kind)
    keys = {field.name: _key_in(value, keys) for field, keys in fields_of(kind)}
    given = {
        name: _located(value[key], value.at.child(key))
        for name, key in keys.items()
        if value.get(key) is not None
    }
    try:
        return _class_hook(kind)(given | {"at": value.at, "json": value}, kind)
    except ExceptionGroup as error:
        faults = error.group_exceptions()[0]  # type: ignore[attr-defined]
        found = (_problems(inner, value.at.child(keys[note.name])) for inner, note in faults)
        raise BrokenCardError("", [problem for some in found for problem in some]) from None


def _key_in(value: dict[str, Any], keys: tuple[str, ...]) -> str:
    """Of a field's spellings, the first that has a value, if possible one that is not empty."""
    given = [key for key in keys if value.get(key) is not None] or keys
    return next((key for key in given if value.get(key) not in ("", [])), given[0])


def _bare(value: Any, kind: type[Written]) -> Written:
    bare = {shape_for(f.type): f for f, _ in fields_of(kind) if f.metadata.get("bare")}
    if (field := bare.get(shape_of(value))) is None:
        raise mismatch(value, dict, *bare)
    path: dict[str, Any] = {"at": value.at} if isinstance(value, _Array) else {}
    return kind(**path, **{field.name: _converter().structure(value, field.type)})


@cache
def _class_hook(kind: type) -> Hook:
    from cattrs.gen import make_dict_structure_fn, override

    hooks: dict[str, Hook] = dict.fromkeys(("at", "json"), lambda value, _: value)
    hooks |= {f.name: partial(_field, f.metadata) for f, _ in fields_of(kind) if f.metadata}
    overrides: dict[str, Any] = {name: override(struct_hook=hook) for name, hook in hooks.items()}
    return make_dict_structure_fn(kind, _converter(), **overrides)


def _field(rules: dict[str, Any], value: Any, kind: Any) -> Any:
    least, most = rules.get("least"), rules.get("most")
    if least is not None and shape_of(value) is float and value < least:
        raise ValueError(f"expected {least} or more, found {value}")
    if most is not None and shape_of(value) is float and value > most:
        raise ValueError(f"expected {most} or less, found {value}")
    if rules.get("single") and not isinstance(value, list):
        return (_converter().structure(value, get_args(kind)[0]),)
    is_word = "known" in rules and isinstance(value, str)
    return _converter().structure(value.lower() if is_word else value, kind)
