"""Watches a few folders for changes, from a thread of its own.

A path cannot be added to a running watcher, each one takes two threads, and setting one up holds
the interpreter's lock throughout. So a watcher covers only the most active folders, without their
subfolders, and a process has only a few watchers.

On Windows a watched folder cannot be renamed, and on macOS each path restarts the stream. Both
watch a tree at no further cost, so there one watch on the root covers everything.
"""

import logging
import os
import platform
import re
import sys
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import trio

from vagus.bus import limits
from vagus.live.threads import WAITERS

THREAD_NAME = "vagus.watcher"
PAUSE = 0.2  # seconds between two batches
QUIET_PAUSE, QUIET_AFTER = 0.6, 25  # the same, after so many empty ones
WATCHES_TREES = sys.platform in ("darwin", "win32")
OnChange = Callable[[set[str], bool], None]

_watcher_quota = threading.BoundedSemaphore(limits.WATCHERS)
# The library logs every batch, which would fill the host's log.
logging.getLogger("watchfiles.main").addFilter(lambda record: record.threadName != THREAD_NAME)


class Watcher:
    """Calls `changed` on the loop with the changed folders, and whether to scan them all.

    `skipped` tells the folders that never matter.
    `failure` says why it is not watching, if it cannot.
    """

    def __init__(self, root: Path, changed: OnChange, skipped: Callable[[str], bool]) -> None:
        self.recursive = WATCHES_TREES
        self.folders: frozenset[str] = frozenset()  # It is emptied when watches are lost.
        self.failure: str | None = None
        self._root = root
        self._changed, self._skipped = changed, skipped
        self._refused: frozenset[str] = frozenset()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def needs(self, most_active: Collection[str]) -> frozenset[str]:
        """The folders to watch. WSL hears of no change on a drive of Windows, so none there."""
        in_wsl = "microsoft-standard" in platform.release().lower()
        if not most_active or (in_wsl and re.match(r"/mnt/[a-z](/|$)", str(self._root))):
            return frozenset()
        return frozenset([""] if self.recursive else most_active)

    async def watch(self, folders: Collection[str]) -> None:
        """Watches these in place of the earlier ones. They count as changed once it listens."""
        await self.stop()
        self.folders = frozenset(folders)
        if not folders:
            return
        if not _watcher_quota.acquire(blocking=False):
            self.failure = f"this process runs {limits.WATCHERS} watchers already"
            return
        self._stop.clear()
        token = trio.lowlevel.current_trio_token()

        def notify(folders: set[str], rules_changed: bool) -> None:
            token.run_sync_soon(self._changed, folders, rules_changed)

        thread = threading.Thread(None, self._run, THREAD_NAME, (notify,), daemon=True)
        try:
            thread.start()
        except RuntimeError as error:
            _watcher_quota.release()
            self.failure = str(error)
        else:
            self._thread = thread

    async def stop(self) -> None:
        """Ends the thread and waits for it, even if the caller is cancelled."""
        if thread := self._thread:
            self._stop.set()
            with trio.CancelScope(shield=True):
                await WAITERS.run(thread.join)
            self._thread = None

    def _run(self, notify: OnChange) -> None:
        folders = self.folders
        try:
            self._listen(notify)
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            if folders == self._refused:  # The first time, a folder may only have moved.
                self.failure = _cause_of(error)
            self._refused = folders
        except Exception as error:
            if "decode path" not in str(error):  # A name that is not UTF-8 is no failure.
                self.failure = _cause_of(error)
        finally:
            _watcher_quota.release()
        if not self._stop.is_set():
            self.folders = frozenset()
            with suppress(trio.RunFinishedError):
                notify(set(folders), False)

    def _listen(self, notify: OnChange) -> None:
        """Returns when it is stopped, or when a folder was replaced and has lost its watch."""
        import watchfiles

        folders = {str(self._root / folder): folder for folder in self.folders}
        changed, scan_all = set(self.folders), self.recursive
        # Under WSL the library would poll every file, which takes a seventh of a core.
        polling = None if os.environ.get("WATCHFILES_FORCE_POLLING") else False
        # The first batch tells that it listens, so that nothing falls between scan and watch.
        # `ignore_permission_denied` would hide every other error too, even the limit of watches.
        batches = watchfiles.watch(
            *folders, watch_filter=None, recursive=self.recursive, force_polling=polling,
            debounce=50, step=1, rust_timeout=1, yield_on_timeout=True,
            ignore_permission_denied=False,
        )  # fmt: skip
        empty = 0
        for batch in batches:
            empty = 0 if batch else empty + 1
            self.failure, self._refused = None, frozenset()
            for _, path in batch:
                parent, name = os.path.split(path)
                if (folder := folders.get(parent) or self._folder_at(parent)) is not None:
                    changed.add(folder)
                    scan_all |= name == ".gitignore"
                if path in folders:
                    changed.add(folders[path])
            if changed:
                notify(changed, scan_all)
                changed, scan_all = set(), False
            if any(path in folders for kind, path in batch if kind != watchfiles.Change.modified):
                return
            # Changes gather meanwhile. Nothing could cut short a sleep inside the library.
            if self._stop.wait(PAUSE if empty < QUIET_AFTER else QUIET_PAUSE):
                return

    def _folder_at(self, path: str) -> str | None:
        """The folder as the index names it, or None if no change in it matters."""
        if not Path(path).is_relative_to(self._root):
            return None
        folder = "".join(f"{name}/" for name in Path(path).relative_to(self._root).parts)
        watched = folder in self.folders or (self.recursive and not self._skipped(folder))
        return folder if watched else None


def _cause_of(error: Exception) -> str:
    """The error without the path at which it gave up, which differs from one try to the next."""
    return str(error).partition(" about [")[0].rstrip(".")
