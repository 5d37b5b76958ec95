"""Deletes the oldest files of the folders that commits bound, such as a card's backups."""

import logging
from collections.abc import Iterable
from fnmatch import fnmatchcase

from vagus.persistence.commit import Commit
from vagus.persistence.store import Store

log = logging.getLogger("vagus")


def prune(store: Store, commits: Iterable[Commit]) -> None:
    """Carries out the last `Prune` of each folder. Call it once the commits' files are written.

    A file that cannot be deleted gets a warning, and is tried again with the next such commit.
    """
    last = {bound.folder: (bound, commit) for commit in commits for bound in commit.prunes}
    for folder, (bound, commit) in last.items():
        # The commit's own files are the newest, even if the clock that named others was ahead.
        fresh = {*commit.documents, *commit.created, *(line.path for line in commit.lines)}
        names = (name for name in store.names(folder) if fnmatchcase(name, bound.pattern))
        paths = sorted((f"{folder}/{name}" for name in names), key=fresh.__contains__)
        for path in paths[: -bound.keep] if bound.keep > 0 else ():
            try:
                store.delete(path)
            except OSError as error:
                log.warning("%s is past its bound, but cannot be deleted: %s", path, error)
