"""The store in a folder on disk, which only its owner can read."""

import errno
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import filelock

from vagus.bus.errors import LockedError
from vagus.persistence.holder import HOLDER_PATH, read_holder
from vagus.persistence.stamps import Stamps

LOCK_PATH = "journal/lock"
CARD_LOCK = "state/.lock"  # It lies in the folder of a card that is kept in place.
OWN_FOLDERS = ("sensory", "hormone", "cards", "memory", "journal")
RENAME_RETRIES = 50 if sys.platform == "win32" else 0
WRITING = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)


class FileStore:
    """A `Store` in the folder `root`, which only its owner can read.

    Making one touches nothing: a being creates the folder when it opens. A failing method raises
    `OSError`.
    """

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).absolute()
        self._prefix = f"{self.root}{os.sep}"
        self._lock: filelock.BaseFileLock | None = None
        self._mounts: dict[str, Path] = {}
        self._card_locks: dict[Path, filelock.BaseFileLock] = {}
        self._unsynced: set[str] = set()
        self._syncing = threading.Lock()
        self._lock_inode = 0
        self._contact: dict[str, object] = {}
        self._stamps: Stamps | None = None
        self._forfeited = False

    def acquire(self) -> None:
        """Creates and locks the folder, or raises `LockedError`, naming the process that has it."""
        self._lock = self._take_lock()
        try:
            self._stamps = Stamps(self._prefix)
            self._prepare_folder()
        except BaseException:
            self.release()
            raise

    def _take_lock(self) -> filelock.BaseFileLock:
        _make_folder(self.root / "journal")
        if not (lock := _try_lock(self.root / LOCK_PATH)):
            holder = read_holder(self.root)
            who = (
                f"process {holder['pid']} ({holder.get('program')})"
                if "pid" in holder
                else "a process"
            )
            raise LockedError(f"{self.root} is held by {who}")
        self._lock_inode = os.stat(self.root / LOCK_PATH).st_ino
        return lock

    def _prepare_folder(self) -> None:
        self.announce(**self._contact)
        for folder in (self.root / name for name in OWN_FOLDERS):
            if folder.is_dir():
                folder.chmod(0o700)  # The older plugins left theirs readable by all.
        if self.size(".gitignore") is None:
            self.write(".gitignore", b"*\n")

    def announce(self, **contact: object) -> None:
        """Records in the folder that this process holds it, and how others can reach it."""
        self._contact = contact
        folder = os.stat(self.root)  # Its identity voids the record in a copy of the folder.
        holder = {"pid": os.getpid(), "program": Path(sys.argv[0]).name} | contact
        holder |= {"folder": [folder.st_dev, folder.st_ino], "root": str(self.root)}
        self._put(HOLDER_PATH, json.dumps(holder).encode(), sync=False)

    def release(self) -> None:
        """Gives up what `acquire` took, so that another being can open the store."""
        if self._lock:
            with suppress(OSError):
                self.delete(HOLDER_PATH)
            self._lock.release()
            self._lock, self._contact, self._forfeited = None, {}, False
            self.mount({})

    @property
    def vanished(self) -> bool:
        """Whether the folder was deleted, moved or replaced while it was held."""
        if self._forfeited:
            return True
        try:
            return bool(self._lock) and os.stat(self._prefix + LOCK_PATH).st_ino != self._lock_inode
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)

    def reclaim(self, prepare: Callable[[], object] = lambda: None) -> None:
        """Takes the folder again after it has vanished, and then calls `prepare`.

        If that fails, it is still `vanished`. If somebody else has used the folder or put other
        state there, this raises `LockedError`, now and until `release`.
        """
        lost, inode = self._lock, self._lock_inode
        assert lost
        try:
            self._refuse_foreign()  # before the lock, which leaves a file there
            if not self.root.parent.is_dir():  # A workspace that is gone must not be made again.
                cause = "No such file or directory: it was moved or deleted"
                raise OSError(errno.ENOENT, cause, str(self.root.parent))
            self._lock = self._take_lock()
            try:
                self._refuse_foreign()
                self._prepare_folder()
                for folder in [f for f in self._card_locks if not (f / CARD_LOCK).exists()]:
                    self._card_locks.pop(folder).release()
                prepare()
            except BaseException:
                self._lock.release()
                self._lock, self._lock_inode = lost, inode
                raise
        except LockedError as error:
            self.forfeit()
            raise LockedError(
                f"{self.root} was deleted, moved or replaced, and is no longer this being's."
                " It saves nothing more: open the being again"
            ) from error
        lost.release()

    def forfeit(self) -> None:
        """Gives up for good a folder that has vanished, and unlocks it wherever it now is."""
        self._forfeited = True
        for lock in filter(None, (self._lock, *self._card_locks.values())):
            lock.release()

    def _refuse_foreign(self) -> None:
        if self._forfeited or (self._stamps and self._stamps.any_foreign()):
            raise LockedError(f"{self.root} holds other state")

    @property
    def mounted(self) -> list[Path]:
        """The folders that `mount` was last given."""
        return list(self._mounts.values())

    def mount(self, folders: Mapping[str, Path]) -> None:
        """Stores the paths with each prefix in another folder, which they cannot leave.

        Raises `LockedError`, and mounts nothing new, if another being keeps a card there.
        """
        mounts = {prefix: folder.resolve() for prefix, folder in folders.items()}
        for folder in set(mounts.values()) - self._card_locks.keys():
            _make_folder((path := Path(_inside(folder, CARD_LOCK))).parent)
            if not (lock := _try_lock(path)):
                raise LockedError(
                    f"the card {folder} is held by another being with in_place = true"
                )
            self._card_locks[folder] = lock
        self._mounts = mounts
        for folder in self._card_locks.keys() - mounts.values():
            self._card_locks.pop(folder).release()

    def read(self, path: str, offset: int = 0) -> bytes | None:
        """Returns the file's bytes from `offset` on, or None if there is no such file."""
        try:
            with open(self._locate(path), "rb") as file:
                file.seek(offset)
                return file.read()
        except FileNotFoundError:
            return None

    def size(self, path: str) -> int | None:
        """Returns the file's length in bytes, or None if there is no such file."""
        try:
            return os.stat(self._locate(path)).st_size
        except FileNotFoundError:
            return None

    def names(self, folder: str) -> list[str]:
        """Returns the sorted names of the files directly in `folder`, which need not exist."""
        try:
            with os.scandir(self._locate(folder)) as entries:
                return sorted(entry.name for entry in entries if entry.is_file())
        except FileNotFoundError:
            return []

    def paths(self, prefix: str) -> list[str]:
        """Returns the sorted paths of all files under `prefix`, a folder with a final slash."""
        found = set()
        for top in (prefix, *(mount for mount in self._mounts if mount.startswith(prefix))):
            for folder, _, names in os.walk(start := self._locate(top)):
                found |= {Path(top, os.path.relpath(folder, start), n).as_posix() for n in names}
        return sorted(found)

    def write(self, path: str, data: bytes) -> None:
        """Creates or replaces the file in one step, and flushes it to the disk."""
        self._put(path, data, sync=True)

    def append(self, path: str, data: bytes) -> None:
        """Adds all of `data` to the end of the file, or none of it. Creates a missing file."""
        self._unsynced.add(self._change(path, _write, data, os.O_APPEND))

    def sync(self) -> None:
        """Flushes to the disk all that was appended so far."""
        with self._syncing:  # No caller may return while another is still flushing its file.
            targets = list(self._unsynced)
            self._unsynced.difference_update(targets)  # An append may add one back meanwhile.
            try:
                for target in targets:
                    with suppress(FileNotFoundError):
                        _flush(target, os.O_WRONLY)
                for folder in set(map(os.path.dirname, targets)):
                    with suppress(FileNotFoundError):
                        _flush_folder(folder)
            except OSError:
                self._unsynced.update(targets)
                raise

    def delete(self, path: str) -> None:
        """Removes the file, if there is one."""
        self._check_held()
        with suppress(FileNotFoundError):
            os.unlink(self._locate(path))

    def _locate(self, path: str) -> str:
        for prefix, folder in self._mounts.items():
            if path.startswith(prefix):
                return _inside(folder, path.removeprefix(prefix))
        return self._prefix + path

    def _put(self, path: str, data: bytes, sync: bool) -> None:
        target = self._change(path, self._replace, data, sync)
        if self._stamps:
            self._stamps.note(path)
        if sync:
            _flush_folder(os.path.dirname(target))

    def _replace(self, target: str, data: bytes, sync: bool) -> None:
        draft = f"{target}.draft"
        try:
            _write(draft, data, os.O_TRUNC, sync)
            self._check_held()  # again, as the folder may have changed just before the draft came
            _rename(draft, target)
        except OSError:
            with suppress(OSError):
                os.unlink(draft)
            raise

    def _check_held(self) -> None:
        if self.vanished:
            raise OSError(errno.ENOENT, "the folder was deleted, moved or replaced", str(self.root))

    def _change(self, path: str, how: Callable[..., None], *arguments: object) -> str:
        self._check_held()
        target = self._locate(path)
        try:
            try:
                how(target, *arguments)
            except FileNotFoundError:
                self._check_held()
                _make_folder(Path(target).parent)
                how(target, *arguments)
        except OSError as error:
            error.filename = error.filename or target
            raise
        return target


