"""A being's hold on its state folder: it takes it, says so there, and takes it again if it goes."""

import errno
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from vagus.bus.errors import LockedError
from vagus.persistence import disk
from vagus.persistence.holder import HOLDER_PATH, read_holder
from vagus.persistence.locks import LOCK_PATH, Lock
from vagus.persistence.mounts import Mounts
from vagus.persistence.stamps import Stamps
from vagus.persistence.store import SHARING

OWN_FOLDERS = ("sensory", "hormone", "cards", "memory", "journal")


class Claim:
    """What a store holds on this machine's disks. For one that is no folder, that is nothing."""

    root: Path | None = None
    mounts = Mounts()  # only a claim with a root mounts anything

    @property
    def vanished(self) -> bool:
        """Whether the folder was deleted, moved or replaced while it was held."""
        return False

    def announce(self, **contact: object) -> None:
        """Records in the folder that this process holds it, and how others can reach it."""

    def reclaim(self, prepare: Callable[[], object]) -> None:
        """Takes the folder again after it has vanished, and then calls `prepare`.

        If that fails, it is still `vanished`. If somebody else has used the folder or put other
        state there, this raises `LockedError`, now and until it is released.
        """

    def forfeit(self) -> None:
        """Gives up for good a folder that has vanished, and unlocks it wherever it now is."""


class FolderClaim(Claim):
    root: Path

    def __init__(self, root: Path) -> None:
        self.root, self.mounts = root, Mounts()
        self.stamps = Stamps(root)
        self._lock: Lock | None = None
        self._contact: dict[str, object] = {}
        self._forfeited = False

    def acquire(self) -> None:
        self._lock = self._take_lock()
        try:
            self.stamps.note_all()
            self._furnish()
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        if self._lock:
            with suppress(OSError):
                disk.delete(str(self.root / HOLDER_PATH), self.guard)
            self._lock.release()
            self._lock, self._contact, self._forfeited = None, {}, False
            self.mounts.mount({})

    @property
    def vanished(self) -> bool:
        return self._forfeited or bool(self._lock and self._lock.vanished)

    def guard(self) -> None:
        """Comes before each change, as what is at the root now may be another being's."""
        if self.vanished:
            raise OSError(errno.ENOENT, "the folder was deleted, moved or replaced", str(self.root))

    def announce(self, **contact: object) -> None:
        if not self._lock:  # The folder is only read.
            return
        self._contact = contact
        folder = os.stat(self.root)  # Its identity voids the record in a copy of the folder.
        holder = {"pid": os.getpid(), "program": Path(sys.argv[0]).name} | contact
        holder |= {"folder": [folder.st_dev, folder.st_ino], "root": str(self.root)}
        record = json.dumps(holder).encode()
        disk.replace(str(self.root / HOLDER_PATH), record, self.guard, sync=False)
        self.stamps.note(HOLDER_PATH)

    def reclaim(self, prepare: Callable[[], object]) -> None:
        lost = self._lock
        assert lost
        try:
            self._refuse_foreign()  # before the lock, which leaves a file there
            if not self.root.parent.is_dir():  # A workspace that is gone must not be made again.
                cause = "No such file or directory: it was moved or deleted"
                raise OSError(errno.ENOENT, cause, str(self.root.parent))
            self._lock = self._take_lock()
            try:
                self._refuse_foreign()
                self._furnish()
                self.mounts.unlock(only_vanished=True)
                prepare()
            except BaseException:
                self._lock.release()
                self._lock = lost
                raise
        except LockedError as error:
            self.forfeit()
            raise LockedError(
                f"{self.root} was deleted, moved or replaced, and is no longer this being's."
                " It saves nothing more: open the being again"
            ) from error
        lost.release()

    def forfeit(self) -> None:
        self._forfeited = True
        if self._lock:
            self._lock.release()
        self.mounts.unlock()

    def _take_lock(self) -> Lock:
        try:
            return Lock(str(self.root / LOCK_PATH))
        except LockedError:
            holder, who = read_holder(self.root), "a process"
            if "pid" in holder:
                who = f"process {holder['pid']} ({holder.get('program')})"
            raise LockedError(f"{self.root} is held by {who}; {SHARING}") from None

    def _furnish(self) -> None:
        self.announce(**self._contact)
        for folder in (self.root / name for name in OWN_FOLDERS):
            if folder.is_dir():
                folder.chmod(0o700)  # The older plugins left theirs readable by all.
        if not (ignore := self.root / ".gitignore").exists():
            disk.replace(str(ignore), b"*\n", self.guard)
            disk.flush_folder(str(self.root))

    def _refuse_foreign(self) -> None:
        if self._forfeited or self.stamps.any_foreign():
            raise LockedError(f"{self.root} holds other state")
