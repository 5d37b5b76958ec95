"""What one process does in a habitat. Every method blocks, so callers go through `queue`."""

import math
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from vagus.bus.errors import ActorError, InputError, StoreError
from vagus.bus.events import Travel
from vagus.config.setup import Setup
from vagus.core.engine import Call, Engine
from vagus.core.graph import Graph
from vagus.habitat import archive, bond_pages, changes, folders, rows, urges
from vagus.habitat.configurations import Configuration, Configurations, changed, settings_in
from vagus.habitat.connecting import open_database, record_settings
from vagus.habitat.database import Transaction
from vagus.habitat.feed import Feed
from vagus.habitat.files import LAST, DatabaseStore
from vagus.habitat.queue import CallQueue
from vagus.habitat.rows import LIFE_PATH, BeingRow, BornMeanwhileError
from vagus.habitat.urges import HabitatUrge
from vagus.habitat.waking import WokenBeing, configuration_of, looked_at
from vagus.habitat.zone import with_shared_zone
from vagus.persistence.logs import KnownKeys
from vagus.persistence.store import MemoryStore, Store

PRUNED_EVERY = 60.0
LONGEST_SWEEP = 5.0  # seconds, after which the urges found so far are handed over
LOCKED_WAIT = 1.0  # for due beings that other calls hold
REMEMBERED = 10_000  # beings with settings of their own
REMEMBERED_LOGS = 1_000  # beings whose records need not read the day's chatlog again
T = TypeVar("T")


