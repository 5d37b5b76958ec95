"""Brings the actors' states out of a store, after a clean stop, a crash or an older plugin."""

import logging
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from vagus.actors.hormone.actor import PATH as HORMONE_PATH
from vagus.actors.locale import Locale
from vagus.actors.rules import Rules, instant_of
from vagus.actors.wiring import ACTORS
from vagus.config import Setup
from vagus.persistence import documents
from vagus.persistence.commit import Document
from vagus.persistence.store import Store

AnyRules = Rules[Any, Any, Any]
log = logging.getLogger("vagus")


class Loaded(NamedTuple):
    states: dict[str, Any]
    stopped: float  # the senses' marks have been lived up to here
    latest: float  # nothing stored is later than this
    fresh: list[str]  # the actors that had no file


def make_actors(setup: Setup) -> list[AnyRules]:
    settings = setup.settings
    locale = Locale(setup.zone, settings.general.language)
    return [actor(settings.tables[name], locale) for name, actor in ACTORS.items()]


def refuse_newer_files(store: Store, actors: Sequence[AnyRules]) -> bool:
    """Call it before anything is changed. Tells whether Vagus has written any of the files."""
    ours = False
    for path in (path for rules in actors for path in rules.paths):
        document = documents.parse(store.read(path) or b"") or {}
        documents.refuse_newer(document.get("version"), path)
        ours = ours or "exact" in document
    return ours


def load(store: Store, actors: Sequence[AnyRules], now: float) -> Loaded:
    states, times, fresh = {}, {}, []
    for rules in (rules for rules in actors if rules.paths):
        read = partial(_read, rules, now)
        (states[rules.name], saved_at), found = documents.load(store, rules.paths, read)
        if saved_at is not None:
            times[rules.name] = saved_at
        if rules.paths[0] not in found:
            fresh.append(rules.name)
    # The hormones have no marks to miss, and their file may come from another workspace.
    stopped = next((at for name, at in times.items() if name != "hormone"), now)
    return Loaded(states, stopped, max([stopped, *times.values()]), fresh)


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
        if "exact" in document:  # another being's, whose workspace is the home folder
            return
        _read(rules, now, {HORMONE_PATH: document})
    except (OSError, *documents.WRONG_SHAPE):
        log.warning("%s cannot be read, so the hormones start afresh", shared)
        return
    store.write(HORMONE_PATH, data)
    log.warning("the hormones start from a copy of %s", shared)
