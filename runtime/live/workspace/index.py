"""What is known of a real workspace: for each folder a count, and the files that changed lately.

It reads names, sizes and mtimes, follows no link, and blocks, so it is used from a thread.
"""

import math
import os
from collections.abc import Callable, Container, Iterable
from heapq import nlargest
from pathlib import Path
from stat import S_ISDIR

from msgspec import Struct

from vagus.actors.locale import DAY
from vagus.actors.senses.workspace_pulse import PulseSettings
from vagus.bus import limits
from vagus.bus.messages import ChangedFile, Files
from vagus.live.workspace.ignoring import FolderRules, IgnoreRules
from vagus.live.workspace.summary import summarize
from vagus.persistence.text import well_formed

Check = Callable[[], None]  # It raises if the work is no longer wanted.


class Folder(Struct, gc=False):
    """What the last scan found directly in one folder."""

    file_count: int
    changed: tuple[tuple[str, int, float], ...]  # Each recent file has its name, size and mtime.
    older: float | None  # This is the newest mtime among the other files.
    touched: float  # This is the newest mtime of the folder or any file in it.
    subfolders: tuple[str, ...]
    stamp: int  # It changes when an entry is added, removed or renamed.
    readable: bool


class Index:
    """The folders under `root`. `own` gives those that the being writes to, which are left out."""

    def __init__(self, root: Path, own: Callable[[], Iterable[Path]]) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")
        self._own = own
        self._rules: IgnoreRules  # Each whole scan reads them anew, off the event loop.
        self._folders: dict[str, Folder] = {}  # A key ends in a slash, but the root is "".
        self._file_count = 0
        self._truncated = False

    def scan_all(self, since: float, now: float, check: Check) -> None:
        """Reads the whole workspace anew. Files changed after `since` are listed one by one."""
        self._rules = IgnoreRules(self.root, self._own())
        self._folders, self._file_count, self._truncated = {}, 0, False
        self.scan([""], since, now, check)

    def scan(self, folders: Iterable[str], since: float, now: float, check: Check) -> None:
        """Reads these folders again, and every folder that is new beneath them."""
        # Subfolders come before their parents, which may then drop them.
        waiting = sorted((p for p in folders if p in self._folders or not p), reverse=True)
        for path in waiting:  # It goes breadth first, so a truncated scan keeps the top.
            before = self._folders.pop(path, None)
            self._file_count -= before.file_count if before else 0
            if (
                self._file_count >= limits.WORKSPACE_FILES
                or len(self._folders) >= limits.WORKSPACE_FOLDERS
            ):
                self._truncated = True
                continue
            folder = self._folders[path] = self._read(path, since, now, check)
            self._file_count += folder.file_count
            waiting += [sub for sub in folder.subfolders if sub not in self._folders]
            self._drop(set(before.subfolders) - set(folder.subfolders) if before else ())

    def _drop(self, paths: Iterable[str]) -> None:
        waiting = list(paths)
        for path in waiting:
            if folder := self._folders.pop(path, None):
                self._file_count -= folder.file_count
                waiting += folder.subfolders

    def _read(self, path: str, since: float, now: float, check: Check) -> Folder:
        subfolders: list[str] = []
        changed, count, older, touched = [], 0, None, 0.0
        room = limits.WORKSPACE_FILES - self._file_count
        check()
        stamp, readable = 0, True
        try:
            own = os.lstat(self._absolute(path))
            stamp, touched = _stamp_of(own), own.st_mtime
            if not S_ISDIR(own.st_mode):  # A link has taken its place since it was listed.
                raise NotADirectoryError
            rules = self._rules.enter(path)
            with os.scandir(self._absolute(path)) as entries:
                for number, entry in enumerate(entries, 1):
                    if not number % 512:
                        check()
                    if count >= room or len(subfolders) >= limits.WORKSPACE_FOLDERS:
                        self._truncated = True
                        break
                    if entry.is_dir(follow_symlinks=False):
                        if not rules.skips_folder(entry.name):
                            subfolders.append(f"{path}{entry.name}/")
                    elif status := _file_status(entry, rules):
                        count += 1
                        mtime = round(status.st_mtime, 3)
                        if mtime <= since:
                            older = mtime if older is None or mtime > older else older
                        elif mtime <= now + DAY:  # A later one is rescanned before it counts.
                            changed.append((entry.name, status.st_size, mtime))
        except OSError:
            readable = False  # It may also have gone since it was listed.
        times = (touched, older or 0.0, *(mtime for _, _, mtime in changed))
        touched = max((mtime for mtime in times if mtime <= now + 60), default=0.0)
        return Folder(count, tuple(changed), older, touched, tuple(subfolders), stamp, readable)

    def never_scans(self, path: str) -> bool:
        """Whether a change in this folder can be passed over. It is known after the first scan."""
        return self._rules.never_scans(path)

    def _absolute(self, path: str) -> str:
        return self._prefix + path[:-1]  # With its slash, a link would be followed.

    def changed_folders(self, watched: Container[str], check: Check) -> set[str]:
        """The folders not `watched` whose entries have changed. It costs one `stat` a folder."""
        found = set()
        for number, (path, folder) in enumerate(self._folders.items()):
            if not number % 512:
                check()
            if path not in watched:
                try:
                    stamp = _stamp_of(os.lstat(self._absolute(path)))
                except OSError:
                    stamp = 0
                if stamp != folder.stamp:
                    found.add(path)
        return found

    @property
    def folder_count(self) -> int:
        """How many folders are known."""
        return len(self._folders)

    def files(self, since: float, now: float, settings: PulseSettings, watched: bool) -> Files:
        """The message that tells the pulse what is known."""
        changed, olders = [], []
        for path, folder in self._folders.items():
            if folder.older is not None:
                olders.append(folder.older)
            for name, size, mtime in folder.changed:
                if mtime <= since:
                    olders.append(mtime)
                else:
                    changed.append(ChangedFile(well_formed(path + name), size, mtime))
        older = max(max(olders), 0.0) if olders else None
        return summarize(
            changed, older, now, settings,
            file_count=self._file_count, truncated=self._truncated, watched=watched,
        )  # fmt: skip

    def most_active(self) -> list[str]:
        """The folders most worth watching: the root, and those touched last."""
        touched = {
            path: folder.touched if path else math.inf
            for path, folder in self._folders.items()
            if folder.readable and (path.isascii() or path == well_formed(path))
        }
        return nlargest(limits.WATCHED_FOLDERS, touched, touched.__getitem__)


def _stamp_of(status: os.stat_result) -> int:
    return hash((status.st_ino, status.st_mtime_ns, status.st_ctime_ns))


def _file_status(entry: os.DirEntry[str], rules: FolderRules) -> os.stat_result | None:
    try:
        if entry.is_file(follow_symlinks=False) and not rules.skips_file(entry.name):
            return entry.stat(follow_symlinks=False)
    except OSError:
        pass  # It has gone since it was listed.
    return None
