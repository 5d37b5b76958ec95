"""Where a being's files live, and a store that keeps them in memory."""

from typing import Protocol

from vagus.bus.errors import LockedError


class Store(Protocol):
    """Bytes under relative POSIX paths. A failing method raises `OSError`.

    `append` is called on the event loop and should be quick; so is `sync`, with
    `fsync = "always"`. Any method may also be called from a worker thread.
    """

    def acquire(self) -> None:
        """Makes the caller the one writer, or raises `LockedError`."""

    def release(self) -> None: ...

    def read(self, path: str, offset: int = 0) -> bytes | None:
        """The file's bytes from `offset` on, or None if there is no such file."""

    def size(self, path: str) -> int | None: ...

    def names(self, folder: str) -> list[str]:
        """The sorted names of the files directly in `folder`."""

    def write(self, path: str, data: bytes) -> None:
        """Replaces the file in one step, and lastingly."""

    def append(self, path: str, data: bytes) -> None:
        """Adds all of `data` or none. It outlives the process, and after `sync` the machine."""

    def sync(self) -> None: ...

    def delete(self, path: str) -> None:
        """Removes the file, if there is one."""


class MemoryStore:
    """A store that lasts as long as the object does. A being can be opened on it again."""

    def __init__(self) -> None:
        self.files: dict[str, bytearray] = {}
        self._held = False

    def acquire(self) -> None:
        if self._held:
            raise LockedError("this MemoryStore is held by another being in this process")
        self._held = True

    def release(self) -> None:
        self._held = False

    def read(self, path: str, offset: int = 0) -> bytes | None:
        data = self.files.get(path)
        return None if data is None else bytes(data[offset:])

    def size(self, path: str) -> int | None:
        return len(self.files[path]) if path in self.files else None

    def names(self, folder: str) -> list[str]:
        paths = (path.rpartition("/") for path in list(self.files))
        return sorted(name for parent, _, name in paths if parent == folder)

    def write(self, path: str, data: bytes) -> None:
        self.files[path] = bytearray(data)

    def append(self, path: str, data: bytes) -> None:
        self.files.setdefault(path, bytearray()).extend(data)

    def sync(self) -> None:
        pass

    def delete(self, path: str) -> None:
        self.files.pop(path, None)
