"""What subscribers receive. The bus fills in `at` and `seq` as it sends each one out."""

from datetime import UTC, datetime
from typing import Any

from vagus.bus.results import Result

UNSTAMPED = datetime.fromtimestamp(0, UTC)


class Publication(Result, frozen=True, kw_only=True, gc=False):
    """The base of all that subscribers receive: a topic, a time and a sequence number."""

    topic: str
    at: datetime = UNSTAMPED
    seq: int = 0


class ReadingChange(Publication, frozen=True, kw_only=True):
    """`sense/<name>` or `hormone/change`: the actor's new reading."""

    reading: Any


class HormoneEdge(Publication, frozen=True, kw_only=True):
    """A hormone left its range, or came back into it."""

    topic: str = "hormone/edge"
    name: str
    value: float
    out_of_range: bool


class OpenItem(Result, frozen=True, omit_defaults=True, gc=False):
    """An unresolved matter, with its age and how much it weighs on the being."""

    id: str
    title: str
    note: str
    created_at: datetime
    age_days: float
    weight: float
    due: datetime | None = None


class Urge(Publication, frozen=True, kw_only=True):
    """The being would like to speak first. Give `prompt` to a model to have the message written.

    It is meant for `speaker`, who last addressed the agent, and may hold their news.
    """

    topic: str = "urge"
    reason: str
    hours_since_dialogue: float | None
    unresolved: OpenItem | None
    prompt: str = ""  # empty only in an urge that an earlier release stored
    speaker: str | None = None


class ChannelDiff(Result, frozen=True, gc=False):
    """A card channel's value before and after a change, and the difference."""

    before: float
    after: float
    delta: float


class CardChange(Publication, frozen=True, kw_only=True):
    """One entity of a card changed. The channels are exact; `diff` has one decimal."""

    topic: str = "dlc/change"
    card_id: str
    entity_id: str | None
    command: str
    narrative_ids: tuple[str, ...]
    channels_before: dict[str, float]
    channels_after: dict[str, float]
    flags_before: dict[str, int]
    flags_after: dict[str, int]
    diff: dict[str, ChannelDiff]
    timestamp: int


class BondChange(Publication, frozen=True, kw_only=True):
    """The bond with a speaker has reached a new stage."""

    topic: str = "bond/change"
    speaker: str | None
    stage: str
    previous: str
    familiarity: float
    affection: float


class Fault(Publication, frozen=True, kw_only=True):
    """Something failed. `source` is an actor's name, `watcher` or `store`."""

    topic: str = "runtime/fault"
    source: str
    error: str
    switched_off: bool = False


class Lagged(Publication, frozen=True, kw_only=True):
    """Stands in for the messages that a slow subscriber lost."""

    topic: str = "runtime/lagged"
    missed: int
