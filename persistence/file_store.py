"""The store in a folder on disk, which only its owner can read."""

import errno
import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import filelock

from vagus.bus.errors import LockedError
from vagus.persistence.holder import HOLDER_PATH, read_holder

LOCK_PATH = "journal/lock"
OWN_FOLDERS = ("sensory", "hormone", "cards", "journal")
WRITING = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)

T = TypeVar("T")


class FileStore:
    """The files under `root`. Making one touches nothing; a being creates the folder."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).absolute()
        self._prefix = f"{self.root}{os.sep}"
        self._lock: filelock.BaseFileLock | None = None
        self._mounts: dict[str, Path] = {}
        self._unsynced: set[str] = set()
        self._syncing = threading.Lock()

    def acquire(self) -> None:
        _make_folder(self.root / "journal")
        lock = filelock.FileLock(self.root / LOCK_PATH, timeout=0, mode=0o600, thread_local=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            holder = read_holder(self.root)
            who = f"process {holder['pid']} ({holder.get('program')})" if holder else "a process"
            raise LockedError(f"{self.root} is held by {who}") from None
        self._lock = lock
        try:
            self._furnish()
        except BaseException:
            self.release()
            raise

    def _furnish(self) -> None:
        self.announce()
        for name in OWN_FOLDERS:
            with suppress(FileNotFoundError):
                (self.root / name).chmod(0o700)  # the older plugins left theirs open
        if self.size(".gitignore") is None:
            self.write(".gitignore", b"*\n")

    def announce(self, **how_to_reach: object) -> None:
        note = {"pid": os.getpid(), "program": Path(sys.argv[0]).name} | how_to_reach
        self._replace(self._locate(HOLDER_PATH), json.dumps(note).encode(), lasting=False)

    def release(self) -> None:
        if self._lock:
            if not self.vanished:
                with suppress(OSError):
                    self.delete(HOLDER_PATH)
            self._lock.release()
            self._lock = None

    @property
    def vanished(self) -> bool:
        """Whether the folder was deleted while it was held. Another writer may be there now."""
        return self._lock is not None and read_holder(self.root).get("pid") != os.getpid()

    def reclaim(self) -> None:
        """Takes the folder again after it has vanished. If that fails, it is still `vanished`."""
        lost = self._lock
        assert lost
        lost.release()
        try:
            self.acquire()
        finally:
            self._lock = self._lock or lost

    @property
    def mounted(self) -> list[Path]:
        return list(self._mounts.values())

    def mount(self, prefix: str, folder: Path) -> None:
        """Keeps the paths that start with `prefix` in another folder, which they cannot leave."""
        self._mounts = self._mounts | {prefix: folder.resolve()}

    def read(self, path: str, offset: int = 0) -> bytes | None:
        try:
            with open(self._locate(path), "rb") as file:
                file.seek(offset)
                return file.read()
        except FileNotFoundError:
            return None

    def size(self, path: str) -> int | None:
        try:
            return os.stat(self._locate(path)).st_size
        except FileNotFoundError:
            return None

    def names(self, folder: str) -> list[str]:
        try:
            with os.scandir(self._locate(folder)) as entries:
                return sorted(entry.name for entry in entries if entry.is_file())
        except FileNotFoundError:
            return []

    def write(self, path: str, data: bytes) -> None:
        target = self._locate(path)
        self._in_folder(target, lambda: self._replace(target, data, lasting=True))

    def append(self, path: str, data: bytes) -> None:
        target = self._locate(path)
        file = self._in_folder(target, lambda: os.open(target, WRITING | os.O_APPEND, 0o600))
        try:
            _write_all(file, data)
        finally:
            os.close(file)
        self._unsynced.add(target)

    def sync(self) -> None:
        with self._syncing:  # nobody returns while another thread is still flushing their file
            self._flush_unsynced()

    def _flush_unsynced(self) -> None:
        folders = set()
        for target in list(self._unsynced):
            self._unsynced.discard(target)  # first, as the loop may append meanwhile
            try:
                _flush(target, os.O_WRONLY)
            except FileNotFoundError:
                continue
            except OSError:
                self._unsynced.add(target)
                raise
            folders.add(os.path.dirname(target))
        for folder in folders:
            _flush_folder(folder)

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._locate(path))

    def _locate(self, path: str) -> str:
        for prefix, folder in self._mounts.items():
            if path.startswith(prefix):
                target = folder / path.removeprefix(prefix)
                if not Path(os.path.realpath(target)).is_relative_to(folder):
                    raise OSError(errno.EACCES, "a link leads out of the card", str(target))
                return str(target)
        return self._prefix + path

    def _in_folder(self, target: str, create: Callable[[], T]) -> T:
        try:
            return create()
        except FileNotFoundError:
            if self.vanished:
                raise OSError(errno.ENOENT, "the folder was deleted", str(self.root)) from None
            _make_folder(Path(target).parent)
            return create()

    def _replace(self, target: str, data: bytes, lasting: bool) -> None:
        draft = f"{target}.draft"
        file = os.open(draft, WRITING | os.O_TRUNC, 0o600)
        try:
            try:
                _write_all(file, data)
                if lasting:
                    os.fsync(file)
            finally:
                os.close(file)
            os.replace(draft, target)
        except OSError:
            os.unlink(draft)
            raise
        if lasting:
            _flush_folder(os.path.dirname(target))


def _write_all(file: int, data: bytes) -> None:
    written = 0
    try:
        while written < len(data):
            written += os.write(file, data[written:])
    except OSError:
        if written:
            os.ftruncate(file, os.fstat(file).st_size - written)
        raise


def _make_folder(folder: Path) -> None:
    """`mkdir(parents=True)` would leave the parents open to others."""
    if not folder.parent.is_dir():
        _make_folder(folder.parent)
    folder.mkdir(0o700, exist_ok=True)


def _flush(target: str, flags: int) -> None:
    file = os.open(target, flags)
    try:
        os.fsync(file)
    finally:
        os.close(file)


def _flush_folder(folder: str) -> None:
    if sys.platform != "win32":  # where a folder cannot be opened
        _flush(folder, os.O_RDONLY)
