"""What every opening of a state folder does, with or without an event loop. It blocks."""

from pathlib import Path
from typing import NamedTuple

from vagus.actors.dlc.actor import Dlc
from vagus.bus.errors import InputError
from vagus.config.setup import Setup
from vagus.core.graph import Graph
from vagus.persistence.card_files import STORED_FOLDERS
from vagus.persistence.file_store import FileStore
from vagus.persistence.store import MemoryStore, Store
from vagus.persistence.wal import WriteAheadLog
from vagus.storage import forgetting, queued, restore
from vagus.storage.card_folder import CardFolder, cards_folder
from vagus.storage.journal import refuse_newer_journal


class Recovered(NamedTuple):
    wal: WriteAheadLog
    loaded: restore.Loaded
    queued: queued.Queued


def default_store(setup: Setup, workspace: Path) -> FileStore:
    named = setup.settings.general.state_dir
    folder = setup.path(named, workspace) if "state_dir" in setup.given else workspace / named
    if workspace.is_relative_to(folder.resolve()):
        raise InputError(
            f"{setup.origin}: state_dir must not be the workspace or a folder above it"
        )
    return FileStore(folder)


def is_volatile(store: Store) -> bool:
    """Such a store dies with the process, so it needs no crash safety and no thread."""
    return type(store) is MemoryStore


def own_folders(store: Store) -> list[Path]:
    """Those that the being writes to, which are no activity of the workspace."""
    if not isinstance(store, FileStore):
        return []
    return [store.root, *(card / name for card in store.mounted for name in STORED_FOLDERS)]


def find_cards(setup: Setup, workspace: Path | None, store: Store) -> tuple[Graph, CardFolder]:
    """The cards, and the graph with the default one's temperament. It touches no state."""
    graph = Graph(setup)
    dlc = next(rules for rules in graph.rules if isinstance(rules, Dlc))
    cards = CardFolder(cards_folder(setup, workspace), dlc, store)
    cards.find()
    own = setup.with_default_card(cards.definitions)
    return graph if own is setup else Graph(own), cards


def recover(
    store: Store, graph: Graph, cards: CardFolder, now: float, adopts: bool = True
) -> Recovered:
    """Reads a store that is held. If it `adopts`, a new being starts from DSH's hormones."""
    settings, enabled = graph.setup.settings, {rules.name: rules for rules in graph.enabled}
    cards.refuse_newer()
    if settings.tables["journal"].enabled:
        refuse_newer_journal(store)
    ours = restore.refuse_newer_files(store, graph.rules)
    if isinstance(store, FileStore) and adopts and not ours and "hormone" in enabled:
        restore.adopt_shared_hormones(store, enabled["hormone"], now)
    sync_each = settings.general.fsync == "always"
    wal = WriteAheadLog(store, durable=not is_volatile(store), sync_each=sync_each)
    with cards.as_it_was_left():
        wal.recover()
    forgetting.finish(store, graph, [card.id for card in cards.definitions])
    loaded = restore.load(store, graph, {"dlc": cards.load}, now)
    return Recovered(wal, loaded, queued.take(store, loaded.latest))
