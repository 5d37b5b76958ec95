"""Finds a being's cards on disk, brings in their stored state, and notices edits. It blocks."""

import logging
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from vagus.actors.dlc.actor import Deck, Dlc, Table, home_of
from vagus.actors.dlc.card import Card
from vagus.actors.dlc.library import BUNDLED, load_cards
from vagus.bus.errors import InputError
from vagus.config import Setup
from vagus.persistence import documents
from vagus.persistence.card_files import find_cards, stamp_of
from vagus.persistence.commit import Document
from vagus.persistence.file_store import FileStore
from vagus.persistence.store import Store
from vagus.settings import nearest

STORED_FOLDERS = ("state", "MEMORY")
COPY_NOTE = "copied.json"
log = logging.getLogger("vagus")


def cards_folder(setup: Setup, workspace: Path | None) -> Path | None:
    named: str | None = setup.settings.tables["dlc"].cards_dir
    if "dlc" in setup.settings.general.disabled:
        return None
    if named is None:
        return workspace and workspace / "cards"
    if named == "bundled":
        return BUNDLED
    folder = setup.path(named, workspace or Path.cwd())
    if not os.path.exists(folder):
        raise InputError(f"{setup.origin}: dlc.cards_dir: {folder} does not exist")
    return folder


class Shelf:
    def __init__(self, folder: Path | None, rules: Dlc, store: Store) -> None:
        self.folder = folder
        self._rules = rules
        self._store = store
        self._found: dict[str, tuple[Path, Card]] = {}
        self._stamps: object = None

    @property
    def editable(self) -> bool:
        """Whether there is a folder of the user's own to look after."""
        return self.folder is not None and self.folder != BUNDLED and self.folder.exists()

    def find(self) -> None:
        """Loads the cards, and touches no state."""
        self._found, problems = load_cards(self._paths_if_changed() or ())
        for problem in problems:
            log.warning("%s", problem)
        for _, card in self._found.values():
            if card.warnings:
                count, first = len(card.warnings), card.warnings[0]
                log.warning("the card %s has %d warning(s), such as %s", card.id, count, first)
        default = self._rules.settings.default_card
        if self.folder and default is not None and default not in self._found and not problems:
            hint = nearest(default, self._found)
            raise InputError(
                f"dlc.default_card: there is no card {default!r} in {self.folder}{hint}"
            )

    def mount(self) -> None:
        for path, card in self._found.values():
            self._mount(path, card)

    def deck(self, now: float, stopped: float) -> Deck:
        found = self._found.items()
        return Deck({key: self._seat(path, card, now, stopped)[0] for key, (path, card) in found})

    def changes(self, now: float) -> tuple[dict[str, Document] | None, list[str]]:
        """The cards for a `load` request, if any was edited, added or removed, and the errors."""
        if (paths := self._paths_if_changed()) is None:
            return None, []
        found, problems = load_cards(paths)
        loaded = {path for path, _ in found.values()}
        for card_id, (path, card) in self._found.items():
            if path in paths and path not in loaded:  # a broken edit: the last good one runs on
                found.setdefault(card_id, (path, card))
        cards: dict[str, Document] = {}
        for card_id, (path, card) in sorted(found.items()):
            before = self._found.get(card_id)
            cards[card_id] = {}
            if before is None or before[1].source != card.source:
                self._mount(path, card)
                stored = self._seat(path, card, now, now)[1]
                cards[card_id] = {"card": card.source.files, "documents": stored}
        unchanged = cards.keys() == self._found.keys() and not any(cards.values())
        self._found = found
        return None if unchanged else cards, problems

    def forget(self) -> None:
        """Makes the next `changes` offer every card again, as the last ones were not taken."""
        self._found, self._stamps = {}, None

    def _paths_if_changed(self) -> list[Path] | None:
        paths = find_cards(self.folder) if self.folder else []
        stamps = hash(tuple(stamp_of(path) for path in paths))
        changed, self._stamps = stamps != self._stamps, stamps
        return paths if changed else None

    def _in_place(self, path: Path) -> bool:
        return self._rules.settings.in_place and path.is_dir() and self.folder != BUNDLED

    def _mount(self, path: Path, card: Card) -> None:
        if isinstance(self._store, FileStore) and self._in_place(path):
            self._store.mount(f"{home_of(card.id)}/", path)

    def _seat(
        self, path: Path, card: Card, now: float, stopped: float
    ) -> tuple[Table, Mapping[str, Document]]:
        home = home_of(card.id)
        if not (isinstance(self._store, FileStore) and self._in_place(path)):
            self._copy_on_first_use(path, home)
        paths = [f"{home}/{file}" for file in self._rules.game(card).paths]
        return documents.load(
            self._store, paths, lambda stored: self._rules.seat(card, stored, now, stopped)
        )

    def _copy_on_first_use(self, card_folder: Path, home: str) -> None:
        store, note = self._store, f"{home}/{COPY_NOTE}"
        begun = documents.parse(store.read(note) or b"")
        if begun["done"] if begun and "done" in begun else store.names(f"{home}/state"):
            return
        if files := list(_stored_files(card_folder)):
            store.write(note, documents.encode({"done": False}))
            for file in files:
                target = f"{home}/{file.relative_to(card_folder).as_posix()}"
                if store.size(target) is None:
                    store.write(target, file.read_bytes())
            store.write(note, documents.encode({"done": True}))


def _stored_files(card_folder: Path) -> Iterator[Path]:
    """No link is followed, as a card from a stranger could point one anywhere."""
    for top in (card_folder / name for name in STORED_FOLDERS):
        for folder, _, names in () if top.is_symlink() else os.walk(top):
            files = (Path(folder, name) for name in names)
            yield from (file for file in files if file.is_file() and not file.is_symlink())
