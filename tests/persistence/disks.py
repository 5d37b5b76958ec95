"""Stores and disks that misbehave on purpose."""

import errno
import os

from vagus import MemoryStore

FAULTS = {
    "a full disk": errno.ENOSPC,
    "an I/O error": errno.EIO,
    "a refused permission": errno.EACCES,
    "a short write": errno.ENOSPC,
}


class Disk:
    """Stands between the file store and `os`, and fails from a chosen call on until it is healed.

    The files are real. Only `fsync` is left out, as no test here can tell whether it ran.
    """

    CALLS = ("open", "write", "fsync", "replace", "unlink", "ftruncate")

    def __init__(self):
        self.calls = 0
        self.struck = False
        self.heal()

    def fail(self, fault, *, after=0, once=False, only=CALLS):
        self._fault, self._from, self._once, self._only = fault, self.calls + after, once, only

    def heal(self):
        self._fault = None

    def __getattr__(self, name):
        real = getattr(os, name)
        return (lambda *given: self._call(name, real, given)) if name in self.CALLS else real

    def _call(self, name, real, given):
        self.calls += 1
        fault = self._fault
        if fault and self.calls > self._from and name in self._only:
            begins, self.struck = not self.struck, True
            if fault == "a short write" and name == "write" and begins:
                return real(given[0], given[1][: len(given[1]) // 2])
            if self._once:
                self.heal()
            raise OSError(FAULTS[fault], os.strerror(FAULTS[fault]))
        return None if name == "fsync" else real(*given)


class Filmed(MemoryStore):
    """Keeps a frame of its files wherever a crash could stop it, half way through an append too.

    `synced` is what a power cut would leave, and `label` is noted with each frame.
    """

    def __init__(self, files=None):
        super().__init__()
        self.files = {path: bytearray(data) for path, data in (files or {}).items()}
        self.synced = self.frame()
        self.frames = []
        self.label = None

    def frame(self):
        return {path: bytes(data) for path, data in list(self.files.items())}

    def write(self, path, data):
        super().write(path, data)
        self.synced[path] = data
        self._film()

    def append(self, path, data):
        if path.startswith("journal/life"):  # recovery never reads these
            return super().append(path, data)
        for half in (data[: len(data) // 2], data[len(data) // 2 :]):
            super().append(path, half)
            self._film()
        return None

    def sync(self):
        self.synced = self.frame()

    def delete(self, path):
        super().delete(path)
        self.synced.pop(path, None)
        self._film()

    def _film(self):
        self.frames.append((self.label, self.frame()))


def store_with(files):
    store = MemoryStore()
    store.files = {path: bytearray(data) for path, data in files.items()}
    return store


def files_under(folder):
    """Every file but the lock and the notes on who holds it."""
    files = (file for file in folder.rglob("*") if file.is_file())
    kept = (
        file for file in files if file.name not in ("lock", ".lock", "holder.json", ".gitignore")
    )
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in kept}
