"""Checks the paths by which a card reads the being's senses."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from msgspec import Struct

from vagus.actors.dlc.format.model import Condition
from vagus.actors.dlc.format.written import JsonPath
from vagus.actors.wiring import routes_with
from vagus.bus.spelling import meant
from vagus.persistence.card_files import Problem
from vagus.persistence.strict import is_union

SENSES = tuple(route.rules for route in routes_with(()) if route.rules.name != "dlc")
_VARIABLE = re.compile(r"\{sense\.([^{}]+)\}")


def in_condition(condition: Condition) -> Iterator[Problem]:
    at, path = condition.at, condition.sense.lower()
    yield from _unknown(path, at.child("sense"))
    kind = _paths().get(path)
    for value in condition.values:
        if get_origin(kind) is Literal and str(value).casefold() not in get_args(kind):
            choices = ", ".join(get_args(kind))
            yield at.warning(f"{path} is never {value!r:.60}: it is one of {choices}")
        elif kind in (int, float) and isinstance(value, str):
            yield at.warning(f"{path} is a number, and is never {value!r:.60}")


def in_text(text: str, at: JsonPath) -> Iterator[Problem]:
    for path in _VARIABLE.findall(text):
        yield from _unknown(path.lower(), at)


def _unknown(path: str, at: JsonPath) -> Iterator[Problem]:
    if path in _paths():
        return
    sense = path.partition(".")[0]
    own = [known for known in _paths() if known.startswith(f"{sense}.")]
    if near := meant(path, own or list(_paths())):
        hint = f": did you mean {near!r}?"
    else:
        hint = f": try {', '.join(own)}" if own else ", unless the host adds that sense"
    yield at.warning(f"the snapshot has no value {path!r:.80}{hint}")


@cache
def _paths() -> dict[str, Any]:
    """The type of each single value in a snapshot."""
    readings = ((sense.name, get_type_hints(sense.reading)["return"]) for sense in SENSES)
    return dict(leaf for name, kind in readings for leaf in _leaves(name, kind) if "." in leaf[0])


def _leaves(path: str, kind: Any) -> Iterable[tuple[str, Any]]:
    kind = get_args(kind)[0] if is_union(kind) else kind
    if isinstance(kind, type) and issubclass(kind, Struct):
        fields = get_type_hints(kind).items()
        return [leaf for name, inner in fields for leaf in _leaves(f"{path}.{name}", inner)]
    return [] if get_origin(kind) in (tuple, list, dict) else [(path, kind)]