class _Recent(OrderedDict[str, T]):
    """Values by being, of which the oldest make way. Each step is atomic, so threads share it."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def note(self, being: str, value: T | None) -> None:
        if value is None:
            self.pop(being, None)
        else:
            self[being] = value
            if len(self) > self._most:
                self.popitem(last=False)


class Worker:
    def __init__(
        self, url: object, setup: Setup, clock: Callable[[], float], record: bool = False
    ) -> None:
        """With `record`, these become the settings that commands use by default."""
        self.configurations, self.clock = Configurations(setup), clock
        clock()  # a bad one is refused before the file is made
        self.database = open_database(url, setup.settings.general.fsync == "always")
        self.queue, self.feed = CallQueue(), Feed(self.database, clock, self.look)
        self.overdue: Future[None] | None = None  # a `load_settings` that was given up on
        self._own = _Recent[Configuration](REMEMBERED)
        self._variants = _Recent[Graph](REMEMBERED)  # of those that travelled, or keep other hours
        self._known_keys = _Recent[dict[str, KnownKeys]](REMEMBERED_LOGS)
        self._taken: deque[tuple[float, HabitatUrge]] = deque()
        self._pruned_at = -math.inf
        try:
            if (shared := with_shared_zone(self.database, setup)) is not setup:
                self.configurations = Configurations(shared)
            if record:
                record_settings(self.database, self.configurations)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.queue.close()
        self.feed.close()
        self.database.close()

    def last_configuration(self, being: str) -> Configuration:
        """The being's at its latest call in this worker. It does not block."""
        return self._own.get(being) or self.configurations.common

    def last_graph(self, being: str) -> Graph:
        """Likewise, in the zone that the being was in."""
        home, variant = self.last_configuration(being).graph, self._variants.get(being)
        return variant if variant and variant.home is home else home

    # One being

    def run(self, being: str, call: Callable[[Engine], Call[T]]) -> T:
        def work(woken: WokenBeing) -> T | ActorError:
            try:
                return woken.run(call(woken.engine))
            except ActorError as error:  # what the other actors did stands, and so does the fault
                woken.engine.dirty = -1
                return error

        if isinstance(outcome := self.change(being, work), ActorError):
            raise outcome
        return outcome

    def change(self, being: str, work: Callable[[WokenBeing], T]) -> T:
        """Wakes the being and does `work`, in one transaction. It is saved if that changed it."""

        def transaction(tx: Transaction) -> tuple[T, WokenBeing | None]:
            row = rows.lock(tx, being)
            configuration = self._configuration(row)
            woken = WokenBeing(tx, row, configuration, self.clock(), known_keys=known_keys)
            self._remember_graph(being, woken.engine.graph)
            result = work(woken.wake())
            if not woken.changed:
                return result, None
            woken.save()
            return result, woken

        known_keys = self._known_keys.pop(being, {})  # so that no other thread has them meanwhile
        result, saved = self._write(transaction)
        self._known_keys.note(being, known_keys or None)
        if saved:
            self._written(saved)
        return result

    def look(self, being: str) -> tuple[Engine, int]:
        """Its engine as of now, which is the caller's to keep, and the revision of its row."""

        def read(tx: Transaction) -> tuple[Engine | None, int]:
            row = rows.read(tx, being)
            return looked_at(tx, row, self._configuration(row), self.clock()), row.revision

        engine, revision = self.database.read(read)
        if engine:
            self._remember_graph(being, engine.graph)
            return engine, revision

        def mend(woken: WokenBeing) -> WokenBeing:
            bond_pages.read_all(woken.engine)
            return woken

        woken = self.change(being, mend)
        return Engine.restore(woken.engine.graph, woken.engine.dump()), woken.row.revision

    def read_store(self, being: str, work: Callable[[Store], T]) -> T:
        return self.database.read(lambda tx: work(DatabaseStore(tx, being)))

    def forget(self, being: str, speaker: str) -> None:
        if self.database.read(lambda tx: rows.read(tx, being)).revision:
            self.change(being, lambda woken: woken.forget(speaker))

    def erase_from(self, being: str, work: Callable[[Engine, Store], T]) -> T:
        """`work` takes something out of the being, and marks the engine dirty if it did."""
        return self.change(being, lambda woken: work(woken.engine, woken.store))

    def change_files(self, being: str, work: Callable[[Store], None]) -> None:
        def transaction(tx: Transaction) -> None:
            if tx.execute(f"SELECT 1 FROM vagus_beings WHERE being = ? {tx.for_update}", being):
                work(store := DatabaseStore(tx, being))
                store.sync()

        self._write(transaction)

    def settings(self, being: str) -> dict[str, Any] | None:
        query = "SELECT settings FROM vagus_beings WHERE being = ?"
        found = self.database.read(lambda tx: tx.execute(query, being))
        return settings_in(found[0][0]) if found else None

    def load_settings(self, being: str) -> None:
        """Brings `last_configuration` up to date, without waking the being."""
        self.database.read(lambda tx: self._configuration(rows.read(tx, being)))

    def configure(self, being: str, settings: Mapping[str, Any]) -> None:
        def transaction(tx: Transaction) -> WokenBeing:
            row, now, own = rows.lock(tx, being), self.clock(), {}
            with suppress(InputError):
                own = settings_in(row.settings)
            configuration = self.configurations.of(changed(own, settings))
            if (dlc := settings_in(configuration.own).get("dlc", {})) != own.get("dlc"):
                configuration.cards.refuse_unknown_default(dlc.get("default_card"))
            published = []
            with suppress(InputError):  # settings that no longer fit are what this mends
                if row.revision:  # the time up to now passed under the old settings
                    old = WokenBeing(tx, row, self.configurations.of(row.settings), now).wake()
                    if "timezone" in map(str.lower, settings):  # It wins over an earlier `Travel`.
                        old.run(old.engine.emit([Travel(str(configuration.graph.locale.zone))]))
                    old.save()
                    row, published = old.row, old.published
            woken = WokenBeing(tx, row, configuration, now).wake()
            woken.save()
            woken.published += published
            return woken

        self._written(self._write(transaction))

    def export(self, being: str) -> bytes:
        return archive.zipped(self.folder(being))

    def folder(self, being: str) -> MemoryStore:
        """A copy of the being as a state folder."""

        def transaction(tx: Transaction) -> MemoryStore:
            if not (row := rows.lock(tx, being)).revision:
                raise InputError(f"there is no being {being!r} in the habitat")
            return self._folder_of(tx, row)

        self.look(being)  # which mends it, if need be
        return self.database.write(transaction)

    def import_(self, being: str, source: object) -> None:
        files = archive.read_source(source).files
        own = files.pop(archive.SETTINGS_PATH, b"").decode(errors="replace")
        configuration = self.configurations.of(changed({}, settings_in(own)))

        def transaction(tx: Transaction) -> WokenBeing:
            folder = MemoryStore()
            folder.files = {path: data.copy() for path, data in files.items()}
            woken = WokenBeing(tx, BeingRow(being), configuration, self.clock(), folder)
            # The revisions go on, as they order the being's changes.
            woken.row = rows.lock(tx, being)
            tx.execute("DELETE FROM vagus_files WHERE being = ?", being)
            woken.save()
            return woken

        self._written(self._write(transaction))

    def erase(self, being: str) -> None:
        def transaction(tx: Transaction) -> None:
            if tx.execute(f"SELECT 1 FROM vagus_beings WHERE being = ? {tx.for_update}", being):
                tx.execute("DELETE FROM vagus_beings WHERE being = ?", being)
                tx.execute("DELETE FROM vagus_files WHERE being = ?", being)
                changes.erase(tx, being)

        self.database.write(transaction)
        for recent in (self._own, self._variants, self._known_keys):
            recent.pop(being, None)
        for taken in [one for one in self._taken.copy() if one[1].being_id == being]:
            with suppress(ValueError):  # it was handed over meanwhile
                self._taken.remove(taken)
        self.feed.written([being], published=False)

    # All beings

    def ids(self, prefix: str, after: str | None, limit: int) -> list[str]:
        query = "SELECT being FROM vagus_beings WHERE being >= ? AND being < ? ORDER BY being"
        first = prefix if after is None else max(prefix, after + "\x01")
        found = self.database.read(
            lambda tx: tx.execute(f"{query} LIMIT ?", first, prefix + LAST, limit)
        )
        return [being for (being,) in found]

    def gather_urges(self, limit: int) -> None:
        """Takes urges until `limit` wait in this worker, or no being is due."""
        began = time.monotonic()
        while self._taken and self.clock() - self._taken[0][0] > urges.FRESH:
            self._taken.popleft()  # a cancelled caller left it, and its moment has passed
        try:
            while (wanted := limit - len(self._taken)) > 0:
                now, spent = self.clock(), time.monotonic() - began
                if self._taken and spent > LONGEST_SWEEP:
                    break
                if (due := self.database.read(urges.next_due)) is None or due > now:
                    break
                sweep = partial(
                    urges.sweep, configurations=self.configurations, now=now, limit=wanted
                )
                swept = self.database.write(sweep)
                self._taken.extend((now, urge) for urge in swept.urges)
                if swept.beings:
                    self.feed.written(swept.beings, published=True)
                    began = began if self._taken else time.monotonic()
                elif self._taken or spent > LOCKED_WAIT:
                    break
                else:
                    time.sleep(0.02)
        except StoreError:
            if not self._taken:
                raise
        self._prune()

    def hand_over(self, limit: int) -> list[HabitatUrge]:
        """It does not block, so no cancellation can come between it and the caller."""
        found: list[HabitatUrge] = []
        with suppress(IndexError):
            while len(found) < limit:
                found.append(self._taken.popleft()[1])
        return found

    def _configuration(self, row: BeingRow) -> Configuration:
        configuration = configuration_of(row, self.configurations)
        self._remember(row.being, configuration)
        return configuration

    def _remember(self, being: str, configuration: Configuration) -> None:
        self._own.note(being, configuration if configuration.own else None)

    def _remember_graph(self, being: str, graph: Graph) -> None:
        self._variants.note(being, None if graph is graph.home else graph)

    def _folder_of(self, tx: Transaction, row: BeingRow) -> MemoryStore:
        folder, store = MemoryStore(), DatabaseStore(tx, row.being)
        for path in store.paths():
            folder.write(path, store.read(path) or b"")
        folder.delete(LIFE_PATH)
        folders.close_into(folder, row.state, self._configuration(row))
        if row.settings:
            folder.write(archive.SETTINGS_PATH, row.settings.encode())
        return folder

    def _write(self, transaction: Callable[[Transaction], T]) -> T:
        while True:
            with suppress(BornMeanwhileError):
                return self.database.write(transaction)

    def _written(self, woken: WokenBeing) -> None:
        self._remember(woken.row.being, woken.configuration)
        self._remember_graph(woken.row.being, woken.engine.graph)
        self.feed.written([woken.row.being], bool(woken.published))
        self._prune()

    def _prune(self) -> None:
        if abs((now := self.clock()) - self._pruned_at) > PRUNED_EVERY:
            self._pruned_at = now
            with suppress(StoreError):  # the call itself has succeeded
                if not self.database.write(partial(changes.prune, now=now)):
                    self._pruned_at = -math.inf
