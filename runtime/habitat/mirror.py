"""A sleeping being's readings, worked out in a subscriber's process for as long as it listens."""

from collections.abc import Iterable
from itertools import count

from msgspec.structs import asdict, replace

from vagus.api.subscription import current_readings
from vagus.bus import limits
from vagus.bus.publications import Publication, ReadingChange
from vagus.bus.subscriptions import Inbox
from vagus.core.engine import Engine
from vagus.core.graph import EVENT_TOPICS


class HabitatReading(ReadingChange, frozen=True, kw_only=True):
    """A new reading, with the being that has it."""

    being_id: str


class Mirror:
    """Feeds one subscription to one being. What its copy of the engine does is never stored."""

    def __init__(self, inbox: Inbox, being_id: str, current: bool) -> None:
        """With `current`, it begins with every reading."""
        self._being_id, self._current = being_id, current
        self.revision: int | None = None  # of the row that the copy was made from
        self._inbox, self._seqs = inbox, count(1)
        self._readings = Inbox(inbox.topics.difference(EVENT_TOPICS), limits.BUFFERED_MESSAGES)
        self._engine: Engine | None = None

    @property
    def wants_readings(self) -> bool:
        return bool(self._readings.topics)

    def put(self, messages: Iterable[Publication]) -> None:
        """Readings and stored changes share one run of `seq`."""
        self._inbox.put([replace(message, seq=next(self._seqs)) for message in messages])

    def take_up(self, engine: Engine, revision: int) -> None:
        """Goes on from a later state, and tells which readings differ."""
        before, self._engine, self.revision = self._engine, engine, revision
        engine.join(self._readings)
        if before:
            engine.run_inline(engine.publish_changes_since(before))
        elif self._current:
            self._readings.put(current_readings(engine, self._readings.topics))
        self._pass_on()

    def advance(self, now: float) -> None:
        if (engine := self._engine) and now >= engine.next_due:
            engine.run_inline(engine.advance(now))
            self._pass_on()

    def _pass_on(self) -> None:
        if messages := self._readings.drain():
            self.put(HabitatReading(**asdict(one), being_id=self._being_id) for one in messages)
