"""Finds a being's cards on disk, brings in their stored state, and notices edits. It blocks."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from vagus.actors.dlc.actor import Cards, Dlc, Instance, home_of
from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.library import BUNDLED, load_cards
from vagus.bus.errors import InputError
from vagus.bus.limits import STANDSTILL_SECONDS
from vagus.bus.spelling import nearest
from vagus.config.setup import Setup
from vagus.persistence import documents
from vagus.persistence.card_files import (
    MANIFEST,
    NO_CARD,
    STORED_FOLDERS,
    find_cards,
    find_strays,
    plain,
    stamp_of,
)
from vagus.persistence.commit import Document
from vagus.persistence.file_store import claim_of
from vagus.persistence.locks import CARD_LOCK
from vagus.persistence.segment import segments_left
from vagus.persistence.store import Store

COPY_NOTE = "copied.json"
PLACES_NOTE = "journal/in_place.json"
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


def folder_stamp(folder: Path | None) -> int:
    """A number that changes when a card or a file in `folder` is edited, added or removed."""
    if folder is None:
        return 0
    return hash((*map(stamp_of, find_cards(folder)), *find_strays(folder)))


class Listing:
    """A folder's cards as they were at one stamp. All beings of a process share it."""

    def __init__(self, folder: Path | None) -> None:
        self.paths = find_cards(folder) if folder else []
        self.cards, self.problems = load_cards(self.paths)
        self.warnings = [
            plain(f"{path}: {NO_CARD}, which is a folder or a Character Card file")
            for path in (find_strays(folder) if folder else ())
        ]
        self.warnings += [
            f"the card {card.id} has {len(card.warnings)} warning(s), such as {card.warnings[0]}"
            for _, card in self.cards.values()
            if card.problems
        ]


_listings = WeakValueDictionary[tuple[Path | None, int], Listing]()
_listing_lock = threading.Lock()


def _listing_of(folder: Path | None, stamp: int) -> Listing:
    with _listing_lock:
        if (listing := _listings.get((folder, stamp))) is None:
            listing = _listings[folder, stamp] = Listing(folder)
    return listing


