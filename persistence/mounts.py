"""Sends a store's paths into the folders of the cards that are kept in place."""

import errno
import os
from collections.abc import Mapping
from pathlib import Path

from vagus.bus.errors import LockedError
from vagus.persistence.locks import CARD_LOCK, Lock


class Mounts:
    def __init__(self) -> None:
        self.folders: dict[str, Path] = {}  # by the prefix of the paths that lie there
        self.read_only = False  # Then no lock is needed.
        self._locks: dict[Path, Lock] = {}

    def locate(self, path: str) -> str | None:
        """The file for a mounted path. Raises `OSError` if a link leads out of its card."""
        for prefix, folder in self.folders.items():
            if path.startswith(prefix):
                return _inside(folder, path.removeprefix(prefix))
        return None

    def mount(self, folders: Mapping[str, Path]) -> None:
        """Mounts just these. Raises `LockedError`, and adds none, if another being holds one."""
        folders = {prefix: folder.resolve() for prefix, folder in folders.items()}
        wanted = set() if self.read_only else set(folders.values())
        for card in wanted - self._locks.keys():
            try:
                self._locks[card] = Lock(_inside(card, CARD_LOCK))
            except LockedError:
                cause = f"the card {card} is held by another being with in_place = true"
                raise LockedError(cause) from None
        self.folders = folders
        for card in self._locks.keys() - wanted:
            self._locks.pop(card).release()

    def unlock(self, only_vanished: bool = False) -> None:
        """The cards stay mounted, and the next `mount` locks them again."""
        for card, lock in list(self._locks.items()):
            if lock.vanished or not only_vanished:
                self._locks.pop(card).release()


def _inside(card: Path, path: str) -> str:
    if not Path(os.path.realpath(card / path)).is_relative_to(card):
        raise OSError(errno.EACCES, "a link leads out of the card", str(card / path))
    return str(card / path)
