"""What the gate keeps for an urge's prompt: how the last talk ended, and what it has raised."""

from collections.abc import Iterator, Sequence
from typing import Protocol
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.locale import DAY
from vagus.actors.rules import Instant, Tally, shifted
from vagus.actors.senses.holds import PAUSE, Trip
from vagus.actors.senses.unresolved_weight import Unresolved
from vagus.actors.urge_prompt import Ending, Topic
from vagus.bus.messages import HumanMessage

LEAST_FELT = 0.1  # the intensity below which an emotion is no longer worth a message
KEPT = 16  # checksums
DELICATE = (Ending.DISTRESS, Ending.QUARREL)
# What an emotion is a reason to do. Nobody is written to with a grudge, or with the being's grief.
OCCASIONS = {
    "pity": "their_trouble",
    "happy_for": "their_news",
    "gratitude": "thanks",
    "remorse": "apology",
    "hope": "prospect",
    "fear": "prospect",
    **dict.fromkeys(("joy", "satisfaction", "relief"), "own_news"),
}


class Felt(Protocol):
    """What is used of an emotion. That package imports the senses, so they cannot import it."""

    name: str
    intensity: float
    cause: str
    since: float

    def may_be_told(self, listener: str | None) -> bool: ...


class Talk(Struct, frozen=True, gc=False):
    """The latest conversation, with the speaker who last addressed the agent."""

    speaker: str | None = None  # the one user is ""
    at: Instant = 0.0
    ending: Ending = Ending.UNKNOWN

    def after(self, heard: HumanMessage, now: float) -> "Talk":
        speaker = heard.speaker or ""
        goes_on = speaker == self.speaker and now - self.at < PAUSE
        return Talk(speaker, now, _ending(self.ending if goes_on else Ending.CALM, heard))

    def shifted(self, seconds: float) -> "Talk":
        return replace(self, at=self.at and shifted(self.at, seconds))


def _ending(before: Ending, heard: HumanMessage) -> Ending:
    """A goodbye changes nothing, and thanks do not end distress."""
    if heard.feeling == "distress" or before is Ending.DISTRESS:
        return Ending.DISTRESS
    if heard.tone == "blame":
        return Ending.QUARREL
    if before is Ending.QUARREL and heard.tone:
        return Ending.MADE_UP
    if heard.feeling == "joy":
        return Ending.JOY
    return Ending.WARM if heard.tone == "praise" and before is Ending.CALM else before


class Raised(Struct, frozen=True, omit_defaults=True, gc=False):
    """What has been asked about, so that nothing is asked twice."""

    urges: Tally = 0
    items: tuple[str, ...] = ()  # by id, while they are open
    others: tuple[int, ...] = ()  # by checksum, the latest last
    latest: str | int | None = None  # that of the last urge, in case that reached nobody

    def with_item(self, item_id: str, unresolved: Unresolved) -> "Raised":
        if item_id in self.items:
            return self
        kept = {*self.items, item_id}
        return replace(self, items=tuple(m.id for m in unresolved.state.open if m.id in kept))

    def undelivered(self) -> "Raised":
        items = tuple(key for key in self.items if key != self.latest)
        return Raised(self.urges, items, tuple(key for key in self.others if key != self.latest))


def topic_for(
    talk: Talk,
    raised: Raised,
    card_text: str,
    unresolved: Unresolved,
    trip: Trip | None,
    emotions: Sequence[Felt],
) -> tuple[Topic, Raised]:
    """The one thing that the next urge is about, and what has been raised after it."""
    raised = replace(raised, urges=raised.urges + 1, latest=None)
    if card_text:
        return Topic("card", card_text), raised
    known = [f for f in emotions if f.intensity >= LEAST_FELT and f.may_be_told(talk.speaker)]
    item = unresolved.due_for(talk.speaker, raised.items)
    if item is None or trip or talk.ending is Ending.DISTRESS:
        for topic, at in _news(talk, trip, known):
            key = crc32(f"{topic.kind} {topic.text} {at:.0f}".encode()) & 0xFFFF
            if key not in raised.others:
                return topic, replace(raised, others=(*raised.others, key)[-KEPT:], latest=key)
        item = item or unresolved.heaviest_for(talk.speaker, raised.items)
    if item:
        topic = Topic("due", item.title, due=item) if item.due else Topic("item", item.title)
        return topic, replace(raised.with_item(item.id, unresolved), latest=item.id)
    is_delicate = talk.ending in DELICATE or any(f.name in ("anger", "pity") for f in known)
    return Topic("careful" if is_delicate else "general"), raised


def _news(talk: Talk, trip: Trip | None, known: list[Felt]) -> Iterator[tuple[Topic, float]]:
    """What has happened, the most pressing first, each with its time."""
    reasons = [felt for felt in known if felt.cause and felt.name in OCCASIONS]
    if any(felt.name == "anger" for felt in known) or talk.ending in (
        Ending.DISTRESS,
        Ending.QUARREL,
    ):
        reasons = [felt for felt in reasons if felt.name in ("pity", "remorse")]
    if trip:
        yield Topic("trip", days=round((trip.until - trip.told_at) / DAY)), trip.told_at
    for felt in reasons:
        yield Topic(OCCASIONS[felt.name], felt.cause), felt.since
    # A message's own joy or distress has no cause, as its text is not kept.
    for ending, name in (Ending.DISTRESS, "pity"), (Ending.JOY, "happy_for"):
        if talk.ending == ending and all(felt.name != name for felt in reasons):
            yield Topic(ending.name.lower()), talk.at
