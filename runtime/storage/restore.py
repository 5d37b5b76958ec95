"""Brings the actors' states out of a store, after a clean stop, a crash or an older plugin."""

import logging
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from vagus.actors.dlc.actor import Cards, Dlc
from vagus.actors.hormone.actor import PATH as HORMONE_PATH
from vagus.actors.locale import DAY, Locale
from vagus.actors.rules import Rules, instant_of
from vagus.actors.wiring import ACTORS
from vagus.bus.errors import StoreError
from vagus.bus.messages import Sample, Started
from vagus.config.setup import Setup
from vagus.core.graph import ROUTES
from vagus.persistence import documents
from vagus.persistence.commit import Document
from vagus.persistence.segment import segments_left
from vagus.persistence.store import Store
from vagus.storage.card_folder import CardFolder

AnyRules = Rules[Any, Any, Any]
log = logging.getLogger("vagus")


class Loaded(NamedTuple):
    states: dict[str, Any]
    stopped: float  # the senses' marks have been lived up to here
    latest: float  # nothing stored is later than this
    unsaved: set[str]  # the actors whose files do not hold these states


def make_actors(setup: Setup) -> list[AnyRules]:
    settings = setup.settings
    locale = Locale(setup.zone, settings.general.language)
    return [actor(settings.tables[name], locale) for name, actor in ACTORS.items()]


def refuse_newer_files(store: Store, actors: Sequence[AnyRules], shelf: CardFolder) -> bool:
    """Call it before anything is changed. Tells whether Vagus has written any of the files."""
    shelf.refuse_newer()
    ours = bool(segments_left(store))
    for path in (path for rules in actors for path in rules.paths):
        ours |= "exact" in documents.peek(store.read(path) or b"{}", path)
    return ours


def load(store: Store, actors: Sequence[AnyRules], shelf: CardFolder, now: float) -> Loaded:
    """The states of these actors. The files that a commit will need are there afterwards."""
    states, times, unsaved = {}, {}, set()
    for rules in (rules for rules in actors if rules.paths):
        read = partial(_read, rules, now)
        (states[rules.name], saved_at), found = documents.load(store, rules.paths, read)
        if saved_at is not None:
            times[rules.name] = saved_at
        if rules.paths[0] not in found:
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
        if isinstance(rules, Dlc):
            deck = shelf.deck(now, stopped)
            states[name] = _anchored(rules, deck, anchor)
            if states[name] != deck:
                unsaved.add(name)
        elif name in times and _was_disabled(rules, stopped - times[name]):
            states[name] = rules.receive(states[name], Started(), times[name], ())[0]
        _found_files(store, rules, states[name], stopped)
    if anchor.largest_step:
        warn_of_step(anchor.largest_step)
    return Loaded(states, stopped, max([stopped, *times.values()]), unsaved)


def warn_of_step(seconds: float) -> None:
    log.warning("the clock went back %.1f days; every stored time moves with it", -seconds / DAY)


class _Anchor:
    """Brings back to the clock what was saved more than a day ahead of it.

    Files that were saved together move together. One can be on its own, though: its actor was
    disabled, it was copied in, or a crash came between the writing of two files.
    """

    def __init__(self, times: list[float], now: float) -> None:
        self._times, self._now = times, now
        self.largest_step = 0.0

    def step_for(self, saved_at: float) -> float:
        reach = max([saved_at, *self._times[:1]]) + DAY  # every checkpoint writes the first file
        latest = max(at for at in (saved_at, *self._times) if at <= reach)
        if saved_at <= self._now or latest <= self._now + DAY:
            return 0.0
        self.largest_step = min(self.largest_step, self._now - latest)
        return self._now - latest


def _anchored(rules: Dlc, deck: Cards, anchor: _Anchor) -> Cards:
    tables = dict(deck.instances)
    for card_id, table in deck.instances.items():
        if step := anchor.step_for(table.at):
            tables |= rules.shift(Cards({card_id: table}), step).instances
    return Cards(tables)


def _was_disabled(rules: AnyRules, behind: float) -> bool:
    """Whether it missed samples, so that the activity it last heard of did not go on since."""
    return ROUTES.index[rules.name] in ROUTES.hearers[Sample] and behind > (rules.period or 0)


def _found_files(store: Store, rules: AnyRules, state: Any, stopped: float) -> None:
    """A commit changes only files that exist, so that recovery never undoes a deletion."""
    needed = {}
    if isinstance(rules, Dlc):
        needed = {
            p: d for table in state.instances.values() for p, d in rules.documents(table).items()
        }
    elif rules.commits and store.size(rules.paths[0]) is None:
        needed = {rules.paths[0]: rules.head(state, stopped)}
    for path, document in needed.items():
        if store.size(path) is None:
            store.write(path, documents.encode(document))


def _read(rules: AnyRules, now: float, found: Mapping[str, Document]) -> tuple[Any, float | None]:
    main = found.get(rules.paths[0], {})
    stamps = (main[key] for key in ("saved_at", "last_read", "updatedAt") if main.get(key))
    return rules.load(found, now), next(map(instant_of, stamps), None)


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
        _read(rules, now, {HORMONE_PATH: document})
    except (OSError, StoreError, *documents.WRONG_SHAPE):
        log.warning("%s cannot be read, so the hormones start afresh", shared)
        return
    store.write(HORMONE_PATH, data)
    log.warning("the hormones start from a copy of %s", shared)
