"""The habitat's settings with a being's own laid over them. Beings that are alike share one."""

import threading
import time
from collections.abc import Mapping
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import attrs
import msgspec

from vagus.actors.dlc.actor import Dlc
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.config import profile_files
from vagus.config.setup import Setup, overlay
from vagus.core.graph import Graph
from vagus.core.intake import Intake
from vagus.habitat import own_card
from vagus.habitat.own_card import OwnCard
from vagus.persistence.sizes import bounded_json
from vagus.persistence.store import MemoryStore, Store
from vagus.storage.card_folder import CardFolder, cards_folder
from vagus.storage.editions import EDITION, without_retired
from vagus.storage.journal import settings_of

SHARED = 1_024  # configurations that a worker keeps ready
EARLIER = 8  # of each of them, the variants for beings that an earlier release left
CARDS_CHECKED_EVERY = 2.0
# The journal has a being's past, so the hormones' own history need not fill its row.
# A late report may bring an erased id back, and nobody is there to get its urges.
DEFAULTS = {"hormone": {"history_rows": 32}, "silence_gate": {"waits_to_be_addressed": True}}
HABITAT_ONLY = ("workspace", "state_dir", "fsync", "senses", "tone_of", "cards_dir", "in_place")
PROFILES = (None, *profile_files.NAMES)


class Configuration:
    is_earlier = False  # whether `as_of` made it

    def __init__(self, setup: Setup, cards: CardFolder, own: str | None) -> None:
        self.own = own  # the being's own settings, as JSON
        self.graph = graph = Graph(setup.with_default_card(cards.definitions))
        self.intake = Intake(graph, None)
        self.dlc = next(rules for rules in graph.rules if isinstance(rules, Dlc))
        self.cards = cards
        self.dlc.offer(cards.definitions if self.dlc in graph.enabled else ())
        # Configurations of one `shape` differ only in their constants.
        self.shape = _digest(
            EDITION,
            setup.settings.tables["journal"].enabled,
            [rules.name for rules in graph.enabled],
            [game.card.digest for game in self.dlc.games.values()],
        )
        self.digest = self.shape + _digest(settings_of(graph))
        self._earlier = lru_cache(EARLIER)(self._with_settings)

    def as_of(self, earlier: Setup) -> "Configuration":
        """The same cards and senses, under the settings of a keyframe."""
        return self._earlier(msgspec.json.encode(earlier.given, order="sorted"))

    def _with_settings(self, recorded: bytes) -> "Configuration":
        setup = self.graph.setup
        given = {name: attrs.asdict(setup.settings.tables[name]) for name in ("journal", "memory")}
        given |= msgspec.json.decode(recorded)
        made = Configuration(attrs.evolve(setup, given=given, defaults=None), self.cards, self.own)
        made.is_earlier = True
        return made


class Configurations:
    """Making it, and `of`, read the cards, so they block."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup = attrs.evolve(setup, given=overlay(DEFAULTS, setup.given))
        dlc = next(rules for rules in Graph(setup).rules if isinstance(rules, Dlc))
        named = setup.settings.general.workspace
        workspace = setup.path(named, Path.cwd()) if named else setup.folder
        self._cards = CardFolder(cards_folder(setup, workspace), dlc, MemoryStore())
        self._cards.find()
        self._dlc, self._own_cards = dlc, WeakValueDictionary[str, OwnCard]()
        self._checking, self._checked = threading.Lock(), time.monotonic()
        self._made = lru_cache(SHARED)(self._make)
        self.common = self._made(None)

    def of(self, own: str | None, files: Store | None = None) -> Configuration:
        """Raises `InputError` if these settings of a being are wrong.

        A card of its own is read from its `files`, unless it is loaded already.
        """
        if digest := own_card.digest_in(own):
            card = self._own_cards.get(digest)
            if card is None and files and (data := files.read(own_card.PATH)):
                card = self.card_of(data)
            return self._made(own, card)
        if time.monotonic() - self._checked > CARDS_CHECKED_EVERY:
            with self._checking:
                self._checked = time.monotonic()
                if self._cards.editable and self._cards.refresh():
                    self._made = lru_cache(SHARED)(self._make)
                    self.common = self._made(None)
        return self._made(own)

    def card_of(self, data: object) -> OwnCard:
        """It stays loaded while the caller, or a configuration, holds it."""
        card = OwnCard(data, self._dlc)
        return self._own_cards.setdefault(card.digest, card)

    def portable(self) -> dict[str, Any]:
        """The habitat's settings for another process: whole paths, and nothing of its senses."""
        setup = self._setup
        left_out = {*HABITAT_ONLY, *(sense.name for sense in setup.senses)}
        given = {key: value for key, value in setup.given.items() if key not in left_out}
        given["disabled"] = [n for n in setup.settings.general.disabled if n not in left_out]
        if (profile := setup.settings.general.profile) not in PROFILES:
            given["profile"] = str(setup.path(str(profile), Path.cwd()).absolute())
        if (folder := self._cards.folder) and self._cards.editable and folder.exists():
            given = overlay(given, {"dlc": {"cards_dir": str(folder.absolute())}})
        return given

    def _make(self, own: str | None, card: OwnCard | None = None) -> Configuration:
        given = overlay(self._setup.given, settings_in(own))
        if card:
            given = overlay(given, {"dlc": {"default_card": own_card.CARD_ID}})
        setup = attrs.evolve(self._setup, given=given, origin="the being's settings")
        return Configuration(setup if own else self._setup, card or self._cards, own)


def settings_in(own: str | None) -> dict[str, Any]:
    try:
        settings = msgspec.json.decode(own or "{}", type=dict[str, Any])
        return without_retired({k: v for k, v in settings.items() if k != own_card.DIGEST})
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"the being's settings cannot be read: {error}") from None


def changed(own: Mapping[str, Any], changes: Mapping[str, Any]) -> str | None:
    """A being's own settings after `changes`, in which None takes a key away."""
    bounded_json(dict(changes), "the being's settings", limits.OWN_SETTINGS_BYTES)
    merged = _without_none(overlay(own, _lowered(changes)))
    for key in (*merged, *(merged["dlc"] if isinstance(merged.get("dlc"), dict) else ())):
        if key in HABITAT_ONLY:
            raise InputError(f"{key} is set for the whole habitat, and not for one being")
    profile = merged.get("profile")
    if (profile.strip().lower() if isinstance(profile, str) else profile) not in PROFILES:
        raise InputError(f"a being's own profile must be {profile_files.CHOICES}, and not a path")
    bounded_json(merged, "the being's settings", limits.OWN_SETTINGS_BYTES)
    return msgspec.json.encode(merged, order="sorted").decode() if merged else None


def _digest(*values: object) -> bytes:
    return blake2b(msgspec.json.encode(values, order="sorted"), digest_size=8).digest()


def _lowered(table: Mapping[str, Any]) -> dict[str, Any]:
    return {k.lower(): _lowered(v) if isinstance(v, Mapping) else v for k, v in table.items()}


def _without_none(table: Mapping[str, Any]) -> dict[str, Any]:
    kept = {k: _without_none(v) if isinstance(v, Mapping) else v for k, v in table.items()}
    return {key: value for key, value in kept.items() if value not in (None, {})}
