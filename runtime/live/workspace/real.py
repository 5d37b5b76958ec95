"""A workspace on disk: scanned whole before each sample, and watched in between.

The folders that have no watch are polled instead, which sees files come and go but not edits.
"""

import math
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import trio
from trio.from_thread import check_cancelled

from vagus.actors.senses.workspace_pulse import PulseSettings
from vagus.bus.messages import Files
from vagus.live.threads import SCANNERS
from vagus.live.workspace.index import Index
from vagus.live.workspace.watcher import Watcher

SHORTEST_POLL_PERIOD = 1.5
POLL_SHARE = 0.004  # Polling may take this share of one core.
POLL_SPACING = 0.25  # between the polls of all beings, as even an empty one needs a thread
_last_poll = trio.lowlevel.RunVar("last_poll", -math.inf)


class RealWorkspace:
    """The files under `root`. `own` gives the folders that the being writes to."""

    def __init__(
        self, root: Path, own: Callable[[], Iterable[Path]], clock: Callable[[], float]
    ) -> None:
        self._index = Index(root, own)
        self.watcher = Watcher(root, self._mark_changed, self._index.never_scans)
        self.news = trio.Event()
        self.scan_seconds = 0.0
        self._clock = clock
        self._scanning = trio.Lock()
        self._scanned_at: float | None = None
        self._changed: set[str] = set()
        self._rules_changed = False
        self._most_active: list[str] = []
        self._next_poll = 0.0

    def is_stale(self, now: float, settings: PulseSettings) -> bool:
        """Whether the last whole scan is further off than one sampling period."""
        return self._scanned_at is None or abs(now - self._scanned_at) > settings.period

    async def survey(self, since: float, now: float, settings: PulseSettings) -> Files:
        """Scans the whole workspace, in a thread. Of files before `since`, the newest counts."""
        started = trio.current_time()
        files = await self._in_thread(None, since, now, settings)
        self._scanned_at, self.scan_seconds = now, trio.current_time() - started
        return files

    async def follow_news(self, since: float, now: float, settings: PulseSettings) -> Files:
        """Scans the folders that were reported as changed, or all if a `.gitignore` was."""
        changed, self._changed, self.news = self._changed, set(), trio.Event()
        if self._rules_changed:
            self._rules_changed = False
            return await self.survey(since, now, settings)
        return await self._in_thread(changed, since, now, settings)

    async def keep_watching(self, retry: bool) -> None:
        """Moves the watcher to the most active folders. A failed one is restarted on `retry`."""
        watcher = self.watcher
        wanted = watcher.needs(self._most_active)
        if retry if watcher.failure else watcher.folders != wanted:
            await watcher.watch(wanted)

    @property
    def next_glance(self) -> float:
        """When to poll next, on trio's clock. It is never while every folder is watched."""
        covered = len(self._watched) >= (1 if self.watcher.recursive else self._index.folder_count)
        return math.inf if covered else self._next_poll

    async def glance(self) -> None:
        """Looks for changed folders among those that are not watched, and reports them."""

        def look() -> tuple[set[str], float]:
            started = time.thread_time()
            found = self._index.changed_folders(self._watched, check_cancelled)
            return found, time.thread_time() - started

        async with self._scanning:
            found, cost = await SCANNERS.run(look)
        now = trio.current_time()
        _last_poll.set(turn := max(now, _last_poll.get() + POLL_SPACING))
        self._next_poll = max(turn, now + max(SHORTEST_POLL_PERIOD, cost / POLL_SHARE))
        if found:
            self._mark_changed(found, False)

    @property
    def _watched(self) -> frozenset[str]:
        return frozenset() if self.watcher.failure else self.watcher.folders

    def _mark_changed(self, folders: set[str], rules_changed: bool) -> None:
        self._changed |= folders
        self._rules_changed |= rules_changed
        self.news.set()

    async def _in_thread(
        self, folders: set[str] | None, since: float, now: float, settings: PulseSettings
    ) -> Files:
        def look() -> Files:
            index, check = self._index, check_cancelled
            if folders is None:
                self._scanned_at = None  # The scan may be cancelled half way.
                index.scan_all(since, now, check)
            else:
                index.scan(folders, since, now, check)
            self._most_active = index.most_active()
            return index.files(since, max(now, self._clock()), settings, not self.watcher.failure)

        async with self._scanning:
            return await SCANNERS.run(look)
