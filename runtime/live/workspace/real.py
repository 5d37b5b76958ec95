"""A workspace on disk: scanned whole before each sample, and watched in between.

The folders that have no watch get a glance instead, which sees files come and go but not edits.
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

SHORTEST_GLANCE_PERIOD = 1.5
GLANCE_SHARE = 0.004  # of one core


class RealWorkspace:
    def __init__(
        self, root: Path, own: Callable[[], Iterable[Path]], clock: Callable[[], float]
    ) -> None:
        self.watcher = Watcher(root, self._note)
        self.news = trio.Event()
        self.scan_seconds = 0.0
        self._clock = clock
        self._index = Index(root, own)
        self._scanning = trio.Lock()
        self._surveyed_at: float | None = None
        self._changed: set[str] = set()
        self._rules_changed = False
        self._liveliest: list[str] = []
        self._next_glance = 0.0

    def is_stale(self, now: float, settings: PulseSettings) -> bool:
        return self._surveyed_at is None or abs(now - self._surveyed_at) > settings.period

    async def survey(self, since: float, now: float, settings: PulseSettings) -> Files:
        started = trio.current_time()
        files = await self._in_thread(None, since, now, settings)
        self._surveyed_at, self.scan_seconds = now, trio.current_time() - started
        return files

    async def follow_news(self, since: float, now: float, settings: PulseSettings) -> Files:
        """Looks again at the folders in which the watcher heard something."""
        changed, self._changed, self.news = self._changed, set(), trio.Event()
        if self._rules_changed:
            self._rules_changed = False
            return await self.survey(since, now, settings)
        return await self._in_thread(changed, since, now, settings)

    async def keep_watching(self, retry: bool) -> None:
        """Moves the watcher to the liveliest folders. One that failed is tried again on `retry`."""
        watcher = self.watcher
        if retry if watcher.failure else watcher.folders != set(self._liveliest):
            await watcher.watch(self._liveliest)

    @property
    def next_glance(self) -> float:
        """On trio's clock. Never, while every folder is watched."""
        covered = len(self._watched) >= self._index.folder_count
        return math.inf if covered else self._next_glance

    async def glance(self) -> None:
        """Makes news of the changed folders among those that are not watched."""

        def look() -> tuple[set[str], float]:
            started = time.thread_time()
            found = self._index.stirred(self._watched, check_cancelled)
            return found, time.thread_time() - started

        async with self._scanning:
            found, cost = await SCANNERS.run(look)
        self._next_glance = trio.current_time() + max(SHORTEST_GLANCE_PERIOD, cost / GLANCE_SHARE)
        if found:
            self._note(found, False)

    @property
    def _watched(self) -> frozenset[str]:
        return frozenset() if self.watcher.failure else self.watcher.folders

    def _note(self, folders: set[str], rules_changed: bool) -> None:
        self._changed |= folders
        self._rules_changed |= rules_changed
        self.news.set()

    async def _in_thread(
        self, folders: set[str] | None, since: float, now: float, settings: PulseSettings
    ) -> Files:
        def look() -> Files:
            index, check = self._index, check_cancelled
            if folders is None:
                self._surveyed_at = None  # until it is done: it may be cancelled half way
                index.scan_all(since, now, check)
            else:
                index.scan(folders, since, now, check)
            self._liveliest = index.liveliest()
            return index.files(since, max(now, self._clock()), settings, not self.watcher.failure)

        async with self._scanning:
            return await SCANNERS.run(look)
