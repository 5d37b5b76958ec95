"""A habitat's database as one SQLite file, which the workers of one machine share."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from vagus.bus.errors import InputError, StoreError
from vagus.habitat.database import PATIENCE, Transaction, UnreachableError, migrate

# SQLite's own waits grow to 100 ms, in which a busy worker takes the lock again and again.
BUSY_WAIT = 0.005
POLLED_EVERY = 0.1
T = TypeVar("T")


class SqliteTransaction:
    for_update = skip_locked = ""
    exclusive = True

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def execute(self, statement: str, *parameters: object) -> list[Any]:
        return self.connection.execute(statement, parameters).fetchall()

    def execute_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self.connection.executemany(statement, rows)

    def notify(self) -> None:
        """Every commit changes `data_version`, which the listeners watch."""


class Sqlite:
    def __init__(self, path: Path, fsync_always: bool) -> None:
        self._path, self._synchronous = path, "FULL" if fsync_always else "NORMAL"
        self._writing = threading.Lock()
        self._local = threading.local()
        self._connections: list[sqlite3.Connection] = []
        try:
            with suppress(FileExistsError):  # SQLite would make it readable by all
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            self._file = os.stat(path)
        except OSError as error:
            raise InputError(f"the habitat {path} cannot be made: {error.strerror}") from None
        try:
            self._writer = self._patiently(self._connect)
            self.write(self._migrate)
            self._patiently(lambda: self._writer.execute("PRAGMA journal_mode = WAL"))
        except BaseException:
            self.close()
            raise

    def write(self, work: Callable[[Transaction], T]) -> T:
        def attempt() -> T:
            with self._writing, self._writer.connection:
                self._writer.execute("BEGIN IMMEDIATE")
                self._check_file()
                return work(self._writer)

        return self._patiently(attempt)

    def read(self, work: Callable[[Transaction], T]) -> T:
        def attempt() -> T:
            if not hasattr(self._local, "reader"):
                self._check_file()
                self._local.reader = self._connect()
            return work(self._local.reader)

        return self._patiently(attempt)

    def listener(self) -> "SqliteListener":
        return SqliteListener(self)

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def _connect(self) -> SqliteTransaction:
        connection = sqlite3.connect(
            self._path, timeout=BUSY_WAIT, isolation_level=None, check_same_thread=False
        )
        self._connections.append(connection)
        connection.execute(f"PRAGMA synchronous = {self._synchronous}")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute(f"PRAGMA journal_size_limit = {16 * 2**20}")
        return SqliteTransaction(connection)

    def _migrate(self, tx: Transaction) -> None:
        exists = tx.execute("SELECT 1 FROM sqlite_master WHERE name = 'vagus_habitat'")
        migrate(tx, bool(exists), name="text", bytes="blob", rowid="", wide_rows="")

    def _check_file(self) -> None:
        """SQLite would go on committing to a file that nobody can open any more."""
        with suppress(OSError):
            if os.path.samestat(self._file, os.stat(self._path)):
                return
        raise UnreachableError(f"{self._path} was deleted, moved or replaced; open it again")

    def _patiently(self, attempt: Callable[[], T]) -> T:
        deadline = time.monotonic() + PATIENCE - 1
        while True:
            try:
                return attempt()
            except sqlite3.Error as error:
                if not getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                    raise StoreError(f"{self._path}: {error}") from error
                if time.monotonic() > deadline:
                    raise UnreachableError(f"{self._path} is locked by another program") from error
                time.sleep(0.001)


class SqliteListener:
    def __init__(self, database: Sqlite) -> None:
        self._database = database
        self._version: object = None

    def wait(self) -> bool:
        time.sleep(POLLED_EVERY)
        before = self._version
        with suppress(StoreError):
            self._version = self._database.read(lambda tx: tx.execute("PRAGMA data_version"))
        return self._version != before

    def close(self) -> None:
        """Its connection is its thread's reader, which the database closes."""
