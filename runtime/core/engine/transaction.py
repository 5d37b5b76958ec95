"""What a transaction holds back until it is sure to last, and what it restores if it is not."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from vagus.actors.rules import Reading
from vagus.core.engine.effects import Note
from vagus.core.keys import Keys
from vagus.core.records import Record
from vagus.core.routine import Routine
from vagus.core.wave import Views
from vagus.persistence.commit import Commit


class Savepoint(Struct, frozen=True):
    states: list[Any]
    published: list[Reading | None]  # each actor's last reading, or nothing with no subscriber
    routine: Routine | None
    keys: Keys


class Pending(Struct):
    """All of a transaction that the world outside the engine would notice."""

    commits: list[Commit] = []
    results: list[Views] = []
    records: list[Record] = []
    notes: list[Note] = []
    dirty: int = 0

    def include(self, inner: "Pending") -> None:
        self.commits += inner.commits
        self.results += inner.results
        self.records += inner.records
        self.notes += inner.notes
        self.dirty |= inner.dirty


def merged(commits: Sequence[Commit]) -> Commit:
    """One commit that does what these do in turn."""
    whole = Commit()
    for commit in commits:
        whole.documents.update(commit.documents)
        whole.created.update(commit.created)
        whole.items.extend(commit.items)
        whole.lines.extend(commit.lines)
        whole.slots.extend(commit.slots)
        whole.prunes.extend(commit.prunes)
    return whole
