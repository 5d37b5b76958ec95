"""A clock and workspaces that stand in for the real ones, for tests and games."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import attrs

from vagus.api.being import Being
from vagus.api.lifetime import Opening
from vagus.api.runner import LiveRunner, open_live
from vagus.bus.errors import InputError, LockedError
from vagus.config.clock import checked
from vagus.config.dates import parse_time
from vagus.config.setup import Config, Setup, StrPath, resolve, setup_of
from vagus.live.driver import Driver
from vagus.live.opening import Plan
from vagus.live.workspace.virtual import VirtualWorkspace
from vagus.persistence.store import MemoryStore, Store


@attrs.define
class Resident:
    """What is one being's own in a world."""

    store: Store
    setup: Setup | None = None  # in place of the world's
    files: VirtualWorkspace = attrs.Factory(VirtualWorkspace)
    runner: LiveRunner | None = None
    reached: float = 0.0  # its time while it waits for the others to advance

    @property
    def open(self) -> LiveRunner | None:
        """Its runner, while it is open."""
        return self.runner if self.runner and not self.runner.driver.closed else None


class World:
    """A clock, and a workspace and a store for each being, which outlast its being open.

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
        self._residents: dict[str | None, Resident] = {None: Resident(self.store)}
        self._time = self._instant(start)
        self._prepare: Callable[[Driver], object] | None = None

    @property
    def now(self) -> datetime:
        """What the world's clock shows."""
        return datetime.fromtimestamp(self._time, self._setup.zone)

    def open_being(
        self,
        name: str | None = None,
        *,
        config: Config | StrPath | None = None,
        store: Store | None = None,
    ) -> Opening[Being]:
        """Like `vagus.open_being`. Opening it again is a restart, and the time between is a gap.

        Each `name` is a being of its own. It has the world's settings and a store in memory,
        unless `config` or `store` is given now or was before.
        """
        if name is not None and not (isinstance(name, str) and name):
            raise InputError("open_being: name must be text that is not empty")
        resident = self._residents.setdefault(name, Resident(MemoryStore()))
        if resident.open and (config or store):
            raise LockedError(f"{name or 'the being'} is open already in this world")
        if config is not None:
            setup, zone = setup_of(config), self._setup.settings.general.timezone
            resident.setup = setup if setup.settings.general.timezone else setup.but(timezone=zone)
        if store is not None:
            resident.store = store
            self.store = self.store if name else store
        return open_live(partial(self._plan, name), partial(_opened, resident))

    def store_of(self, name: str | None) -> Store:
        """The store of a being that has been opened. It is whole once the being is closed."""
        return self._resident(name).store if name else self.store

    def _resident(self, name: str | None) -> Resident:
        if name not in self._residents:
            raise InputError(f"no being called {name!r:.60} has been opened in this world")
        return self._residents[name]

    def _plan(self, name: str | None) -> Plan:
        one = self._residents[name]

        def clock() -> float:
            return max(self._time, one.reached)

        setup, store = one.setup or self._setup, self.store_of(name)
        return Plan(setup, self._folder, clock, store, one.files, prepare=self._prepare)

    async def advance(
        self, *, days: float = 0, hours: float = 0, minutes: float = 0, seconds: float = 0
    ) -> None:
        """Lets time pass. Each open being lives through every mark of it."""
        span = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
        await self.advance_to(datetime.fromtimestamp(self._time, UTC) + span)

    async def advance_to(self, when: datetime | str) -> None:
        """Like `advance`, up to a time. Raises `InputError` for one in the past."""
        until = self._instant(when)
        if until < self._time:
            raise InputError("time advances forwards only; use set_clock to go back")
        residents = list(self._residents.values())
        try:
            for one in residents:
                if runner := one.open:
                    await runner.bridge.call(_live_until, one, runner.driver, until)
            self._time = until
        finally:  # even if it is cancelled half way, the clock must not be left behind a being
            self._time = max(self._time, *(one.reached for one in residents))
            for one in residents:
                one.reached = 0.0

    def set_clock(self, when: datetime | str) -> None:
        """Steps the clock, either way, as a sleeping laptop or a wrong setting does."""
        self._time = self._instant(when)

    async def touch(
        self, *paths: str, at: datetime | str | None = None, being: str | None = None
    ) -> None:
        """Sets the mtimes of these files, by default to now, in the workspace of that being."""
        resident = self._resident(being)
        resident.files.touch(paths, self._time if at is None else self._instant(at))
        if runner := resident.open:
            await runner.bridge.call(runner.driver.look_again)

    def _instant(self, when: datetime | str) -> float:
        parsed = when if isinstance(when, datetime) else parse_time(when, "World")
        return checked(
            parsed if parsed.tzinfo else parsed.replace(tzinfo=self._setup.zone), "World"
        )


def _opened(resident: Resident, runner: LiveRunner) -> Being:
    resident.runner = runner
    return Being(runner)


async def _live_until(resident: Resident, driver: Driver, until: float) -> None:
    try:
        await driver.live_until(until)
    finally:
        resident.reached = min(until, driver.engine.now)
