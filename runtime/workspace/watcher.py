"""Hears of changes in a few folders, from a thread of its own.

A path cannot be added to a running watcher, and each one is costly to set up and takes two threads.
So a watcher covers only lively folders, not their subfolders, and a process has only a few.
"""

import os
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import trio

from vagus.bus import limits

_places = threading.BoundedSemaphore(limits.WATCHERS)


class Watcher:
    def __init__(self, root: Path, changed: Callable[[set[str], bool], None]) -> None:
        """`changed` gets, on the loop, the folders with news, and whether `.gitignore` is one."""
        self.folders: frozenset[str] = frozenset()
        self.failure: str | None = None
        self._root = root
        self._changed = changed
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    async def watch(self, folders: Collection[str]) -> None:
        """Watches these in place of the earlier ones. They count as changed once it listens."""
        await self.stop()
        self.folders, self.failure = frozenset(folders), None
        if not _places.acquire(blocking=False):
            self.failure = f"this process runs {limits.WATCHERS} watchers already"
            return
        self._stop = threading.Event()
        arguments = (self._stop, trio.lowlevel.current_trio_token())
        self._thread = threading.Thread(None, self._run, "vagus.watcher", arguments, daemon=True)
        self._thread.start()

    async def stop(self) -> None:
        if thread := self._thread:
            self._stop.set()
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(thread.join)
            self._thread = None
            _places.release()

    def _run(self, stop: threading.Event, token: trio.lowlevel.TrioToken) -> None:
        with suppress(trio.RunFinishedError):
            try:
                self._listen(stop, token)
            except FileNotFoundError:  # a folder has gone since the scan
                gone, self.folders = set(self.folders), frozenset()
                token.run_sync_soon(self._changed, gone, False)
            except Exception as error:
                self.failure = str(error)
                token.run_sync_soon(self._changed, set(), False)

    def _listen(self, stop: threading.Event, token: trio.lowlevel.TrioToken) -> None:
        import watchfiles

        folders = {str(self._root / folder): folder for folder in self.folders}
        gitignore, changed = str(self._root / ".gitignore"), set(self.folders)
        # The first, short wait tells that it listens, so that nothing falls between scan and watch.
        batches = watchfiles.watch(
            *folders, watch_filter=None, recursive=False, debounce=500, step=100,
            rust_timeout=300, yield_on_timeout=True, stop_event=stop, ignore_permission_denied=True,
        )  # fmt: skip
        for batch in batches:
            paths = {path for _, path in batch}
            parents = {os.path.dirname(path) for path in paths}
            changed.update(folders[parent] for parent in parents if parent in folders)
            if changed:
                token.run_sync_soon(self._changed, changed, gitignore in paths)
                changed = set()
