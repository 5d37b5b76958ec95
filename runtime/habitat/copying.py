"""Copies a habitat, row by row, into another database of either kind."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from vagus.bus.errors import InputError, StoreError
from vagus.habitat import changes
from vagus.habitat.connecting import open_database
from vagus.habitat.database import Database, Transaction
from vagus.habitat.rows import COLUMNS, INSERT

BATCH = 200  # beings in one transaction, and chunks of files in memory
CHANGE_COLUMNS = "being, revision, ordinal, position, at, topic, message"


def copy_habitat(source_url: str, target_url: str) -> Iterator[int]:
    """Yields how many beings each step copied. A copy that was cut short can be run again."""
    with (
        closing(open_database(source_url, create=False)) as source,
        closing(open_database(target_url, fsync_always=True)) as target,
    ):
        last = _copied_so_far(source, target)
        while rows := source.read(partial(_beings, after=last)):
            target.write(partial(_copy_beings, source=source, rows=rows))
            last = rows[-1][0]
            yield len(rows)
        _copy_changes(source, target)
        total = "SELECT count(*), sum(revision) FROM vagus_beings"
        if source.read(lambda tx: tx.execute(total)) != target.read(lambda tx: tx.execute(total)):
            raise StoreError(
                "the habitat changed while it was copied; stop its workers, and copy to a new one"
            )


def _copied_so_far(source: Database, target: Database) -> str:
    last = ""
    while rows := target.read(partial(_beings, after=last)):
        if rows != source.read(partial(_beings, after=last))[: len(rows)]:
            raise InputError("the target has beings of its own; copy to a new habitat")
        last = rows[-1][0]
    return last


def _beings(tx: Transaction, after: str) -> list[Any]:
    query = f"SELECT {COLUMNS} FROM vagus_beings WHERE being > ? ORDER BY being LIMIT ?"
    return tx.execute(query, after, BATCH)


def _copy_beings(tx: Transaction, source: Database, rows: list[Any]) -> None:
    tx.execute_many(INSERT, rows)
    after = rows[0][0], "", -1
    while chunks := source.read(partial(_chunks, after=after, last=rows[-1][0])):
        tx.execute_many("INSERT INTO vagus_files VALUES (?, ?, ?, ?)", chunks)
        after = chunks[-1][:3]


def _chunks(tx: Transaction, after: tuple[str, str, int], last: str) -> list[Any]:
    query = """
        SELECT being, path, stop, data FROM vagus_files
        WHERE (being, path, stop) > (?, ?, ?) AND being <= ? ORDER BY being, path, stop LIMIT ?
    """
    return tx.execute(query, *after, last, BATCH)


def _copy_changes(source: Database, target: Database) -> None:
    """They keep their positions, so that subscribers resume from their cursors."""

    def page(tx: Transaction, after: int) -> list[Any]:
        query = f"SELECT {CHANGE_COLUMNS} FROM vagus_changes WHERE position > ? ORDER BY position"
        return tx.execute(f"{query} LIMIT ?", after, changes.PAGE)

    def step(tx: Transaction) -> bool:
        rows = source.read(partial(page, after=changes.head(tx)[1]))
        insert = f"INSERT INTO vagus_changes ({CHANGE_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
        tx.execute_many(insert, rows)
        update = "UPDATE vagus_habitat SET numbered = ?, pruned = ?, settings = ?"
        tx.execute(update, rows[-1][3] if rows else numbered, pruned, settings)
        return bool(rows)

    if source.read(changes.head)[0]:
        source.write(changes.number)
    query = "SELECT numbered, pruned, settings FROM vagus_habitat"
    ((numbered, pruned, settings),) = source.read(lambda tx: tx.execute(query))
    while target.write(step):
        pass
