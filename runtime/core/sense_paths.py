"""Reads single values of the snapshot by path, for cards. Only the senses named are worked out."""

from functools import partial
from typing import Any

import msgspec

from vagus.actors.rules import SenseReader
from vagus.core.wave import Views


def sense_reader(views: Views) -> SenseReader:
    """A sense that is off, or that fails, has no values."""
    readings: dict[str, object] = {}

    def reading_of(name: str) -> object:
        actor: Any = views.actors.get(name)
        if actor is None or actor.off or not actor.rules.topic:
            return None
        return actor.foresee(partial(_reading, actor), views.at(views.now), None)

    def read(path: str) -> str | bool | float | None:
        name, *keys = path.lower().split(".")
        if name not in readings:
            readings[name] = reading_of(name)
        value = readings[name]
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str | int | float) else None

    return read


def _reading(actor: Any, state: object, now: float, views: Views) -> object:
    rules, view = actor.rules, actor.steps.view(state, now, views)
    return msgspec.to_builtins(rules.stamp(rules.reading(view), view, rules.locale.local(now)))
