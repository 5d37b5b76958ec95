"""One file of the write-ahead log: numbered commits, and a checkpoint's plan to apply them."""

import re
from contextlib import suppress

import msgspec
from msgspec import Struct

from vagus.persistence import documents
from vagus.persistence.commit import Commit
from vagus.persistence.documents import FORMAT_VERSION
from vagus.persistence.logs import encode_line
from vagus.persistence.store import Store

FOLDER = "journal"
FILE_NAME = re.compile(r"ledger-v(\d+)-(\d+)\.jsonl")
# A state folder can arrive with somebody's repository, so its log may name only state files.
STATE_PATH = re.compile(r"keys\.json|(sensory|hormone|memory|cards/[^/]+/(state|MEMORY))/[^\\\0]+")


class NumberedCommit(Struct, tag="commit"):
    """A later entry with the same number takes its place, which is how a commit is withdrawn."""

    number: int
    commit: Commit


class AppendPlan(Struct, tag="plan"):
    """What a checkpoint is about to append to each log, and where: an append cannot be redone."""

    additions: dict[str, tuple[int, str]]


_decode = msgspec.json.Decoder(NumberedCommit | AppendPlan).decode


class Segment:
    """The commits in one file of the write-ahead log, and the means to add to it."""

    def __init__(self, store: Store, path: str) -> None:
        self.path = path
        self.commits: list[Commit] = []
        self.plan: AppendPlan | None = None
        self.logs_applied = False
        self._store = store
        self._entries = 0
        self._torn = False  # The file may end in the middle of a line.
        self._in_doubt = False  # The file may hold a commit that was refused.

    @classmethod
    def new(cls, store: Store, number: int) -> "Segment":
        """An empty segment. Its file is created by the first record."""
        return cls(store, f"{FOLDER}/ledger-v{FORMAT_VERSION}-{number}.jsonl")

    @classmethod
    def read(cls, store: Store, path: str) -> "Segment":
        """Reads the records that are whole. If any is not, a copy of the file is set aside."""
        segment, data = cls(store, path), store.read(path) or b""
        records = [_record_of(line) for line in data.splitlines() if line.strip()]
        if None in records:
            documents.set_aside(store, path, data)
        entries = {
            record.number: record.commit for record in records if isinstance(record, NumberedCommit)
        }
        segment.commits = list(entries.values())
        segment.plan = next((r for r in reversed(records) if isinstance(r, AppendPlan)), None)
        segment._torn = True
        return segment

    @property
    def is_empty(self) -> bool:
        """Whether it holds no commit, not even a refused one."""
        return not (self.commits or self._in_doubt)

    def add(self, commit: Commit, sync: bool = False) -> None:
        """Appends a commit, or raises `OSError`.

        A refused commit is withdrawn at once if the store allows, and else by `withdraw_refused`.
        """
        try:
            self._append(NumberedCommit(self._entries, commit), sync)
        except OSError:
            self._in_doubt = True
            with suppress(OSError):
                self._append(NumberedCommit(self._entries, Commit()), sync)
            raise
        self._entries += 1
        self._in_doubt = False
        self.commits.append(commit)

    def withdraw_refused(self) -> None:
        """Overrides a refused commit that may still be in the file."""
        if self._in_doubt:
            self.add(Commit())

    def add_plan(self, plan: AppendPlan) -> None:
        """Appends the plan and flushes it to the disk."""
        self._append(plan, sync=True)

    def _append(self, record: NumberedCommit | AppendPlan, sync: bool) -> None:
        line = b"\n" + encode_line(record) if self._torn else encode_line(record)
        self._torn = True
        self._store.append(self.path, line)
        self._torn = False
        if sync:
            self._store.sync()


def segments_left(store: Store) -> list[str]:
    """The paths of the segments that a crash left, oldest first. Refuses a newer format."""
    found = filter(None, map(FILE_NAME.fullmatch, store.names(FOLDER)))
    names = sorted(found, key=lambda name: int(name[2]))
    for name in names:
        documents.refuse_newer(int(name[1]), f"{FOLDER}/{name[0]}")
    return [f"{FOLDER}/{name[0]}" for name in names]


def _record_of(line: bytes) -> NumberedCommit | AppendPlan | None:
    try:
        record: NumberedCommit | AppendPlan = _decode(line)
    except (ValueError, RecursionError):
        return None
    if isinstance(record, AppendPlan):
        offsets = (offset for offset, _ in record.additions.values())
        paths, valid = list(record.additions), all(0 <= offset < 2**62 for offset in offsets)
    else:
        commit = record.commit
        paths = [*commit.documents, *commit.created]
        paths += [row.path for rows in (commit.items, commit.lines, commit.slots) for row in rows]
        paths += [f"{bound.folder}/{bound.pattern}" for bound in commit.prunes]
        keys = [item.value.get("id") for item in commit.items]
        keys += [slot.value.get(slot.key) for slot in commit.slots]
        keys += [row.value.get(row.unique) for row in commit.lines if row.unique]
        valid = all(isinstance(key, str) for key in keys)
    inside = all(STATE_PATH.fullmatch(path) and ".." not in path.split("/") for path in paths)
    return record if valid and inside else None
