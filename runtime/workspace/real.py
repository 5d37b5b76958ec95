"""A workspace on disk: scanned whole before each sample, and watched in between."""

from collections.abc import Callable, Iterable
from pathlib import Path

import trio

from vagus.actors.senses.workspace_pulse import PulseSettings
from vagus.bus.letters import Files
from vagus.threads import SCANNERS
from vagus.workspace.index import Index
from vagus.workspace.watcher import Watcher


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

    def _note(self, folders: set[str], rules_changed: bool) -> None:
        self._changed |= folders
        self._rules_changed |= rules_changed
        self.news.set()

    async def _in_thread(
        self, folders: set[str] | None, since: float, now: float, settings: PulseSettings
    ) -> Files:
        def look() -> Files:
            index, check = self._index, trio.from_thread.check_cancelled
            if folders is None:
                self._surveyed_at = None  # until it is done: it may be cancelled half way
                index.scan_all(since, now, check)
            else:
                index.scan(folders, since, now, check)
            self._liveliest = index.liveliest()
            return index.files(since, max(now, self._clock()), settings, not self.watcher.failure)

        async with self._scanning:
            return await trio.to_thread.run_sync(look, limiter=SCANNERS.limiter)
