"""Writes changed state behind the actors' backs, off the event loop."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import trio

from vagus.actors.dlc.actor import Cards, Dlc
from vagus.bus.errors import LockedError, StoreError
from vagus.bus.publications import Fault
from vagus.core.actor import Cell
from vagus.core.engine import Engine
from vagus.core.wave import Wave
from vagus.live.threads import WAITERS, WRITERS
from vagus.live.turnstile import Turnstile
from vagus.persistence.commit import Document
from vagus.persistence.file_store import FileStore
from vagus.persistence.store import MemoryStore, Store
from vagus.persistence.wal import WriteAheadLog
from vagus.storage.journal import Journal

DELAY = 0.4  # with the write itself, a change is on the disk within a second
LONGEST_PAUSE = 5.0  # between two tries while the store is failing
BACKLOG_IN_MEMORY = 256
T = TypeVar("T")
log = logging.getLogger("vagus")


def store_error(error: OSError) -> StoreError:
    place = f"{error.filename}: " if error.filename else ""
    return StoreError(f"the store failed: {place}{error.strerror or error}")


def is_volatile(store: Store) -> bool:
    """Such a store dies with the process, so it needs no crash safety and no thread."""
    return type(store) is MemoryStore


async def in_thread(store: Store, work: Callable[[], T]) -> T:
    """Once begun, the work runs to its end even if the caller is cancelled."""
    try:
        if is_volatile(store):
            return work()
        return await WRITERS.run(work)
    except OSError as error:
        raise store_error(error) from error


class Checkpointer:
    def __init__(
        self, store: Store, ledger: WriteAheadLog, journal: Journal, engine: Engine, turn: Turnstile
    ) -> None:
        self.on_reclaimed: Callable[[], object] = lambda: None
        self._store = store
        self._ledger = ledger
        self._journal = journal
        self._engine = engine
        self._turn = turn
        self._volatile = is_volatile(store)
        self._writing = Turnstile()
        self._wanted = trio.Event()
        self._failing = False
        dlc = engine.cell("dlc")
        self._saved_deck: Cards = Cards() if dlc.off or dlc.bit & engine.stirred else dlc.state

    def nudge(self) -> None:
        """Says that something has changed. Call it between waves."""
        if not self._volatile:
            self._wanted.set()
        elif self._journal.needs_pruning or self._ledger.backlog > BACKLOG_IN_MEMORY:
            self._ledger.seal()
            self._ledger.apply({})
            self._journal.prune(self._engine.now)

    async def run(self) -> None:
        pause = DELAY
        while not self._volatile:
            await self._wanted.wait()
            await trio.sleep(pause)
            self._wanted = trio.Event()
            try:
                await self.save()
                pause = DELAY
            except (StoreError, LockedError):
                pause = min(LONGEST_PAUSE, 2 * pause)

    def failed(self, error: Exception) -> None:
        """Reports a failure of the store, once for each run of failures."""
        if not self._failing:
            cause = str(store_error(error) if isinstance(error, OSError) else error)
            log.warning("%s", cause)
            self._engine.publish(Fault(source="store", error=cause))
        self._failing = True
        self._wanted.set()

    @property
    def vanished(self) -> bool:
        return isinstance(self._store, FileStore) and self._store.vanished

    async def save(self) -> None:
        async with self._writing:
            await self._save()

    async def read(self, work: Callable[[], T]) -> T:
        """Runs `work` in a thread, on files that reflect every commit so far."""
        async with self._writing:
            if self._ledger.backlog:
                await self._save()
            try:
                return await WAITERS.run(work)
            except OSError as error:
                raise store_error(error) from error

    async def _save(self) -> None:
        engine, stirred = self._engine, 0
        try:
            if self.vanished:
                await self._reclaim()
            if self._ledger.backlog:  # first, as a long scan can keep a checkpoint waiting
                await in_thread(self._store, self._store.sync)
            async with self._turn:
                stirred, write = engine.stirred, self._capture()
            await in_thread(self._store, write)
        except BaseException as error:
            engine.stirred |= stirred
            if isinstance(error, StoreError | LockedError):
                self.failed(error)
            elif isinstance(error, Exception):  # a store of the host's own can raise anything
                self.failed(failure := StoreError(f"the state cannot be saved: {error!r}"))
                raise failure from error
            raise
        self._failing = False

    async def _reclaim(self) -> None:
        assert isinstance(self._store, FileStore)
        self.failed(StoreError(f"{self._store.root} was deleted; the state is written again"))
        await in_thread(self._store, self._store.reclaim)
        self._engine.stirred, self._saved_deck = -1, Cards()
        self._journal.begin_again()
        self.on_reclaimed()

    def _capture(self) -> Callable[[], None]:
        """Takes this instant's states, which never change, and returns the work of writing them."""
        engine = self._engine
        living = [cell for cell in engine.cells if cell.state is not None]
        # The first file tells the next start when this one stopped.
        cells = [cell for cell in living if cell.bit & engine.stirred or cell is living[0]]
        wave = Wave(engine.cells, engine.states.copy(), engine.now)
        engine.stirred = 0
        self._ledger.seal()

        def write() -> None:
            dlc = engine.cell("dlc")
            deck = wave.states[dlc.index] or Cards()
            cards = self._card_documents(dlc, deck)
            latest = {path: doc for cell in cells for path, doc in _dump(cell, wave).items()}
            self._ledger.apply(cards | latest, together=tuple(cards))
            self._saved_deck = deck
            if self._journal.needs_pruning:
                self._journal.prune(wave.now)

        return write

    def _card_documents(self, cell: Cell, deck: Cards) -> dict[str, Document]:
        assert isinstance(cell.rules, Dlc)
        saved = self._saved_deck.instances
        changed = [table for key, table in deck.instances.items() if table is not saved.get(key)]
        return {path: doc for table in changed for path, doc in cell.rules.documents(table).items()}


def _dump(cell: Cell, wave: Wave) -> dict[str, Document]:
    rules, state = cell.rules, wave.states[cell.index]
    if not rules.paths:
        return {}
    try:
        return rules.dump(state, _view(cell, wave), wave.now)
    except Exception:  # a fault in a reading must not cost the state
        log.debug("%s is saved without its reading", rules.name, exc_info=True)
        return {rules.paths[0]: rules.head(state, wave.now)}


def _view(cell: Cell, wave: Wave) -> Any:
    """Unlike `Wave.view` it notes no fault, so it is safe in another thread."""
    if wave.states[cell.index] is None:
        return cell.rules.neutral
    if wave.views[cell.index] is None:
        seen = [_view(wave.cells[index], wave) for index in cell.sees]
        wave.views[cell.index] = cell.rules.view(wave.states[cell.index], wave.now, seen)
    return wave.views[cell.index]
