"""A clock that a game sets, pauses and runs at its own rate. Its habitat keeps its time."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from datetime import UTC, tzinfo
from typing import NamedTuple

import msgspec

from vagus.bus import limits
from vagus.bus.errors import StoreError
from vagus.habitat.api import Habitat
from vagus.habitat.connecting import open_database, recorded
from vagus.habitat.database import Transaction
from vagus.habitat.files import DatabaseStore

NOBODY, PATH = "", "clock"  # It is kept as a file of an id that no being can have.
SAVED_EVERY = 1.0  # real seconds, while it runs


class Setting(NamedTuple):
    start: float  # the time on the clock when it was set
    set_at: float  # by `time.monotonic`
    rate: float  # seconds on the clock for each real one, unless it is paused
    paused: bool


class ManualClock:
    """It begins paused. Any thread may read it, as `setting` is replaced whole."""

    def __init__(self) -> None:
        self.setting = Setting(int(time.time()), 0, 1, paused=True)
        self.zone: tzinfo = UTC  # the habitat's, once that is open
        self._saved: float | None = None

    def __call__(self) -> float:
        start, set_at, rate, paused = self.setting
        passed = 0 if paused else (time.monotonic() - set_at) * rate
        return round(min(start + passed, limits.LAST_INSTANT), 3)

    def set(self, now: float, rate: float, paused: bool) -> None:
        self.setting = Setting(now, time.monotonic(), rate, paused)

    @asynccontextmanager
    async def kept_in(self, habitat: Habitat) -> AsyncIterator[None]:
        """It goes on from where it stood, so that no time passes while the game is off."""

        async def keep_saving() -> None:
            while True:
                await asyncio.sleep(SAVED_EVERY)
                with suppress(StoreError):
                    await self.save(habitat)

        self.zone = habitat._worker.configurations.common.graph.locale.zone
        await self._load(habitat)
        saving = asyncio.create_task(keep_saving())
        try:
            yield
        finally:
            saving.cancel()
            with suppress(StoreError):
                await self.save(habitat)

    async def _load(self, habitat: Habitat) -> None:
        def take_over(tx: Transaction) -> float | None:
            # For commands. The next worker that records its settings leaves this out.
            text = msgspec.json.encode(recorded(tx) | {"clock": "manual"}).decode()
            tx.execute("UPDATE vagus_habitat SET settings = ?", text)
            return _stored(tx)

        now = await habitat._in_turn(self, lambda: habitat._worker.database.write(take_over))
        if now is not None:
            self.set(now, 1, paused=True)
            self._saved = now

    async def save(self, habitat: Habitat) -> None:
        def write(tx: Transaction) -> float:
            store, now = DatabaseStore(tx, NOBODY), self()
            store.write(PATH, str(now).encode())
            store.sync()
            return now

        if self() != self._saved:
            self._saved = await habitat._in_turn(
                self, lambda: habitat._worker.database.write(write)
            )


def game_time(url: str) -> float | None:
    """Where the manual clock stands, if the habitat was last opened with one."""
    with closing(open_database(url)) as database:
        return database.read(lambda tx: _stored(tx) if "clock" in recorded(tx) else None)


def _stored(tx: Transaction) -> float | None:
    with suppress(ValueError):
        if 0 <= (now := float(DatabaseStore(tx, NOBODY).read(PATH) or b"")) <= limits.LAST_INSTANT:
            return now
    return None
