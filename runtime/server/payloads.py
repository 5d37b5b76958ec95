"""The types of the streams' `data`, for the OpenAPI document."""

from typing import Literal, get_args, get_type_hints

from msgspec import defstruct

from vagus.core.snapshot import Snapshot
from vagus.habitat import changes
from vagus.habitat.mirror import HabitatReading


def _typed(name: str, base: type, topic: str, *more: tuple[object, ...]) -> type:
    """`base` with its one topic, by which a client tells it from the others."""
    own = [("topic", Literal[topic]), *more]
    about = {"__doc__": f"The data of the event `{topic}`."}
    return defstruct(name, own, bases=(base,), namespace=about, frozen=True, kw_only=True)  # type: ignore[arg-type]


def _readings() -> tuple[type, ...]:
    hints = get_type_hints(Snapshot)
    kinds = {name: get_args(hint)[0] for name, hint in hints.items() if name != "at"}
    topics = {name: "hormone/change" if name == "hormone" else f"sense/{name}" for name in kinds}
    return tuple(
        _typed(f"{kind.__name__}Change", HabitatReading, topics[name], ("reading", kind))
        for name, kind in kinds.items()
    )


CHANGES = tuple(_typed(kind.__name__, kind, topic) for topic, kind in changes.kinds().items())
READINGS = (*_readings(), *CHANGES)
