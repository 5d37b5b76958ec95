"""A state folder that is only read, for when its disk cannot be written."""

import os

from vagus.persistence.file_store import FileStore


class ScratchStore(FileStore):
    """Reads the folder, takes no lock, and keeps every change in memory."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        super().__init__(root)
        self._claim.mounts.read_only = True
        self._changed: dict[str, bytes | None] = {}  # None for a file that was deleted

    def acquire(self) -> None:
        """Does nothing, as nothing is written."""

    def read(self, path: str, offset: int = 0) -> bytes | None:
        """Returns the file's bytes from `offset` on, or None if there is no such file."""
        if path not in self._changed:
            return super().read(path, offset)
        return None if (data := self._changed[path]) is None else data[offset:]

    def size(self, path: str) -> int | None:
        """Returns the file's length in bytes, or None if there is no such file."""
        if path not in self._changed:
            return super().size(path)
        return None if (data := self._changed[path]) is None else len(data)

    def names(self, folder: str) -> list[str]:
        """Returns the sorted names of the files directly in `folder`, which need not exist."""
        changed = (path.rpartition("/") for path in list(self._changed))
        names = {*super().names(folder), *(name for parent, _, name in changed if parent == folder)}
        return sorted(name for name in names if self.size(f"{folder}/{name}") is not None)

    def write(self, path: str, data: bytes) -> None:
        """Creates or replaces the file, in memory."""
        self._changed[path] = data

    def append(self, path: str, data: bytes) -> None:
        """Adds `data` to the end of the file, in memory."""
        self._changed[path] = (self.read(path) or b"") + data

    def delete(self, path: str) -> None:
        """Hides the file."""
        self._changed[path] = None
