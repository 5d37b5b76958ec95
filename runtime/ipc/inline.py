"""Opens a being for a moment, and runs it inline. Importing trio would take longer than that."""

import logging
import os
from pathlib import Path
from typing import Any

from vagus.bus.errors import LockedError
from vagus.bus.messages import Files
from vagus.config.clock import reader_of
from vagus.config.setup import Setup
from vagus.core import remembering, reports
from vagus.core.engine import Engine
from vagus.core.intake import Intake
from vagus.live.workspace.index import Index
from vagus.live.workspace.summary import first_horizon
from vagus.persistence import tool_queue
from vagus.persistence.file_store import FileStore
from vagus.persistence.logs import Logs
from vagus.persistence.scratch_store import ScratchStore
from vagus.persistence.store import NO_ROOM, store_error
from vagus.storage import queued
from vagus.storage.lifecycle import StoredBeing, default_store, find_cards

log = logging.getLogger("vagus")


def emit(
    workspace: Path, setup: Setup, config: Path | None, events: list[dict[str, Any]], **asked: Any
) -> str | None:
    """The result of `emit`, or None if the folder is held or cannot be written: see `access.ask`.

    `config` is the file that the settings came from.
    """
    report, clock = reports.of_command(events, **asked), reader_of(None)
    store = default_store(setup, workspace)
    graph, cards = find_cards(setup, workspace, store)
    try:
        try:
            store.acquire()
            stored = StoredBeing.open(store, graph, cards, clock())
        except (LockedError, OSError):
            return None
        _start(stored, workspace, max(clock(), stored.latest))
        try:
            intake = Intake(graph, workspace)
            if cue := reports.cue_of(stored.engine, report):
                logs = Logs(store, stored, waiting=stored.wal.waiting_lines)
                report = report._replace(recalled=remembering.recall(cue, logs))
            return stored.run(reports.tell(stored.engine, intake, report))
        finally:
            _close(stored, store.root, [config, *setup.profiles_read])
    finally:
        store.release()


def peek(workspace: Path, setup: Setup) -> Engine:
    """The being as it is now by its files. Nothing is written, so no hook has to wait for this."""
    store, clock = ScratchStore(default_store(setup, workspace).root), reader_of(None)
    graph, cards = find_cards(setup, workspace, store)
    stored = StoredBeing.open(store, graph, cards, clock())
    _start(stored, workspace, max(clock(), stored.latest))
    return stored.engine


def with_queued(workspace: Path, setup: Setup) -> FileStore:
    """The state folder as it will be once the results that hooks have queued are taken in.

    Nothing is written. If the files are not those that the journal leads to, they are given as they
    are, since an opening would hide that from a replay.
    """
    folder = default_store(setup, workspace)
    queue = folder.read(tool_queue.PATH) or b""
    if tool_queue.SEAL in queue or not tool_queue.results_in(queue):
        return folder
    store = ScratchStore(folder.root)
    graph, cards = find_cards(setup, workspace, store)
    stored = StoredBeing.open(store, graph, cards, reader_of(None)(), adopts=False)
    if not (stored.queued and stored.journal.leads_here()):
        return folder
    _start(stored, workspace, max(at for at, _ in stored.queued))
    stored.close()
    return store


def _start(stored: StoredBeing, workspace: Path, now: float) -> None:
    engine, files = stored.engine, Files()
    if not engine.actor("workspace_pulse").off:
        index, since = Index(workspace, stored.own_folders), first_horizon(engine, now)
        index.scan_all(since, now, check=lambda: None)
        files = index.files(since, now, engine.graph.tables["workspace_pulse"], watched=True)
    stored.run(stored.start(files, now))


def _close(stored: StoredBeing, root: Path, settings_files: list[Path | None]) -> None:
    """The answer is of use even if nothing can be saved."""
    try:
        stored.close()
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise store_error(error) from error
        log.warning("nothing can be saved in %s: %s", root, error.strerror)
    else:
        read = [os.path.abspath(path) for path in settings_files if path]
        queued.offer(stored.store, root, stored.engine, read)
