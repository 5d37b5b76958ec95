"""Tells the state files that a holder left from those that somebody else has put in its folder."""

import os
from contextlib import suppress
from glob import iglob
from pathlib import Path

from vagus.persistence.holder import HOLDER_PATH

# A being that closes has written one of the state files, and one that is killed leaves its record.
TELLING = ("sensory/*.json", "hormone/*.json", "cards/*/state/*.json", HOLDER_PATH)


class Stamps:
    """The identity of each state file under `root`, as it was found or last written."""

    def __init__(self, root: Path) -> None:
        self._root, self._prefix = root, f"{root}{os.sep}"
        self._known: dict[str, int] = {}

    def note_all(self) -> None:
        """Takes the files as they are now for the holder's own."""
        self._known = self._present()

    def note(self, path: str) -> None:
        """Likewise for one file."""
        if path.endswith(".json") and "/.backups/" not in path:
            with suppress(OSError):
                self._known[path] = self._stamp(path)

    def any_foreign(self) -> bool:
        """Whether a file was added or changed by somebody else. One that is missing is neither."""
        return not self._present().items() <= self._known.items()

    def _present(self) -> dict[str, int]:
        found = {}
        for path in (path for pattern in TELLING for path in iglob(pattern, root_dir=self._root)):
            with suppress(FileNotFoundError):
                found[path.replace(os.sep, "/")] = self._stamp(path)
        return found

    def _stamp(self, path: str) -> int:
        # A copy can get the same inode and modification time, but never the same change time.
        status = os.stat(self._prefix + path)
        return hash((status.st_ino, status.st_ctime_ns, status.st_size))
