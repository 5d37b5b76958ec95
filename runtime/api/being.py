"""A being, as its host sees it."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

from vagus.api import tools
from vagus.api.card import Card, card_id_of, instances_of
from vagus.api.subscription import Subscription
from vagus.api.tools import Tool
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.events import Event
from vagus.bus.subscriptions import DEFAULT_BUFFER, Inbox
from vagus.config.clock import Clock, reader_of
from vagus.config.setup import Config, StrPath, resolve
from vagus.core.snapshot import Snapshot, take_snapshot
from vagus.live.driver import Life
from vagus.live.hosting import host
from vagus.live.opening import Plan, default_store
from vagus.live.portal import Portal
from vagus.persistence.store import Store

if TYPE_CHECKING:
    from vagus.history.why import Explanation


class Being:
    """One agent's inner state, from `open_being`. Any number of tasks may use it at once.

    Calls take turns, in the order in which they came. One that is cancelled has had either its
    whole effect or none. After the being has closed, each raises `ClosedError`.
    """

    def __init__(self, life: Life, portal: Portal) -> None:
        self._life = life
        self._portal = portal

    async def emit(self, event: Event) -> None:
        """Tells the being what happened. Once it returns, every read reflects the event."""
        await self._portal.call(self._life.send, self._life.intake.letters(event))

    async def prompt_line(self) -> str:
        """Call once a turn, and put the line after the user's message. It is usually empty."""
        return await self._portal.call(self._life.prompt_line)

    async def snapshot(self) -> Snapshot:
        """Every reading, at one instant. Looking changes nothing."""
        return await self._portal.call(self._life.read, take_snapshot)

    @property
    def instructions(self) -> str:
        """Text for the system prompt. It changes only when the default card is edited."""
        return tools.instructions(self._life)

    @property
    def tools(self) -> list[Tool]:
        return tools.tools(self._life)

    async def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Any:
        """Calls a tool, with plain JSON values in and out. Wrong arguments raise `InputError`."""
        given = dict(arguments) if isinstance(arguments, Mapping) else arguments
        return await self._portal.call(tools.call, self._life, tool, given)

    @property
    def cards(self) -> list[str]:
        """The ids of the cards in play."""
        return sorted(instances_of(self._life))

    def card(self, card_id: str | None = None) -> Card:
        return Card(self._life, self._portal, card_id_of(self._life, card_id))

    async def why(self, name: str, at: datetime | None = None) -> "Explanation":
        """Explains a value or a label, now or at an earlier time, from the journal."""
        from vagus.history.why import ask_why

        return await self._portal.call(ask_why, self._life, name, at)

    @asynccontextmanager
    async def subscribe(
        self, *topics: str, buffer: int = DEFAULT_BUFFER
    ) -> AsyncIterator[Subscription]:
        """Messages from now on, for topics or patterns such as `sense/*`; with none, for all.

        The being never waits for a subscriber. One that is more than `buffer` messages behind
        loses the oldest, and gets a `Lagged` that says how many.
        """
        if type(buffer) is not int or not 0 < buffer <= limits.BUFFERED_MESSAGES:
            raise InputError(f"buffer must be from 1 to {limits.BUFFERED_MESSAGES:,}")
        engine = self._life.engine
        inbox = Inbox(engine.bus.match(topics or ["*"]), buffer)
        try:
            await self._portal.call(self._life.join, inbox)
            yield Subscription(inbox, self._portal)
        finally:
            self._portal.soon(engine.leave, inbox)


@asynccontextmanager
async def open_being(
    workspace: StrPath | None = None,
    *,
    config: Config | StrPath | None = None,
    clock: Clock | None = None,
    store: Store | None = None,
) -> AsyncIterator[Being]:
    """Opens the being of a workspace, under trio or asyncio, and catches up with its time off.

    `config` is a `Config` or the path of a TOML file, by default `<workspace>/vagus.toml`. `clock`
    returns epoch seconds or a datetime. `store` replaces the files under `state_dir`.

    However the block is left, even by cancellation, the state is saved and the lock released. An
    exception from the block reaches the caller as itself. Raises `LockedError` if another being
    holds the same state.
    """
    folder, setup = resolve(workspace, config)
    plan = Plan(
        setup, folder, reader_of(clock), default_store(setup, folder) if store is None else store
    )
    async with host(plan) as (life, portal):
        yield Being(life, portal)
