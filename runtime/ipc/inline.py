"""Opens a being for a moment, and runs it inline. Importing trio would take longer than that."""

import logging
import os
from functools import partial
from pathlib import Path
from typing import Any

from vagus.bus.errors import LockedError
from vagus.bus.messages import Files
from vagus.config.clock import reader_of
from vagus.config.setup import Setup
from vagus.core.engine import Engine
from vagus.core.intake import Intake
from vagus.ipc import emitting
from vagus.live.workspace.index import Index
from vagus.live.workspace.summary import first_horizon
from vagus.persistence import tool_queue
from vagus.persistence.file_store import FileStore
from vagus.persistence.scratch_store import ScratchStore
from vagus.storage import opening, queued
from vagus.storage.checkpoint import NO_ROOM, Saver, store_error
from vagus.storage.journal import Journal

log = logging.getLogger("vagus")


def emit(
    workspace: Path, setup: Setup, config: Path | None, events: list[dict[str, Any]], **asked: Any
) -> str | None:
    """The result of `emit`, or None if the folder is held or cannot be written: see `access.ask`.

    `config` is the file that the settings came from.
    """
    actions, clock = emitting.actions_of(events), reader_of(None)
    store = opening.default_store(setup, workspace)
    graph, cards = opening.find_cards(setup, workspace, store)
    try:
        try:
            store.acquire()
            wal, loaded, waiting = opening.recover(store, graph, cards, clock())
        except (LockedError, OSError):
            return None
        engine = loaded.engine(graph)
        engine.recorder = journal = Journal(store, engine, _report)
        journal.resume()
        saver, run = Saver(store, wal, journal, engine), partial(engine.run_inline, store=wal.note)
        now = max(clock(), loaded.latest)
        run(engine.start(_scan(workspace, store, engine, now)))
        run(queued.catch_up(engine, waiting, now))
        journal.rotate()
        try:
            return str(run(emitting.emit(engine, Intake(graph, workspace), actions, **asked)))
        finally:
            run(engine.stop(settle=False))
            _save(saver, store, engine, [config, *setup.profiles_read])
    finally:
        store.release()


def with_queued(workspace: Path, setup: Setup) -> FileStore:
    """The state folder as it will be once the results that hooks have queued are taken in.

    Nothing is written. If the files are not those that the journal leads to, they are given as they
    are, since an opening would hide that from a replay.
    """
    folder = opening.default_store(setup, workspace)
    queue = folder.read(tool_queue.PATH) or b""
    if tool_queue.SEAL in queue or not tool_queue.results_in(queue):
        return folder
    store = ScratchStore(folder.root)
    graph, cards = opening.find_cards(setup, workspace, store)
    wal, loaded, waiting = opening.recover(store, graph, cards, reader_of(None)(), adopts=False)
    engine = loaded.engine(graph)
    engine.recorder = journal = Journal(store, engine, _report)
    journal.resume()
    if not (waiting and journal.leads_here()):
        return folder
    saver, run = Saver(store, wal, journal, engine), partial(engine.run_inline, store=wal.note)
    last = max(at for at, _ in waiting)
    run(engine.start(_scan(workspace, store, engine, last)))
    run(queued.catch_up(engine, waiting, last))
    run(engine.stop(settle=False))
    saver.capture()()
    return store


def _scan(workspace: Path, store: FileStore, engine: Engine, now: float) -> Files:
    if engine.actor("workspace_pulse").off:
        return Files()
    index, since = Index(workspace, partial(opening.own_folders, store)), first_horizon(engine, now)
    index.scan_all(since, now, check=lambda: None)
    return index.files(since, now, engine.graph.tables["workspace_pulse"], watched=True)


def _save(saver: Saver, store: FileStore, engine: Engine, read: list[Path | None]) -> None:
    """The answer is of use even if nothing can be saved."""
    try:
        saver.capture()()
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise store_error(error) from error
        log.warning("nothing can be saved in %s: %s", store.root, error.strerror)
    else:
        queued.offer(store, engine, [os.path.abspath(path) for path in read if path])


def _report(error: OSError) -> None:
    log.warning("%s", store_error(error))
