"""Writes down what comes in, so that any recent moment can be rebuilt. Recovery never needs it."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from vagus.actors.locale import DAY
from vagus.bus.messages import Files
from vagus.config.settings import JournalSettings
from vagus.core.engine import Engine
from vagus.core.records import FilesSeen, Keyframe, Record, Stop, digest, without
from vagus.persistence.documents import parse
from vagus.persistence.store import Store

FOLDER = "journal"
FILE_NAME = re.compile(r"life-(\d+)-(-?\d+)\.jsonl")
FILES_AT_FULL_SIZE = 16
RETRY_SECONDS = 60
# They say where and how things are kept, or are already worked into the other settings.
UNRECORDED = (
    "workspace",
    "state_dir",
    "fsync",
    "profile",
    "journal",
    "cards_dir",
    "in_place",
    "debug",
)
_encode = msgspec.json.Encoder().encode


class JournalFile(NamedTuple):
    """One file of the journal: a keyframe and about a day."""

    number: int
    start: int

    @property
    def path(self) -> str:
        return f"{FOLDER}/life-{self.number:06}-{self.start}.jsonl"


def journal_files(store: Store) -> list[JournalFile]:
    names = filter(None, map(FILE_NAME.fullmatch, store.names(FOLDER)))
    return sorted(JournalFile(int(name[1]), int(name[2])) for name in names)


def exact_states(engine: Engine) -> dict[str, Any]:
    actors = (actor for actor in engine.actors if actor.state is not None)
    return {actor.rules.name: actor.rules.exact(actor.state) for actor in actors}


def recorded_settings(given: dict[str, Any]) -> dict[str, Any]:
    """Those that shape a life, which leaves out every path."""
    kept = {
        key: recorded_settings(value) if isinstance(value, dict) else value
        for key, value in given.items()
        if key not in UNRECORDED
    }
    return {key: value for key, value in kept.items() if value != {}}


class Journal:
    """A write that fails is reported, and the journal begins a new file once it can."""

    def __init__(self, store: Store, engine: Engine, failed: Callable[[OSError], None]) -> None:
        setup = engine.graph.setup
        self._store = store
        self._keeping: JournalSettings = setup.settings.tables["journal"]
        self._settings = recorded_settings(setup.settings.given() | {"timezone": str(setup.zone)})
        self._engine = engine
        self._failed = failed
        self._file = JournalFile(0, 0)
        self._path: str | None = None  # None while the file does not lead to the present state
        self._opened = False
        self._left_off: str | None = None
        self._room = 0
        self._files: Files | None = None
        self._failed_at = -math.inf
        self.needs_pruning = False

    def resume(self) -> None:
        """Finds the last file, and the states that it ended with. It blocks."""
        if not self._keeping.enabled or not (found := journal_files(self._store)):
            return
        self._file = found[-1]
        size = self._store.size(self._file.path) or 0
        tail = self._store.read(self._file.path, max(0, size - 100)) or b""
        if tail.endswith(b"]\n"):
            self._left_off = (parse(tail[tail.rfind(b"{") : -2]) or {}).get("digest")
        self._room = self._file_bytes - size

    def _open(self) -> None:
        """Carries on in the last file, if that ends with the states that the being now has."""
        self._opened = True
        if self._left_off and self._left_off == self._digest():
            self._path = self._file.path
        self.rotate()

    def write(self, *records: Record) -> None:
        """Stamps them with the being's present time. The first comes before any wave."""
        if not self._opened:
            self._open()
        if self._path:
            now = self._engine.now
            data = b"".join([_encode((now, record)) + b"\n" for record in records])
            self._room -= len(data)
            try:
                self._store.append(self._path, data)
            except OSError as error:
                self._path, self._failed_at = None, now
                self._failed(error)

    def write_files(self, files: Files, in_full: bool = False) -> None:
        if not self._opened:
            self._open()
        before, self._files = self._files, files
        if before is None or in_full:
            self.write(FilesSeen(list(files.mtimes), None, files.file_count))
        elif self._path and (files.mtimes, files.file_count) != (before.mtimes, before.file_count):
            add, drop = without(files.mtimes, before.mtimes), without(before.mtimes, files.mtimes)
            self.write(FilesSeen(add, drop, files.file_count))

    def rotate(self) -> None:
        """Begins a new file if one is due. Call it between waves."""
        now = self._engine.now
        if self._path and self._room > 0 and 0 <= now - self._file.start < DAY:
            return
        if not self._keeping.enabled or 0 <= now - self._failed_at < RETRY_SECONDS:
            return
        follows = self._path is not None
        self._file = JournalFile(self._file.number + 1, int(now))
        self._path = self._file.path
        self.write(Keyframe(follows, self._settings, exact_states(self._engine)))
        self._room, self.needs_pruning = self._file_bytes, True
        if self._files:
            self.write_files(self._files, in_full=True)

    def begin_again(self) -> None:
        self._path, self._failed_at = None, -math.inf

    def stop(self) -> None:
        if self._path:
            self.write(Stop(self._digest()))

    def prune(self, now: float) -> None:
        """Deletes the oldest files past the days or the size to keep. It blocks."""
        self.needs_pruning = False
        found = journal_files(self._store)
        sizes = [self._store.size(file.path) or 0 for file in found]
        excess = sum(sizes) + self._file_bytes - self._keeping.megabytes * 2**20
        for file, size, following in zip(found, sizes, found[1:], strict=False):
            if excess <= 0 and abs(now - following.start) < self._keeping.days * DAY:
                break
            self._store.delete(file.path)
            excess -= size

    @property
    def _file_bytes(self) -> int:
        return self._keeping.megabytes * 2**20 // FILES_AT_FULL_SIZE

    def _digest(self) -> str:
        return digest(self._settings, exact_states(self._engine))