class CardFolder:
    def __init__(self, folder: Path | None, rules: Dlc, store: Store) -> None:
        self.folder = folder
        self._rules = rules
        self._store, self._claim = store, claim_of(store)
        self._found: dict[str, tuple[Path, CardDefinition]] = {}
        self.stamp: int | None = None  # the folder's, when the cards were last loaded
        self._listing: Listing | None = None  # held, so that other beings find it
        self._places: dict[str, Path] = {}  # the folders of the cards that are kept in place

    @property
    def editable(self) -> bool:
        """Whether there is a folder of the user's own to look after. It need not exist yet."""
        return self.folder is not None and self.folder != BUNDLED

    @property
    def definitions(self) -> list[CardDefinition]:
        return [card for _, card in self._found.values()]

    def over(self, store: Store, rules: Dlc) -> "CardFolder":
        """The same cards, for another being."""
        other = CardFolder(self.folder, rules, store)
        other._found = self._found
        return other

    def refresh(self) -> bool:
        """Loads the cards again if their files have changed, and tells whether they had."""
        if listing := self._listing_if_changed():
            self._found = self._reloaded(listing)
            for problem in listing.problems:
                log.warning("%s", problem)
        return listing is not None

    def find(self) -> None:
        """Loads the cards, and touches no state."""
        self.refresh()
        self.refuse_unknown_default(self._rules.settings.default_card)

    def refuse_unknown_default(self, default: str | None) -> None:
        """Raises `InputError`, unless it may be one of the cards that failed to load."""
        problems = self._listing and self._listing.problems
        if self.folder and default is not None and default not in self._found and not problems:
            hint = nearest(default, self._found)
            raise InputError(
                f"dlc.default_card: there is no card {default!r} in {self.folder}{hint}"
            )

    def refuse_newer(self) -> None:
        """Raises `StoreError` if a card's state is of a newer format. It changes nothing."""
        for path, card in self._found.values():
            self._refuse_newer(path, card)

    @contextmanager
    def as_it_was_left(self) -> Iterator[None]:
        """Recovery needs each card where it was at the crash, even one that is not in play now."""
        if (root := self._claim.root) and segments_left(self._store):
            noted, present = self._noted_places(), self._places_of(self._found)
            left = {home: Path(os.path.normpath(root / str(to))) for home, to in noted.items()}
            present |= {home: path for home, path in left.items() if (path / MANIFEST).exists()}
            self._claim.mounts.mount({home: present[home] for home in present if home in noted})
        yield
        self.mount()

    def mount(self) -> None:
        """Locks the cards that are kept in place, and notes in the store where they are."""
        self._mount(self._found)

    def load(
        self, now: float, stopped: float, step_for: Callable[[float], float]
    ) -> tuple[Cards, bool]:
        """Their states, and whether the files hold them. `step_for` corrects a time far ahead."""
        instances, is_saved = {}, True
        for card_id, (path, card) in self._found.items():
            instance = self._instantiate(path, card, now, stopped)
            if step := step_for(instance.at):
                instance, is_saved = self._shifted(instance, step), False
            instances[card_id] = instance
        return Cards(instances), is_saved

    def changes(self, now: float) -> tuple[dict[str, Document] | None, list[str]]:
        """The cards for a `load` request, if any was edited, added or removed, and the errors."""
        if (listing := self._listing_if_changed()) is None:
            return None, []
        found, problems = self._reloaded(listing), listing.problems
        cards: dict[str, Document] = {}
        for card_id, (path, card) in sorted(found.items()):
            before = self._found.get(card_id)
            cards[card_id] = {}
            if before is None or before[1].source != card.source:
                self._mount({card_id: (path, card)})
                self._refuse_newer(path, card)
                stored = self._rules.documents(self._instantiate_now(path, card, now))
                cards[card_id] = {"card": card.source.files, "documents": stored}
        unchanged = cards.keys() == self._found.keys() and not any(cards.values())
        self._found = found
        return None if unchanged else cards, problems

    def forget(self) -> None:
        """Makes the next `changes` offer every card again, as the last ones were not taken."""
        self._found, self.stamp = {}, None

    def _reloaded(self, listing: Listing) -> dict[str, tuple[Path, CardDefinition]]:
        found, paths = dict(listing.cards), listing.paths
        loaded = {path for path, _ in found.values()}
        for card_id, (path, card) in self._found.items():
            if path in paths and path not in loaded:  # a broken edit: the last good one runs on
                found.setdefault(card_id, (path, card))
        return found

    def _listing_if_changed(self) -> Listing | None:
        if (stamp := folder_stamp(self.folder)) == self.stamp:
            return None
        self._listing, self.stamp = _listing_of(self.folder, stamp), stamp
        for warning in self._listing.warnings:
            log.warning("%s", warning)
        return self._listing

    def _in_place(self, path: Path) -> bool:
        asked = self._rules.settings.in_place and self._claim.root is not None
        return asked and path.is_dir() and self.folder != BUNDLED

    def _places_of(self, cards: dict[str, tuple[Path, CardDefinition]]) -> dict[str, Path]:
        return {
            f"{home_of(key)}/": path for key, (path, _) in cards.items() if self._in_place(path)
        }

    def _noted_places(self) -> Document:
        return documents.parse(self._store.read(PLACES_NOTE) or b"") or {}

    def _mount(self, cards: dict[str, tuple[Path, CardDefinition]]) -> None:
        if root := self._claim.root:
            self._claim.mounts.mount(places := self._places | self._places_of(cards))
            self._places = places
            note = {home: _way_to(path, root) for home, path in self._places.items()}
            if note != self._noted_places():
                self._store.write(PLACES_NOTE, documents.encode(note))

    def _refuse_newer(self, path: Path, card: CardDefinition) -> None:
        for file in self._rules.game(card).paths:
            stored = f"{home_of(card.id)}/{file}"
            if not self._in_place(path) and (data := self._store.read(stored)) is not None:
                documents.peek(data, stored)
            elif os.path.isfile(path / file):
                documents.peek((path / file).read_bytes(), str(path / file))

    def _instantiate_now(self, path: Path, card: CardDefinition, now: float) -> Instance:
        """A card that joins a running being, and may come from a clock that was far ahead."""
        instance = self._instantiate(path, card, now, now)
        step = now - instance.at
        return self._shifted(instance, step) if step < -STANDSTILL_SECONDS else instance

    def _shifted(self, instance: Instance, seconds: float) -> Instance:
        return self._rules.shift(Cards({"": instance}), seconds).instances[""]

    def _instantiate(
        self, path: Path, card: CardDefinition, now: float, stopped: float
    ) -> Instance:
        home = home_of(card.id)
        if not self._in_place(path):
            self._copy_on_first_use(path, home)
        paths = [f"{home}/{file}" for file in self._rules.game(card).paths]

        def read(stored: dict[str, Document]) -> Instance:
            instance = self._rules.instantiate(card, stored, now, stopped)
            # Its cooldowns count from its own time, which a clock that went back is behind.
            if instance.at > now:
                return self._rules.instantiate(card, stored, instance.at, stopped)
            return instance

        return documents.load(self._store, paths, read)[0]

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


def _way_to(folder: Path, start: Path) -> str:
    """Relative where it can be, so that a copy of a workspace leads to its own cards."""
    return os.path.relpath(folder, start) if folder.anchor == start.anchor else str(folder)


def _stored_files(card_folder: Path) -> Iterator[Path]:
    """No link is followed, as a card from a stranger could point one anywhere."""
    for top in (card_folder / name for name in STORED_FOLDERS):
        for folder, _, names in () if top.is_symlink() else os.walk(top):
            files = (Path(folder, name) for name in names)
            files = (file for file in files if file != card_folder / CARD_LOCK)
            yield from (file for file in files if file.is_file() and not file.is_symlink())
