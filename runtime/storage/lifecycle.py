"""A being and its store: open, start, call, save, close. It blocks, and knows no event loop.

Each way of running drives a `StoredBeing`, and holds the store's lock meanwhile:

- the live driver runs its calls through the actors' tasks, and saves from a thread;
- a hook runs them inline, and closes at once;
- a habitat runs them inline too, keeps the states in a row, and so saves only the logs.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from vagus.actors.dlc.actor import Dlc
from vagus.bus.errors import InputError
from vagus.bus.messages import Files
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import Setup
from vagus.core import keys
from vagus.core.engine import Call, Engine
from vagus.core.graph import Graph
from vagus.persistence import tool_queue
from vagus.persistence.card_files import STORED_FOLDERS
from vagus.persistence.commit import Commit, Document
from vagus.persistence.file_store import FileStore, claim_of
from vagus.persistence.store import Store, is_volatile
from vagus.persistence.wal import WriteAheadLog
from vagus.storage import forgetting, queued, restore
from vagus.storage.card_folder import CardFolder, cards_folder
from vagus.storage.checkpoint import Checkpoint
from vagus.storage.journal import Journal, refuse_newer_journal
from vagus.storage.queued import Queued

# Seconds. A live being wakes each minute, so no reading in a file gets to be 15 minutes old.
REFRESHED_AFTER = 800
T = TypeVar("T")


def default_store(setup: Setup, workspace: Path) -> FileStore:
    named = setup.settings.general.state_dir
    folder = setup.path(named, workspace) if "state_dir" in setup.given else workspace / named
    if workspace.is_relative_to(folder.resolve()):
        raise InputError(
            f"{setup.origin}: state_dir must not be the workspace or a folder above it"
        )
    return FileStore(folder)


def find_cards(setup: Setup, workspace: Path | None, store: Store) -> tuple[Graph, CardFolder]:
    """The cards, and the graph with the default one's temperament. It touches no state."""
    graph = Graph(setup)
    dlc = next(rules for rules in graph.rules if isinstance(rules, Dlc))
    cards = CardFolder(cards_folder(setup, workspace), dlc, store)
    cards.find()
    own = setup.with_default_card(cards.definitions)
    return graph if own is setup else Graph(own), cards


