"""The lock files that keep a second being out of a state folder, or out of a card's."""

import os
from pathlib import Path

import filelock

from vagus.bus.errors import LockedError
from vagus.persistence import disk

LOCK_PATH = "journal/lock"
CARD_LOCK = "state/.lock"  # It lies in the folder of a card that is kept in place.


class Lock:
    """Making one takes it, or raises `LockedError`. Any thread may release it."""

    def __init__(self, path: str) -> None:
        disk.make_folder(Path(path).parent)
        self._lock = filelock.FileLock(path, timeout=0, mode=0o600, thread_local=False)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise LockedError(f"{path} is held") from None
        self._path, self._inode = path, os.stat(path).st_ino

    @property
    def vanished(self) -> bool:
        """Whether its file was deleted, moved or replaced, so that it keeps nobody out."""
        try:
            return os.stat(self._path).st_ino != self._inode
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)

    def release(self) -> None:
        self._lock.release()
