"""The last days of a stored being, from its journal or else from its state files."""

import math
from typing import Any

from vagus.actors.hormone.levels import HORMONES
from vagus.actors.hormone.state import ROW
from vagus.actors.locale import DAY, MINUTE
from vagus.bus.errors import InputError
from vagus.config.setup import Setup
from vagus.core.engine import Engine
from vagus.core.graph import Graph
from vagus.core.records import Gap
from vagus.history.replay import Progress
from vagus.history.timeline import Timeline
from vagus.persistence.store import Store
from vagus.storage.journal import JournalFile, journal_files
from vagus.storage.journal_reader import NO_JOURNAL, SWITCHED_OFF, covering, read_pages
from vagus.storage.restore import read_saved, with_bundled


def lately(
    store: Store,
    setup: Setup,
    now: float,
    days: float = math.inf,
    until: float = math.inf,
    progress: Progress = iter,
) -> tuple[Timeline, list[str]]:
    """The days up to the last that is known of the being, and notes on what could not be read."""
    graph = Graph(with_bundled(setup))
    keeping, locale = graph.tables["journal"].enabled, graph.locale
    saved = read_saved(store, graph)
    found = covering(journal_files(store), -math.inf, math.inf) if keeping else []
    known = [*(at for _, at in saved.values()), *_last_times(store, found)]
    end = min(until, max(known, default=now))
    if found and end < found[0].start:
        raise InputError(f"the journal begins at {locale.local(found[0].start):%Y-%m-%d %H:%M:%S}")
    notes = []
    if found:
        start = min(max(end - days * DAY, found[0].start), end - MINUTE)
        timeline = Timeline(start, end).live(store, progress)
        notes = [damage.told(locale) for damage in timeline.damage]
        if timeline.began is not None:
            return timeline, notes
    notes = notes or [locale.say(NO_JOURNAL if keeping else SWITCHED_OFF)]
    return _from_files(saved, graph, days, max(known, default=now)), notes


def _last_times(store: Store, found: list[JournalFile]) -> list[float]:
    times = []
    for page in read_pages(store, found[-1:], []):
        times.append(page.at)
        times += [one.until if isinstance(one, Gap) else at for at, one in page.entries[-1:]]
    return times


def _from_files(
    saved: dict[str, tuple[Any, float]], graph: Graph, days: float, end: float
) -> Timeline:
    """The last values, and before them the changes that the hormones' own file lists."""
    history = saved["hormone"][0].history if "hormone" in saved else b""
    rows = [row for row in ROW.iter_unpack(history) if end - days * DAY <= row[0] <= end]
    timeline = Timeline(min([end - MINUTE, *(row[0] for row in rows)]), end)
    timeline.engine = Engine(graph, {name: state for name, (state, _) in saved.items()}, end)
    for at, *values in rows:
        for name, value in zip(HORMONES, values, strict=False):
            timeline.curves[name].append((at, value))
    timeline.sample(end)
    return timeline
