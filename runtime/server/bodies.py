"""The JSON that the routes take and give. The docstrings go into the OpenAPI document."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from vagus.api.tools import Tool
from vagus.bus import limits
from vagus.habitat.urges import HabitatUrge


class Events(Struct, forbid_unknown_fields=True):
    """What happened, and which line to give back.

    With `prompt` it is the line for a turn's start, and with `nudge` that to follow a tool's
    result. `whole` gives the whole present state, for a host that keeps no lines in its history.
    `session` is by default the last that an event names.
    """

    events: Annotated[list[dict[str, Any]], Meta(max_length=limits.EVENTS)] = []
    prompt: bool = False
    nudge: bool = False
    session: str | None = None
    whole: bool = False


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
    """At most `limit` urges. If none is due, the call waits up to `wait` seconds for one.

    With `being`, only that being's are taken.
    """

    limit: Annotated[int, Meta(ge=1, le=limits.PAGE_ITEMS)] = 100
    wait: Annotated[float, Meta(ge=0, le=limits.WAIT_SECONDS)] = 0
    being: str | None = None


class Urges(Struct):
    """Each is handed to one caller only."""

    urges: list[HabitatUrge]


class UrgeWebhook(Struct):
    """A being would like to speak first. `data.prompt` is ready to give to a model."""

    type: Literal["urge"]
    timestamp: datetime
    data: HabitatUrge


class NewMemory(Struct, forbid_unknown_fields=True):
    """What to remember. It belongs to `speaker`, and `key` does what an Idempotency-Key does."""

    content: str
    role: str = "memory"
    speaker: str | None = None
    salience: float | None = None
    key: str | None = None


class Memory(Struct):
    """An entry, from the epoch second `ts`. One recorded in Python may have more fields."""

    id: str
    ts: float
    role: str
    content: str
    speaker: str | None = None
    salience: float | None = None
    feeling: dict[str, float] | None = None


class Memories(Struct):
    """The best first."""

    memories: list[Memory]


class Card(Struct):
    """`greetings` are a Character Card's opening messages, and `commands` describes each by id."""

    id: str
    name: str
    greetings: list[str]
    commands: dict[str, str]


class Said(Struct, forbid_unknown_fields=True):
    """A message, in which the lorebook's keys are looked for.

    `chat` has the earlier messages of both sides, oldest first, and `count` is how many there were
    if it lacks some.
    """

    text: str
    chat: list[str] = []
    count: int | None = None


class Lore(Struct):
    """The contents of the entries, in the card's order."""

    lore: list[str]


class ClockChange(Struct, forbid_unknown_fields=True):
    """What is left out stays as it is.

    `now` is epoch seconds or a date. `advance` is seconds, or a text such as `8h`. `rate` is the
    seconds that pass for each real one: it starts the clock unless `paused` is true, and 0 pauses.
    """

    now: float | str | None = None
    advance: Annotated[float, Meta(ge=0)] | str = 0
    rate: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    paused: bool | None = None


class Clock(Struct):
    """`now` is in epoch seconds, and `at` is the same time in the habitat's zone."""

    now: float
    at: datetime
    rate: float
    paused: bool


class Health(Struct):
    ok: bool