class StoredBeing:
    """An engine, with the write-ahead log and the journal that it keeps in a store."""

    def __init__(self, store: Store, engine: Engine, wal: WriteAheadLog) -> None:
        """For an engine whose states came from elsewhere. `open` reads them from the store."""
        self.store, self.claim, self.engine, self.wal = store, claim_of(store), engine, wal
        self.journal = engine.recorder = Journal(store, engine)
        self.cards: CardFolder | None = None
        self.latest = engine.now  # nothing stored is later than this
        self.queued: Queued = []  # what hooks left while it was closed
        self._has_queue = False
        self._saved: list[Any] = []  # by actor, the states that the files are known to hold
        self._card_files: dict[str, Document] = {}  # as the last checkpoint left them
        self._unwritten = 0  # who was in a checkpoint that failed, as in `Engine.dirty`
        self._oldest = engine.now  # no actor's file is from before this
        self._ticks = self._ticks_saved = engine.ticks  # at the last look, and the last checkpoint
        self._is_stale = False  # whether the next checkpoint is to write every actor's file

    @classmethod
    def open(
        cls, store: Store, graph: Graph, cards: CardFolder, now: float, adopts: bool = True
    ) -> Self:
        """Finishes what a crash cut short, and reads the being as it stopped. `start` comes next.

        If it `adopts`, a new being in a folder starts from DSH's hormones.
        """
        settings, enabled = graph.setup.settings, {rules.name: rules for rules in graph.enabled}
        cards.refuse_newer()
        if settings.tables["journal"].enabled:
            refuse_newer_journal(store)
        is_new = not restore.refuse_newer_files(store, graph.rules)
        if adopts and is_new and claim_of(store).root and "hormone" in enabled:
            restore.adopt_shared_hormones(store, enabled["hormone"], now)

        sync_each = settings.general.fsync == "always"
        wal = WriteAheadLog(store, durable=not is_volatile(store), sync_each=sync_each)
        with cards.as_it_was_left():
            wal.recover()
        forgetting.finish(store, graph, [card.id for card in cards.definitions])

        engine, oldest, latest = restore.load(store, graph, cards, now)
        self = cls(store, engine, wal)
        self.cards, self.latest, self.queued = cards, latest, queued.take(store, latest)
        self._has_queue, self._oldest = store.size(tool_queue.PATH) is not None, oldest
        self._saved = [None if a.bit & engine.dirty else a.state for a in engine.actors]
        self.journal.resume()
        return self

    def start(self, files: Files, now: float, listener: Inbox | None = None) -> Call[None]:
        """Makes up for the time since it stopped, of which `listener` hears the news."""
        yield from self.engine.start(files)
        if listener:
            self.engine.join(listener)
        yield from queued.catch_up(self.engine, self.queued, now)
        self.journal.rotate()

    def run(self, call: Call[T]) -> T:
        """Carries a call out inline. What it commits lasts once the being is saved."""
        return self.engine.run_inline(call, self.wal.note)

    def with_deleted_files(self, commit: Commit) -> Commit:
        """A commit changes only files that exist, so it must bring along any that were deleted."""
        paths = {*commit.documents, *(item.path for item in commit.items)}
        if not (gone := {path for path in paths if self.store.size(path) is None}):
            return commit
        whole = Checkpoint(self.engine).documents()[0] | commit.documents
        return replace(commit, created=commit.created | {p: whole[p] for p in gone if p in whole})

    def expire_keys(self) -> None:
        engine = self.engine
        if (left := keys.unexpired(engine.keys, engine.now)) is not engine.keys:
            engine.keys = left
            engine.dirty |= engine.keys_bit

    def needs_saving(self) -> bool:
        """Whether a crash would lose what the next start cannot work out, or the files are old."""
        engine = self.engine
        if engine.now - self._oldest >= REFRESHED_AFTER:
            self._is_stale = True
        # The next start goes on from the files, and its journal must not begin before ours ends.
        if engine.urgent or self._is_stale or self.journal.is_ahead:
            return True
        ticks, self._ticks = self._ticks, engine.ticks
        return ticks != engine.ticks and (self._has_own_news() or self.claim.vanished)

    def _has_own_news(self) -> bool:
        """A host's sense need not be able to make up for its ticks."""
        actors = zip(self.engine.actors, self._saved, strict=False)
        return any(actor.from_host and actor.state != saved for actor, saved in actors)

    def capture(self) -> Callable[[], None]:
        """Takes this instant's states, between calls, and returns the work of saving them.

        Another thread may do that while calls go on. What it fails to save is in the next one.
        """
        self.journal.retry()  # so that it leads to the states that are about to be saved
        self.expire_keys()
        engine, is_retry = self.engine, bool(self._unwritten)
        # Each file tells how far its actor has lived, so files that marks have passed go as one.
        # A retry does without, or the log would grow for as long as the store fails.
        as_one = engine.ticks != self._ticks_saved or engine.dirty != engine.urgent
        self._unwritten |= engine.dirty | (engine.topology.everyone if self._is_stale else 0)
        checkpoint = Checkpoint(engine, self._unwritten, as_one and not is_retry)
        if checkpoint.has_everyone:
            self._oldest, self._is_stale = engine.now, False
        engine.dirty, self._ticks_saved, self.journal.is_ahead = 0, engine.ticks, False
        # A tick changes few of a card's files. A commit, or a save that failed, may have any.
        known = {} if self.wal.backlog or is_retry else self._card_files
        self.wal.seal()

        def write() -> None:
            files, together = checkpoint.documents(self._saved)
            same = {p for p, file in known.items() if files.get(p) == file and self.store.size(p)}
            changed = {path: file for path, file in files.items() if path not in same}
            self.wal.apply(changed, tuple(path for path in together if path not in same))
            self._card_files = known | {p: f for p, f in files.items() if p.startswith("cards/")}
            self._saved, self._unwritten = checkpoint.states, 0
            if self._has_queue:
                self.store.delete(tool_queue.PATH)
                self._has_queue = False
            self._prune(checkpoint.now)

        return write

    def save_logs(self) -> None:
        """Writes out the commits so far, without a checkpoint of the states."""
        if self.wal.backlog:
            self.wal.seal()
            self.wal.apply({})
        self._prune(self.engine.now)

    def close(self) -> None:
        """Stops inline and saves. Open turns stay open, for whoever opens the being next."""
        self.run(self.engine.stop(settle=False))
        self.capture()()

    def reclaim(self) -> None:
        """Takes a folder that has vanished again, so that the next save writes every file."""
        assert self.cards
        self.claim.reclaim(self.cards.mount)
        self._unwritten, self._saved, self._card_files = -1, [], {}
        self.journal.begin_again()

    def own_folders(self) -> list[Path]:
        """Those that the being writes to, which are no activity of the workspace."""
        root, cards = self.claim.root, self.claim.mounts.folders.values()
        return [root, *(card / name for card in cards for name in STORED_FOLDERS)] if root else []

    def _prune(self, now: float) -> None:
        if self.journal.needs_pruning:
            self.journal.prune(now)
