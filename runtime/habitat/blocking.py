"""A habitat for programs that have no event loop: the same calls, without `await`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vagus.api.blocking import BlockingBeing, BlockingSubscription, entered
from vagus.config.setup import StrPath
from vagus.habitat.api import Habitat, HabitatBeing
from vagus.habitat.urges import HabitatUrge
from vagus.live.bridge import finish


class BlockingHabitatBeing(BlockingBeing):
    """Like `vagus.blocking.Being`, with its `id`."""

    def __init__(self, being: HabitatBeing) -> None:
        super().__init__(being)
        self.id = being.id


class BlockingHabitat:
    """Like `vagus.Habitat`. Any thread may use it."""

    def __init__(self, habitat: Habitat) -> None:
        self._habitat = habitat

    def being(self, id: str) -> BlockingHabitatBeing:
        """See `vagus.Habitat.being`."""
        return BlockingHabitatBeing(self._habitat.being(id))

    def take_urges(self, limit: int = 100, *, wait: float = 0) -> list[HabitatUrge]:
        """See `vagus.Habitat.take_urges`."""
        return finish(self._habitat.take_urges(limit, wait=wait))

    def urges(self) -> Iterator[HabitatUrge]:
        """See `vagus.Habitat.urges`."""
        stream = self._habitat.urges()
        while urge := finish(anext(stream, None)):
            yield urge

    @contextmanager
    def subscribe(
        self, *topics: str, after: str | None = None, being: str | None = None
    ) -> Iterator[BlockingSubscription]:
        """See `vagus.Habitat.subscribe`."""
        with entered(self._habitat.subscribe(*topics, after=after, being=being)) as messages:
            yield BlockingSubscription(messages)

    def configure(self, id: str, /, **settings: Any) -> None:
        """See `vagus.Habitat.configure`."""
        finish(self._habitat.configure(id, **settings))

    def settings(self, id: str) -> dict[str, Any] | None:
        """See `vagus.Habitat.settings`."""
        return finish(self._habitat.settings(id))

    def ids(self, prefix: str = "", after: str | None = None, limit: int = 1_000) -> list[str]:
        """See `vagus.Habitat.ids`."""
        return finish(self._habitat.ids(prefix, after, limit))

    def export(self, id: str) -> bytes:
        """See `vagus.Habitat.export`."""
        return finish(self._habitat.export(id))

    def import_(self, id: str, source: bytes | StrPath) -> None:
        """See `vagus.Habitat.import_`."""
        finish(self._habitat.import_(id, source))

    def erase(self, id: str) -> None:
        """See `vagus.Habitat.erase`."""
        finish(self._habitat.erase(id))
