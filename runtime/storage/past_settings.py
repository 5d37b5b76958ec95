"""The settings that a being had at a keyframe, and its passage from an earlier release's."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import attrs
from msgspec.structs import replace

from vagus.actors.wiring import Sense
from vagus.bus.errors import InputError
from vagus.bus.messages import Started
from vagus.config.setup import Setup, zone_named
from vagus.core.graph import Graph
from vagus.core.records import Keyframe
from vagus.persistence.documents import WRONG_SHAPE
from vagus.persistence.store import Store
from vagus.storage.editions import EDITION
from vagus.storage.journal import JournalFile, header_of, recorded_settings
from vagus.storage.journal_reader import keyframe_of


def setup_of(keyframe: Keyframe, senses: Sequence[Sense]) -> Setup:
    """A journal names no class, so a host's sense takes part only if it is among `senses`."""
    setup = Setup(origin="the journal", senses=tuple(senses))
    known = setup.settings.tables
    given = recorded_settings(setup.settings.changes_in(keyframe.settings))
    absent = [sense.name for sense in senses if sense.name not in keyframe.states]
    if disabled := [*(name for name in given.pop("disabled", ()) if name in known), *absent]:
        given["disabled"] = list(dict.fromkeys(disabled))
    try:
        zone_named(given.get("timezone", "UTC"), "timezone")
    except InputError:  # the machine's zone had no name
        del given["timezone"]
    return attrs.evolve(setup, given=given)


def earlier_setup(store: Store, file: JournalFile, senses: Sequence[Sense]) -> Setup | None:
    """That of the file's keyframe, if an earlier release wrote it."""
    if header_of(store.read(file.path)).edition < EDITION and (found := keyframe_of(store, file)):
        with suppress(*WRONG_SHAPE):
            return setup_of(found, senses)
    return None


def settled(states: Mapping[str, Any], earlier: Graph, now: float) -> dict[str, Any]:
    """The states whose values date from their last event, brought up to now under `earlier`.

    New defaults would otherwise work on the time since then too, and the values would jump.
    """
    rules, found = {one.name: one for one in earlier.rules}, {}
    if (state := states.get("hormone")) and state.levels.at < now:
        found["hormone"] = replace(state, levels=rules["hormone"].view(state, now, ()).levels)
    if (state := states.get("affect_core")) and state.at < now:
        found["affect_core"] = rules["affect_core"].receive(state, Started(), now, ())[0]
    return found
