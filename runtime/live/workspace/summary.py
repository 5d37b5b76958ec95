"""Reduces what is known of a workspace's files to the message that the pulse gets."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import groupby
from operator import attrgetter

from vagus.actors.locale import DAY, MINUTE
from vagus.actors.senses.workspace_pulse import PulseSettings
from vagus.bus.messages import ChangedFile, Files
from vagus.core.engine import Engine

LISTED = 20
BY_TIME = attrgetter("mtime", "path")


def horizon(being_time: float, now: float, settings: PulseSettings) -> float:
    """No mark after `being_time` that will be sampled counts a file older than this."""
    return max(min(being_time, now), now - DAY) - settings.window * MINUTE


def first_horizon(engine: Engine, now: float) -> float:
    """At an opening. A new being rebuilds the day before its birth, so needs that day's files."""
    pulse = engine.actor("workspace_pulse")
    is_new = pulse.state == pulse.rules.start(now)
    return horizon(now - DAY if is_new else engine.now, now, pulse.rules.settings)


def thin(mtimes: Sequence[float], settings: PulseSettings) -> list[float]:
    """Drops sorted mtimes that no count can miss, as enough on both sides of them are kept."""
    full, span = settings.full_activity_files, min(settings.period, settings.window * MINUTE)
    kept: list[float] = []
    for _, group in groupby(mtimes, lambda mtime: mtime // span):
        times = list(group)
        kept += times if len(times) <= 2 * full else times[:full] + times[-full:]
    return kept


def summarize(
    changed: Iterable[ChangedFile],
    older: float | None,
    now: float,
    settings: PulseSettings,
    *,
    file_count: int,
    truncated: bool = False,
    watched: bool = True,
) -> Files:
    """`changed` has the files since the horizon, and `older` is the newest mtime before it."""
    files = list(changed)
    past = sorted(file.mtime for file in files if file.mtime <= now)
    future = sorted(file.mtime for file in files if file.mtime > now)
    mtimes = [*([] if older is None else [older]), *thin(past, settings), *thin(future, settings)]
    since = now - settings.window * MINUTE
    recent = nlargest(LISTED, (f for f in files if since < f.mtime <= now), key=BY_TIME)
    return Files(tuple(mtimes), file_count, truncated, tuple(recent), watched)