def _try_lock(path: Path) -> filelock.BaseFileLock | None:
    lock = filelock.FileLock(path, timeout=0, mode=0o600, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        return None
    return lock


def _inside(card: Path, path: str) -> str:
    if not Path(os.path.realpath(card / path)).is_relative_to(card):
        raise OSError(errno.EACCES, "a link leads out of the card", str(card / path))
    return str(card / path)


def _write(target: str, data: bytes, flags: int, sync: bool = False) -> None:
    """Writes all of `data`, or takes back the part that was written."""
    file, written = os.open(target, WRITING | flags, 0o600), 0
    try:
        while written < len(data):
            written += os.write(file, data[written:])
        if sync:
            os.fsync(file)
    except OSError:
        if written:
            os.ftruncate(file, os.fstat(file).st_size - written)
        raise
    finally:
        os.close(file)


def _make_folder(folder: Path) -> None:
    """Creates it with its parents, which `mkdir(parents=True)` would leave open to others."""
    if not folder.is_dir():
        if not os.path.lexists(folder.parent):
            _make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        _flush_folder(str(folder.parent))


def _flush(target: str, flags: int) -> None:
    file = os.open(target, flags)
    try:
        os.fsync(file)
    finally:
        os.close(file)


def _rename(draft: str, target: str) -> None:
    """Windows refuses while a reader has the target open, as each hook has the holder's record."""
    for _ in range(RENAME_RETRIES):
        with suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(0.01)
    return os.replace(draft, target)


def _flush_folder(folder: str) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder as a file.
        _flush(folder, os.O_RDONLY)
