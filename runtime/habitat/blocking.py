"""A habitat for programs that have no event loop: the same calls, without `await`."""

from collections.abc import Iterator

from vagus.api.blocking import BlockingBeing, BlockingSubscription
from vagus.api.faces import BlockingClosable, blocks, enters, gives
from vagus.habitat.api import Changes, Habitat, HabitatBeing
from vagus.habitat.runner import SETTINGS_WAIT
from vagus.habitat.urges import HabitatUrge
from vagus.live.waiters import finish


class BlockingHabitatBeing(BlockingBeing):
    """Like `vagus.blocking.Being`, with its `id`."""

    def __init__(self, being: HabitatBeing) -> None:
        super().__init__(being)
        self.id, being._runner.patience = being.id, SETTINGS_WAIT

    def __repr__(self) -> str:
        return repr(self._awaited)


class BlockingChanges(BlockingSubscription):
    """A subscription to a habitat."""

    _awaited: Changes

    @property
    def cursor(self) -> str | None:
        """Where to resume from, even if nothing has come yet. None while messages are waiting."""
        return self._awaited.cursor


class BlockingHabitat(BlockingClosable[Habitat]):
    """Like `vagus.Habitat`. Any thread may use it."""

    being = gives(Habitat.being, BlockingHabitatBeing)
    take_urges = blocks(Habitat.take_urges)
    subscribe = enters(Habitat.subscribe, BlockingChanges)
    configure = blocks(Habitat.configure)
    set_card = blocks(Habitat.set_card)
    settings = blocks(Habitat.settings)
    ids = blocks(Habitat.ids)
    export = blocks(Habitat.export)
    import_ = blocks(Habitat.import_)
    erase = blocks(Habitat.erase)
    check = blocks(Habitat.check)

    def urges(self) -> Iterator[HabitatUrge]:
        """Each urge as it comes due. It outlasts an outage of the database."""
        stream = self._awaited.urges()
        while urge := finish(anext(stream, None)):
            yield urge
