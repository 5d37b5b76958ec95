"""A cattrs converter for what people write, which are settings and cards.

Left alone, cattrs coerces: "false" is true, 2.5 is 2, and "abc" is a list of letters. This one
refuses those, and takes the member of a union that suits the kind of value given.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin

import attrs

from vagus.persistence.sizes import shown

if TYPE_CHECKING:
    from cattrs import Converter

Hook = Callable[[Any, Any], Any]
_NAMES: dict[Any, str] = {
    bool: "true or false",
    str: "text",
    int: "a whole number",
    float: "a number",
    list: "a list",
    NoneType: "null",
    dict: "an object",
}


def strict_converter() -> "Converter":
    import cattrs  # A start with no settings and no card does without it.
    from cattrs.cols import list_structure_factory

    def union(value: Any, kind: Any) -> Any:
        members = get_args(kind)
        fitting = [member for member in members if shape_for(member) is shape_of(value)]
        if not fitting and not attrs.has(members[0]):  # A class says best what it takes.
            raise mismatch(value, *map(shape_for, members))
        for member in fitting[:-1]:
            with suppress(ValueError):
                return converter.structure(value, member)
        return converter.structure(value, (fitting or members[:1])[-1])

    def sequence(kind: Any) -> Hook:
        member, *others = get_args(kind) or (Any,)
        items = list_structure_factory(list[member], converter)  # type: ignore[valid-type]

        def hook(value: Any, _: Any) -> Any:
            if shape_of(value) is not list:
                raise mismatch(value, list)
            if others not in ([], [...]) and len(value) != (length := len(get_args(kind))):
                raise ValueError(f"expected a list of {length} values, found {len(value)}")
            return (get_origin(kind) or kind)(items(value, kind))

        return hook

    converter = cattrs.Converter(structure_fallback_factory=lambda _: scalar)
    for kind in (bool, int, float, str):
        converter.register_structure_hook(kind, scalar)
    converter.register_structure_hook_func(is_union, union)
    converter.register_structure_hook_factory(_is_uniform_sequence, sequence)
    return converter


def scalar(value: Any, kind: Any) -> Any:
    """2 and 2.0 are one number. Any other value must be of its type already."""
    if kind in (int, float) and shape_of(value) is float:
        with suppress(ValueError, OverflowError):
            if kind is float or value == int(value):
                return kind(value)
    elif type(value) is kind:
        return value
    raise mismatch(value, kind if kind in _NAMES else dict)


def of_origin(origin: object) -> Callable[[Any], bool]:
    """Tells the types that are `origin[...]`."""
    return lambda kind: get_origin(kind) is origin


def is_union(kind: Any) -> bool:
    return get_origin(kind) in (Union, UnionType)


def shape_of(value: Any) -> type:
    """Which of JSON's six kinds of value it is."""
    if isinstance(value, list | tuple):
        return list
    kind: Any = type(value)
    return shape_for(kind)


@cache
def shape_for(kind: Any) -> type:
    """The kind of JSON value that is written for a `kind`."""
    origin = get_origin(kind) or kind
    if origin in (Annotated, Literal):
        first = get_args(kind)[0]
        return shape_for(first) if origin is Annotated else shape_of(first)
    return {tuple: list, int: float}.get(origin, origin if origin in _NAMES else dict)


def mismatch(value: object, *wanted: type) -> ValueError:
    expected = " or ".join(dict.fromkeys(_NAMES[kind] for kind in wanted))
    found = shown(value) if shape_of(value) in (str, float) else _NAMES[shape_of(value)]
    return ValueError(f"expected {expected}, found {found}")


def _is_uniform_sequence(kind: Any) -> bool:
    is_sequence = (get_origin(kind) or kind) in (list, tuple, set, frozenset)
    return is_sequence and len({*get_args(kind)} - {...}) <= 1
