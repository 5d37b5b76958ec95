"""What the API needs of a way of running a being, and that way for one that is open."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Protocol, TypeVar

from vagus.actors.dlc.actor import Cards
from vagus.actors.dlc.play.game import Game
from vagus.api.subscription import Subscription
from vagus.bus.errors import InputError
from vagus.bus.subscriptions import Inbox
from vagus.core.engine import Call, Engine
from vagus.core.graph import Graph
from vagus.core.intake import Intake
from vagus.live.bridge import DIRECT, AsyncioPortal, BlockingPortal, Crossing, Portal
from vagus.live.driver import Driver
from vagus.persistence.store import Store

T = TypeVar("T")


class Runner(Protocol):
    """Calls take turns, and each finds the engine up to date with the clock."""

    @property
    def graph(self) -> Graph:
        """In a habitat it is sure to have the being's own settings only within a call.

        Outside one, `load_settings` or `with_settings` brings them in.
        """

    @property
    def intake(self) -> Intake: ...

    @property
    def blocks(self) -> bool:
        """Whether its caller has no event loop, so that nothing may suspend."""

    @property
    def games(self) -> Mapping[str, Game]:
        """The cards in play, by id."""

    async def load_settings(self) -> None:
        """Brings the being's own settings into `graph` and `games`, unless a call has."""

    def with_settings(self) -> "Runner":
        """Itself, after the same for those who cannot await. It waits briefly, and never raises."""

    def run(self, call: Callable[[Engine], Call[T]]) -> Awaitable[T]:
        """Carries out a call of the engine. A call that was undone may be made a second time."""

    def post(self, call: Callable[[Engine], Call[T]]) -> Future[T]:
        """Like `run`, without waiting. It comes before any later call, from whichever thread."""

    def read(self, look: Callable[[Engine], T]) -> Awaitable[T]:
        """What `look` makes of the engine, which it must not change."""

    def read_store(self, work: Callable[[Store], T]) -> Awaitable[T]:
        """Runs `work` off the event loop, on files that reflect every commit so far."""

    def forget(self, speaker: str) -> Awaitable[None]:
        """Takes a speaker out of the engine and the store, with no other call in between."""

    def subscribe(
        self, topics: Sequence[str], buffer: int
    ) -> AbstractAsyncContextManager[Subscription]: ...

    def reached(self, *, blocking: bool) -> "Runner":
        """The same being, for asyncio or for `bridge.finish`."""


class LiveRunner:
    def __init__(self, driver: Driver, portal: Portal = DIRECT) -> None:
        self.driver, self.intake, self._portal = driver, driver.intake, portal
        self.blocks = isinstance(portal, BlockingPortal)

    @property
    def graph(self) -> Graph:
        return self.driver.engine.graph

    @property
    def games(self) -> Mapping[str, Game]:
        cards: Cards = self.driver.engine.actor("dlc").state or Cards()
        return {card_id: instance.game for card_id, instance in cards.instances.items()}

    async def load_settings(self) -> None:
        pass

    def with_settings(self) -> "LiveRunner":
        return self

    def run(self, call: Callable[[Engine], Call[T]]) -> Awaitable[T]:
        return self._portal.call(self.driver.run, call)

    def post(self, call: Callable[[Engine], Call[T]]) -> Future[Any]:
        return self._crossing.post(self.driver.run, call)

    def read(self, look: Callable[[Engine], T]) -> Awaitable[T]:
        return self._portal.call(self.driver.read, look)

    def read_store(self, work: Callable[[Store], T]) -> Awaitable[T]:
        return self._portal.call(self.driver.read_store, work)

    def forget(self, speaker: str) -> Awaitable[None]:
        return self._portal.call(self.driver.forget, speaker, list(self.games))

    @asynccontextmanager
    async def subscribe(self, topics: Sequence[str], buffer: int) -> AsyncIterator[Subscription]:
        engine = self.driver.engine
        inbox = Inbox(engine.bus.match(topics), buffer)
        try:
            await self.read(lambda _: engine.join(inbox))
            yield Subscription(inbox, self._portal.wait)
        finally:
            self._portal.soon(engine.leave, inbox)

    def reached(self, *, blocking: bool) -> "LiveRunner":
        portal = BlockingPortal if blocking else AsyncioPortal
        return LiveRunner(self.driver, portal(self._crossing.guest))

    @property
    def _crossing(self) -> Crossing:
        if not isinstance(self._portal, Crossing):
            raise InputError(
                "this framework does not run on trio;"
                " open the being under asyncio, or with vagus.blocking"
            )
        return self._portal
