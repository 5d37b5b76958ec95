"""A clock and a workspace that stand in for the real ones."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from vagus.api.being import Being
from vagus.api.lifetime import Opening
from vagus.api.runner import LiveRunner, open_live
from vagus.bus.errors import InputError
from vagus.config.clock import checked
from vagus.config.dates import parse_time
from vagus.config.setup import Config, StrPath, resolve, setup_of
from vagus.live.driver import Driver
from vagus.live.opening import Plan
from vagus.live.workspace.virtual import VirtualWorkspace
from vagus.persistence.store import MemoryStore, Store


class World:
    """A clock, a workspace and a store, which outlast the beings that are opened in them.

        world = World("2026-03-02 09:00")
        async with world.open_being() as being:
            await world.touch("src/app.py")
            await world.advance(hours=2)

    The zone is UTC unless `config` has one. `workspace` is only where `vagus.toml` and cards are
    found; nothing in it is scanned or written. The store is in memory unless one is given.
    """

    def __init__(
        self,
        start: datetime | str = datetime(2026, 1, 5, 9),
        *,
        config: Config | StrPath | None = None,
        workspace: StrPath | None = None,
        store: Store | None = None,
    ) -> None:
        self._folder: Path | None = None
        if workspace is None:
            setup = setup_of(config)
        else:
            self._folder, setup = resolve(workspace, config)
        self._setup = setup if setup.settings.general.timezone else setup.but(timezone="UTC")
        self.store = MemoryStore() if store is None else store
        self._files = VirtualWorkspace()
        self._time = self._instant(start)
        self._runner: LiveRunner | None = None
        self._prepare: Callable[[Driver], object] | None = None

    @property
    def now(self) -> datetime:
        """What the world's clock shows."""
        return datetime.fromtimestamp(self._time, self._setup.zone)

    def open_being(self) -> Opening[Being]:
        """Like `vagus.open_being`. Opening it again is a restart, and the time between is a gap."""
        return open_live(self._plan, self._opened)

    def _plan(self) -> Plan:
        store, files = self.store, self._files
        return Plan(self._setup, self._folder, self._clock, store, files, prepare=self._prepare)

    def _opened(self, runner: LiveRunner) -> Being:
        self._runner = runner
        return Being(runner)

    @property
    def _open(self) -> LiveRunner | None:
        return self._runner if self._runner and not self._runner.driver.closed else None

    async def advance(
        self, *, days: float = 0, hours: float = 0, minutes: float = 0, seconds: float = 0
    ) -> None:
        """Lets time pass. An open being lives through every mark of it."""
        span = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
        await self.advance_to(datetime.fromtimestamp(self._time, UTC) + span)

    async def advance_to(self, when: datetime | str) -> None:
        """Like `advance`, up to a time. Raises `InputError` for one in the past."""
        until = self._instant(when)
        if until < self._time:
            raise InputError("time advances forwards only; use set_clock to go back")
        if runner := self._open:
            await runner.bridge.call(self._live_until, runner.driver, until)
        self._time = until

    async def _live_until(self, driver: Driver, until: float) -> None:
        try:
            await driver.live_until(until)
        finally:  # even if it is cancelled half way, the clock must not be left behind the being
            self._time = min(until, max(self._time, driver.engine.now))

    def set_clock(self, when: datetime | str) -> None:
        """Steps the clock, either way, as a sleeping laptop or a wrong setting does."""
        self._time = self._instant(when)

    async def touch(self, *paths: str, at: datetime | str | None = None) -> None:
        """Sets the mtimes of these files, by default to now."""
        self._files.touch(paths, self._time if at is None else self._instant(at))
        if runner := self._open:
            await runner.bridge.call(runner.driver.look_again)

    def _clock(self) -> float:
        return self._time

    def _instant(self, when: datetime | str) -> float:
        parsed = when if isinstance(when, datetime) else parse_time(when, "World")
        return checked(
            parsed if parsed.tzinfo else parsed.replace(tzinfo=self._setup.zone), "World"
        )
