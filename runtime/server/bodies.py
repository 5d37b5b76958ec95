"""The JSON that the routes take and give. The docstrings go into the OpenAPI document."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from vagus.api.tools import Tool
from vagus.bus import limits
from vagus.habitat.urges import HabitatUrge


class Events(Struct, forbid_unknown_fields=True):
    """What happened, and which line to give back.

    With `prompt` it is the line for a turn's start, and with `nudge` that to follow a tool's
    result. `session` is by default the last that an event names.
    """

    events: Annotated[list[dict[str, Any]], Meta(max_length=limits.EVENTS)] = []
    prompt: bool = False
    nudge: bool = False
    session: str | None = None


class LineAnswer(Struct):
    """The text for the model. It is usually empty."""

    line: str


class Ids(Struct):
    """One page. Unless `next` is null, pass it as `after` for the next page."""

    ids: list[str]
    next: str | None


class Tools(Struct):
    """Text for the system prompt, and the tools to offer the model."""

    instructions: str
    tools: list[Tool]


class Take(Struct, forbid_unknown_fields=True):
    """At most `limit` urges. If none is due, the call waits up to `wait` seconds for one."""

    limit: Annotated[int, Meta(ge=1, le=limits.PAGE_ITEMS)] = 100
    wait: Annotated[float, Meta(ge=0, le=limits.WAIT_SECONDS)] = 0


class Urges(Struct):
    """Each is handed to one caller only."""

    urges: list[HabitatUrge]


class Health(Struct):
    ok: bool
