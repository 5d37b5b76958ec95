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

    def __init__(self, engine: Engine, actors: int = -1, as_one: bool = False) -> None:
        """With `as_one`, a crash must leave the files of all the `actors` or of none."""
        self.states, self.now = engine.states.copy(), engine.now
        living = [actor for actor in engine.actors if actor.state is not None]
        # The first file tells the next start when this one stopped.
        self._chosen = [actor for actor in living if actor.bit & actors or actor is living[0]]
        # An audit dates a card's files by the others, so they come between the first and the rest.
        self._chosen[1:] = sorted(self._chosen[1:], key=lambda actor: not actor.rules.codec.atomic)
        self.has_everyone, self._as_one = len(self._chosen) == len(living), as_one
        self._keys = engine.keys if actors & engine.keys_bit else None
        self._routine = engine.routine if actors & engine.routine_bit else None
        self._rules = engine.graph.rules
        self._views = engine.detached_views()

    def documents(self, saved: Sequence[Any] = ()) -> tuple[dict[str, Document], tuple[str, ...]]:
        """The files by path, and the paths of those that must be written as one.

        `saved` has, by actor, the states that the files are known to hold.
        """
        together: dict[str, Document] = {}
        apart: dict[str, Document] = {}
        for actor in self._chosen:
            state = self.states[actor.index]
            if saved and saved[actor.index] is not None:
                state = actor.rules.codec.changed(state, saved[actor.index])
            files = together if self._as_one or actor.rules.codec.atomic else apart
            files.update(self._dump(actor, state))
        if self._routine is not None:
            apart[routine.PATH] = routine.document_of(self._routine)
        if self._keys is not None:  # last, so that no key outlives a crash without its effect
            apart[keys.PATH] = keys.document_of(self._keys)
        return together | apart, tuple(together)

    def _dump(self, actor: Actor, state: Any) -> dict[str, Document]:
        rules = self._rules[actor.index]
        try:
            return rules.codec.dump(state, self._views[rules.name], self.now)
        except Exception:  # a fault in a reading must not cost the state
            if not rules.codec.paths:
                raise
            log.debug("%s is saved without its reading", rules.name, exc_info=True)
            return {rules.codec.paths[0]: rules.codec.head(state, self.now)}
