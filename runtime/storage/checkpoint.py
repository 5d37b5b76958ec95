"""An engine's states at one instant, as the files of a state folder."""

import errno
import logging
from collections.abc import Callable, Sequence
from typing import Any

from vagus.bus.errors import StoreError
from vagus.core import keys, routine
from vagus.core.actor import Actor
from vagus.core.engine import Engine
from vagus.persistence import tool_queue
from vagus.persistence.commit import Document
from vagus.persistence.store import Store
from vagus.persistence.wal import WriteAheadLog
from vagus.storage.journal import Journal

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
log = logging.getLogger("vagus")


class Checkpoint:
    """States never change, so another thread may write them while the engine goes on."""

    def __init__(self, engine: Engine, actors: int = -1) -> None:
        self.states, self.now = engine.states.copy(), engine.now
        self._actors = engine.actors
        living = [actor for actor in engine.actors if actor.state is not None]
        # The first file tells the next start when this one stopped.
        self._chosen = [actor for actor in living if actor.bit & actors or actor is living[0]]
        self._keys = engine.keys if actors & engine.keys_bit else None
        self._routine = engine.routine if actors & engine.routine_bit else None
        self._rules = engine.graph.rules
        self._views: dict[int, Any] = {}

    def documents(self, saved: Sequence[Any] = ()) -> tuple[dict[str, Document], tuple[str, ...]]:
        """The files by path, and the paths of those that must be written as one.

        `saved` has, by actor, the states that the files are known to hold.
        """
        together: dict[str, Document] = {}
        apart: dict[str, Document] = {}
        for actor in self._chosen:
            state = self.states[actor.index]
            if saved and saved[actor.index] is not None:
                state = actor.rules.changed(state, saved[actor.index])
            (together if actor.rules.atomic else apart).update(self._dump(actor, state))
        if self._routine is not None:
            apart[routine.PATH] = routine.document_of(self._routine)
        if self._keys is not None:  # last, so that no key outlives a crash without its effect
            apart[keys.PATH] = keys.document_of(self._keys)
        return together | apart, tuple(together)

    def _dump(self, actor: Actor, state: Any) -> dict[str, Document]:
        rules = self._rules[actor.index]
        try:
            return rules.dump(state, self._view(actor), self.now)
        except Exception:  # a fault in a reading must not cost the state
            if not rules.paths:
                raise
            log.debug("%s is saved without its reading", rules.name, exc_info=True)
            return {rules.paths[0]: rules.head(state, self.now)}

    def _view(self, actor: Actor) -> Any:
        """Unlike `Wave.view` it notes no fault, so it is safe in another thread."""
        if (state := self.states[actor.index]) is None:
            return actor.rules.neutral
        if actor.index not in self._views:
            seen = [self._view(self._actors[index]) for index in actor.sees]
            self._views[actor.index] = self._rules[actor.index].view(state, self.now, seen)
        return self._views[actor.index]


class Saver:
    """Brings a store's files up to date with an engine that has woken."""

    def __init__(self, store: Store, wal: WriteAheadLog, journal: Journal, engine: Engine) -> None:
        self._store, self._wal, self._journal, self._engine = store, wal, journal, engine
        self._saved: list[Any] = [None if a.bit & engine.dirty else a.state for a in engine.actors]
        self._has_queue = store.size(tool_queue.PATH) is not None

    def capture(self) -> Callable[[], None]:
        """Takes this instant's states, and returns the work of writing them."""
        checkpoint = Checkpoint(self._engine, self._engine.dirty)
        self._engine.dirty = 0
        self._wal.seal()

        def write() -> None:
            self._wal.apply(*checkpoint.documents(self._saved))
            self._saved = checkpoint.states
            if self._has_queue:
                self._store.delete(tool_queue.PATH)
                self._has_queue = False
            if self._journal.needs_pruning:
                self._journal.prune(checkpoint.now)

        return write

    def begin_again(self) -> None:
        """The files are gone, so the next checkpoint writes them all."""
        self._engine.dirty, self._saved = -1, [None] * len(self._saved)


def store_error(error: Exception) -> StoreError:
    if isinstance(error, StoreError):
        return error
    if not isinstance(error, OSError):
        return StoreError(f"the store failed: {error!r}")
    place = f"{error.filename}: " if error.filename else ""
    return StoreError(f"the store failed: {place}{error.strerror or error}")
