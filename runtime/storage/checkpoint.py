"""An engine's states at one instant, as the files of a state folder."""

import logging
from collections.abc import Sequence
from typing import Any

from vagus.core import keys, routine
from vagus.core.actor import Actor
from vagus.core.engine import Engine
from vagus.persistence.commit import Document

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
