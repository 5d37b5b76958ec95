"""Makes a change last with one append, and brings the state files up to date afterwards.

Commits go to the open segment, a file of their own. A checkpoint seals the segment, applies it to
the state files, and only then deletes it. After a crash the same code applies the segments that
are left, so recovery is a checkpoint that starts late, and may itself be cut short.
"""

from collections import defaultdict, deque
from collections.abc import Mapping

from msgspec.structs import replace

from vagus.persistence import documents
from vagus.persistence.commit import Commit, Document, Item, Line, Slot
from vagus.persistence.file_store import lazy_writer
from vagus.persistence.logs import Appender, KnownKeys, with_slot
from vagus.persistence.pruning import prune
from vagus.persistence.segment import AppendPlan, Segment, segments_left
from vagus.persistence.store import Store


class WriteAheadLog:
    """Records commits, and applies them to the state files at checkpoints.

    Call `commit` and `seal` on the event loop, and `apply` from one worker thread at a time. If it
    is not `durable`, commits wait in memory. With `sync_each`, each is flushed to the disk.
    """

    def __init__(
        self,
        store: Store,
        *,
        durable: bool = True,
        sync_each: bool = False,
        known: dict[str, KnownKeys] | None = None,
    ) -> None:
        self._store = store
        self._durable = durable
        self.sync_each = sync_each
        self._appender = Appender(store, known)
        self._sealed: deque[Segment] = deque()
        self._number = 1
        self._open = Segment.new(store, self._number)

    @property
    def backlog(self) -> int:
        """How many commits the state files do not reflect yet."""
        sealed = sum(len(s.commits) for s in list(self._sealed)) if self._sealed else 0
        return sealed + len(self._open.commits)

    def waiting_lines(self) -> list[Line]:
        """Those that the logs may not have yet. Any thread may ask, and may get one twice."""
        segments = [self._open, *list(self._sealed)]  # in this order, a `seal` hides none
        commits = (commit for s in (*segments[1:], segments[0]) for commit in list(s.commits))
        return [line for commit in commits for line in commit.lines]

    def recover(self) -> None:
        """Applies the segments that a crash left. Raises `StoreError` for a newer format."""
        self._sealed.extend(Segment.read(self._store, p) for p in segments_left(self._store))
        commits = (commit for segment in self._sealed for commit in segment.commits)
        for path in {path for commit in commits for path in commit.documents}:
            if (data := self._store.read(path)) is None:
                continue
            documents.peek(data, path)  # which refuses a newer format
            if documents.parse(data) is None:  # as a power cut can leave it; the log has it whole
                documents.set_aside(self._store, path, data)
        self.apply({})

    def commit(self, commit: Commit) -> None:
        """Makes the commit survive a crash, or raises `OSError`."""
        if not self._durable:
            return self.note(commit)
        # Recovery must not create again a file that was there, and that somebody then deleted.
        if there := {p: d for p, d in commit.created.items() if self._store.size(p) is not None}:
            new = {path: doc for path, doc in commit.created.items() if path not in there}
            commit = replace(commit, documents=commit.documents | there, created=new)
        return self._open.add(commit, self.sync_each)

    def note(self, commit: Commit) -> None:
        """Like `commit`, for what a crash may lose. It cannot fail."""
        self._open.commits.append(commit)

    def seal(self) -> None:
        """Starts a new segment. Call it when the states for the next `apply` are taken."""
        if self._sealed and self._open.is_empty:  # A failed checkpoint is being retried.
            return
        self._sealed.append(self._open)
        self._number += 1
        self._open = Segment.new(self._store, self._number)

    def apply(self, latest: Mapping[str, Document], together: tuple[str, ...] = ()) -> None:
        """Writes the sealed commits and the `latest` documents, which supersede theirs.

        The documents named in `together` only make sense with each other, so they are recorded
        as one commit before the first of them is written. That record also stands in for them
        until they are flushed, so they share one flush.
        """
        if together and self._durable:
            record = Commit(documents={path: latest[path] for path in together})
            if [record] != self._sealed[-1].commits[-1:]:
                self._sealed[-1].add(record)
        for segment in self._sealed:
            segment.withdraw_refused()
            if not segment.logs_applied:
                self._apply_logs(segment)
                segment.logs_applied = True
        self._store.sync()
        commits = [commit for segment in self._sealed for commit in segment.commits]
        recorded, write_lazily = together if self._durable else (), lazy_writer(self._store)
        for path, document in (self._redone(commits, latest) | dict(latest)).items():
            write = write_lazily if path in recorded else self._store.write
            write(path, documents.encode(document))
        if recorded:
            self._store.sync()
        prune(self._store, commits)
        while self._sealed:
            self._store.delete(self._sealed[0].path)
            self._sealed.popleft()

    def _redone(self, commits: list[Commit], latest: Mapping[str, Document]) -> dict[str, Document]:
        last = {p: d for commit in commits for p, d in (commit.documents | commit.created).items()}
        created = {path for commit in commits for path in commit.created}
        redone = {p: d for p, d in last.items() if p in created or self._store.size(p) is not None}
        items: dict[str, list[Item]] = defaultdict(list)
        whole: dict[str, Document] = {}  # as a checkpoint recorded them, with all earlier items
        for commit in commits:
            for item in commit.items:
                items[item.path].append(item)
            for path in commit.documents.keys() - {item.path for item in commit.items}:
                whole[path] = commit.documents[path]
                items.pop(path, None)
        for path in items.keys() - latest.keys():
            is_there = self._store.size(path) is not None
            if is_there or path in created:
                if path in whole:
                    rows = _rows_by_id(stored := {path: whole[path]})
                elif is_there:
                    rows, stored = documents.load(self._store, [path], _rows_by_id)
                else:
                    rows = _rows_by_id(stored := {path: redone[path]})
                for item in items[path]:
                    rows[item.value["id"]] = item.value
                    if item.gone:
                        del rows[item.value["id"]]
                redone[path] = stored.get(path, {}) | {"items": list(rows.values())}
        return redone

    def _apply_logs(self, segment: Segment) -> None:
        if segment.plan is None:
            segment.plan = self._plan(segment)
        for path, (offset, text) in segment.plan.additions.items():
            self._complete(path, offset, text.encode())
        slots: dict[str, dict[str, Slot]] = defaultdict(dict)
        for slot in (slot for commit in segment.commits for slot in commit.slots):
            slots[slot.path][slot.value[slot.key]] = slot
        for path, by_key in slots.items():
            data = self._store.read(path) or b""
            for slot in by_key.values():
                data = with_slot(data, slot)
            self._store.write(path, data)

    def _plan(self, segment: Segment) -> AppendPlan:
        by_path: dict[str, list[Line]] = defaultdict(list)
        for line in (line for commit in segment.commits for line in commit.lines):
            by_path[line.path].append(line)
        additions = {path: self._appender.addition(path, lines) for path, lines in by_path.items()}
        plan = AppendPlan(
            {path: (at, data.decode()) for path, (at, data) in additions.items() if data}
        )
        if plan.additions and self._durable:
            segment.add_plan(plan)
        return plan

    def _complete(self, path: str, offset: int, data: bytes) -> None:
        there = self._store.read(path, offset) or b""
        if data in there:
            return
        if offset > (self._store.size(path) or 0) or not data.startswith(there):
            # Someone changed the log since the plan, so add to whatever it is now.
            if data not in (whole := self._store.read(path) or b""):
                self._store.append(path, b"\n" + data if whole.rpartition(b"\n")[2] else data)
        else:
            self._store.append(path, data[len(there) :])


def _rows_by_id(found: dict[str, Document]) -> dict[str, Document]:
    return {row["id"]: row for document in found.values() for row in document.get("items", ())}
