"""Brings the actors' states out of a store, after a clean stop, a crash or an older plugin."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from vagus.actors.hormone.actor import PATH as HORMONE_PATH
from vagus.actors.locale import DAY, HOUR
from vagus.actors.rules import AnyRules, instant_of
from vagus.actors.wiring import BUNDLED
from vagus.bus.errors import StoreError
from vagus.bus.limits import STANDSTILL_SECONDS
from vagus.bus.messages import Sample, Started
from vagus.config.setup import Setup
from vagus.core import keys, routine
from vagus.core.engine import Engine
from vagus.core.graph import Graph
from vagus.persistence import documents
from vagus.persistence.commit import Document
from vagus.persistence.segment import segments_left
from vagus.persistence.store import Store
from vagus.storage.card_folder import CardFolder
from vagus.storage.journal import journal_files
from vagus.storage.past_settings import earlier_setup, settled

log = logging.getLogger("vagus")


class Saved(NamedTuple):
    state: Any
    at: float | None


def read_state(rules: AnyRules, now: float, found: Mapping[str, Document]) -> Saved:
    """The state in an actor's files. Raises one of `WRONG_SHAPE` if they are damaged."""
    main = found.get(rules.codec.paths[0], {})
    stamps = (main[key] for key in ("saved_at", "last_read", "updatedAt") if main.get(key))
    return Saved(rules.codec.load(found, now), next(map(instant_of, stamps), None))


def read_document(store: Store, path: str) -> Document | None:
    document = documents.parse(store.read(path) or b"")
    documents.refuse_newer((document or {}).get("version"), path)
    return document


def with_bundled(setup: Setup) -> Setup:
    """For reading a folder whose being may have had other settings, such as bonds switched on."""
    return setup.but(**{sense.name: {"enabled": True} for sense in BUNDLED})


def read_saved(store: Store, graph: Graph) -> dict[str, tuple[Any, float]]:
    """Each whole state with its time. Unlike a start, this takes no lock and mends nothing."""
    saved = {}
    for rules in graph.rules:
        found = {path: read for path in rules.codec.paths if (read := read_document(store, path))}
        with suppress(*documents.WRONG_SHAPE):
            state, at = read_state(rules, 0.0, found)
            if at is not None:
                saved[rules.name] = state, at
    return saved


def refuse_newer_files(store: Store, actors: Sequence[AnyRules]) -> bool:
    """Call it before anything is changed. Tells whether Vagus has written any of the files."""
    ours = bool(segments_left(store))
    paths = (path for rules in actors for path in rules.codec.paths)
    for path in (keys.PATH, routine.PATH, *paths):
        if data := store.read(path):
            ours |= "exact" in documents.peek(data, path)
    return ours


def load(store: Store, graph: Graph, cards: CardFolder, now: float) -> tuple[Engine, float, float]:
    """The engine as it stopped, the time of the oldest file, and the latest time that is stored.

    It is `dirty` where the files do not hold its states. Those that a commit will need are there.
    """
    actors = graph.enabled
    states, times, unsaved = {}, {}, set()
    for rules in (rules for rules in actors if rules.codec.paths):
        read = partial(read_state, rules, now)
        (states[rules.name], saved_at), found = documents.load(store, rules.codec.paths, read)
        if saved_at is not None:
            times[rules.name] = saved_at
        if rules.codec.paths[0] not in found:
            unsaved.add(rules.name)
    anchor = _Anchor(list(times.values()), now)
    for rules in actors:
        if rules.name in times and (step := anchor.step_for(times[rules.name])):
            states[rules.name] = rules.shift(states[rules.name], step)
            times[rules.name] = round(times[rules.name] + step, 3)
            unsaved.add(rules.name)
    # The hormones have no marks to miss, and their file may come from another workspace.
    stopped = max((at for name, at in times.items() if name != "hormone"), default=now)
    for rules in actors:
        name = rules.name
        if name == "dlc":
            states[name], is_saved = cards.load(now, stopped, anchor.step_for)
            unsaved |= set() if is_saved else {name}
        elif name in times and _was_disabled(graph, rules, stopped - times[name]):
            states[name] = rules.receive(states[name], Started(), times[name], ())[0]
        # A commit changes only files that exist, so that recovery never undoes a deletion.
        for path, document in rules.codec.required(states[name], stopped).items():
            if store.size(path) is None:
                store.write(path, documents.encode(document))
    for file in journal_files(store)[-1:] if graph.tables["journal"].enabled else ():
        if earlier := earlier_setup(store, file, graph.setup.senses):
            states |= (brought := settled(states, Graph(earlier), stopped))
            unsaved |= brought.keys()
    if anchor.largest_step:
        warn_of_step(anchor.largest_step)
    known, found = documents.load(store, [keys.PATH], keys.keys_in)
    if not found:
        store.write(keys.PATH, documents.encode(keys.document_of(known)))
    learnt, _ = documents.load(store, [routine.PATH], routine.routine_in)
    engine = Engine(graph, states, stopped, learnt)
    engine.keys = known
    engine.dirty = sum(engine.actor(name).bit for name in unsaved)
    engine.dirty |= 0 if engine.routine is learnt else engine.routine_bit
    return engine, min([stopped, *times.values()]), max([stopped, *times.values()])


def warn_of_step(seconds: float) -> None:
    size, unit = (DAY, "days") if -seconds >= DAY else (HOUR, "hours")
    log.warning(
        "the clock went back %.1f %s; every stored time moves with it", -seconds / size, unit
    )


class _Anchor:
    """Brings back to the clock what was saved more than an hour ahead of it.

    Files that were saved together move together. One can be on its own, though: its actor was
    disabled, it was copied in, or a crash came between the writing of two files.
    """

    def __init__(self, times: list[float], now: float) -> None:
        self._times, self._now = times, now
        self.largest_step = 0.0

    def step_for(self, saved_at: float) -> float:
        reach = max([saved_at, *self._times[:1]]) + DAY  # every checkpoint writes the first file
        latest = max(at for at in (saved_at, *self._times) if at <= reach)
        if saved_at <= self._now or latest <= self._now + STANDSTILL_SECONDS:
            return 0.0
        self.largest_step = min(self.largest_step, self._now - latest)
        return self._now - latest


def _was_disabled(graph: Graph, rules: AnyRules, behind: float) -> bool:
    """Whether it missed samples, so that the activity it last heard of did not go on since."""
    route = graph.topology.routes[graph.topology.index[rules.name]]
    return Sample in route.hears and behind > (rules.period or 0)


def adopt_shared_hormones(store: Store, rules: AnyRules, now: float) -> None:
    """dsh-hormone kept one file for all workspaces. A new being starts from a copy of it."""
    shared = Path(os.environ.get("DSH_HOME") or "~/.dsh").expanduser() / HORMONE_PATH
    if store.size(HORMONE_PATH) is not None or not os.path.isfile(shared):
        return
    try:
        data = shared.read_bytes()
        document = documents.parse(data) or {}
        documents.refuse_newer(document.get("version"), str(shared))
        if "exact" in document:  # another being's, whose workspace is the home folder
            return
        read_state(rules, now, {HORMONE_PATH: document})
    except (OSError, StoreError, *documents.WRONG_SHAPE):
        log.warning("%s cannot be read, so the hormones start afresh", shared)
        return
    store.write(HORMONE_PATH, data)
    log.warning("the hormones start from a copy of %s", shared)
