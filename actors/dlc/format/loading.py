"""Makes a `CardDefinition` of a card's JSON, or reports all that is wrong with it at once."""

import hashlib
import json
import re
from functools import lru_cache
from posixpath import dirname
from typing import Any, TypeVar

from attrs import evolve

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.character import Character, character_of
from vagus.actors.dlc.format.model import (
    FORMS,
    ITEM_TYPES,
    RARITIES,
    CardItem,
    Command,
    Entity,
    Manifest,
    Modifier,
    Threshold,
)
from vagus.actors.dlc.format.narratives import Narratives
from vagus.actors.dlc.format.references import dangling, problem_of
from vagus.actors.dlc.format.structuring import structure
from vagus.actors.dlc.format.written import JsonPath, Written, is_comment
from vagus.bus.errors import InputError
from vagus.persistence.card_files import (
    MANIFEST,
    MODULES,
    TEXT_FOLDERS,
    BrokenCardError,
    CardSource,
    Problem,
    is_enabled,
    module_files,
    plain,
)
from vagus.persistence.text import check_storable, map_text

NEWEST_PROTOCOL = 3
_UNSAFE_NAME = re.compile(
    r'^$|^[. ]|[. ]$|[<>:"/\\|?*\x00-\x1f]|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE
)
_NAME_RULE = 'up to 200 bytes, none of <>:"/\\|?*, and no dot or space at either end'

W = TypeVar("W", bound=Written)
Listed = TypeVar("Listed", Command, CardItem)


def load_card(source: CardSource) -> CardDefinition:
    """Raises a `CardError` that lists every error, each with its file and path."""
    try:
        return _load_from(source.origin, json.dumps(source.files))
    except BrokenCardError as error:
        raise BrokenCardError(source.origin, error.problems) from None


@lru_cache(maxsize=32)
def _load_from(origin: str, content: str) -> CardDefinition:
    """Copies of a card in many folders share all but their origin."""
    card = _load(content)
    return evolve(card, source=CardSource(origin, card.source.files))


@lru_cache(maxsize=32)
def _load(content: str) -> CardDefinition:
    card, errors = draft_card(CardSource("", json.loads(content)))
    if errors:
        raise BrokenCardError("", errors)
    return evolve(card, problems=(*card.problems, *map(problem_of, dangling(card))))


def draft_card(source: CardSource) -> tuple[CardDefinition, list[Problem]]:
    """As much of a card as can be read, and the errors in the rest."""
    parser = _CardParser(source.files)
    card, problems = parser.card(source), dict.fromkeys(parser.problems)
    warnings = tuple(problem for problem in problems if problem.severity == "warning")
    return evolve(card, problems=warnings), [one for one in problems if one.severity == "error"]


def is_safe_name(name: str) -> bool:
    """Whether `name` can name one file or folder, on every system."""
    return not _UNSAFE_NAME.search(name) and len(name.encode("utf-8", "replace")) <= 200


class _CardParser:
    def __init__(self, files: dict[str, Any]) -> None:
        self.problems: list[Problem] = []
        self.files: dict[str, Any] = {}
        for name, value in files.items():
            try:
                check_storable(value, name)
            except InputError as error:
                self.problems.append(JsonPath(name, "").error(str(error).removeprefix(f"{name}: ")))
            else:
                self.files[name] = map_text(plain, value)
        self.paths, refused = module_files(files.get(MANIFEST))
        self.problems += refused

    def card(self, source: CardSource) -> CardDefinition:
        manifest = self._manifest()
        entities = self._entities()
        first = next(iter(entities), "")
        return CardDefinition(
            id=manifest.id,
            name=manifest.name or manifest.id,
            description=manifest.description,
            source=source,
            digest=hashlib.sha256(json.dumps(source.files).encode()).hexdigest(),
            remembers=is_enabled(self.files.get(MANIFEST), "memory"),
            form=manifest.form if manifest.form in FORMS else "",
            temperament=manifest.temperament,
            entities=entities,
            modifiers={
                name: evolve(modifier, target_entity=modifier.target_entity or first)
                for name, modifier in self._by_id("modifiers", Modifier).items()
            },
            thresholds={
                name: evolve(rule, entity=rule.entity or first, event_id=rule.event_id or name)
                for name, rule in self._by_id("thresholds", Threshold).items()
            },
            commands=self._listed("commands", Command),
            items={name: _settled(item) for name, item in self._listed("items", CardItem).items()},
            narratives=Narratives(self._text_files(), self.problems),
            identity=self._data("identity"),
            body=self._data("body"),
            behavior=self._data("behavior"),
            character=self._character(manifest.name or manifest.id),
        )

    def _character(self, name: str) -> Character | None:
        file = self.paths.get(("character", "character"), "")
        if self.files.get(file) is None:
            return None
        return character_of(self.files[file], JsonPath(file, "$"), name, self.problems)

    def _manifest(self) -> Manifest:
        at = JsonPath(MANIFEST, "$")
        document = self.files.get(MANIFEST, {})
        manifest: Manifest | None = structure(document, Manifest, at, self.problems)
        if manifest is None:
            return Manifest(id="")
        if not is_safe_name(manifest.id):
            self._refuse_name(at.child("card_id" if "card_id" in document else "id"), manifest.id)
        version = str(manifest.protocol_version)
        major = re.match(r"\s*[vV]?(\d{1,9})(\.|\s*$)", version)
        if not major or int(major[1]) > NEWEST_PROTOCOL:
            message = f"Vagus reads protocol versions 1 to {NEWEST_PROTOCOL}, not {version!r:.60}"
            self.problems.append(at.child("protocol_version").error(message))
        return manifest

    def _entities(self) -> dict[str, Entity]:
        entities = self._by_id("entities", Entity)
        taken = {"inventory"}
        for name, entity in entities.items():
            if not is_safe_name(name):
                self._refuse_name(entity.at, name)
            elif name.casefold() in taken:
                message = f"the file state/{name.casefold()}.json is taken: choose another id"
                self.problems.append(entity.at.error(message))
            taken.add(name.casefold())
            for channel in entity.channels.values():
                if channel.min > channel.max:
                    self.problems.append(channel.at.error("min is above max"))
        return entities

    def _refuse_name(self, at: JsonPath, name: str) -> None:
        self.problems.append(at.error(f"the id {name!r:.60} cannot name a file: {_NAME_RULE}"))

    def _unwrapped(self, module: str, key: str) -> tuple[Any, JsonPath]:
        file = self.paths.get((module, key), "")
        document, at = self.files.get(file), JsonPath(file, "$")
        if isinstance(document, dict) and key in document:
            return document[key], at.child(key)
        return document, at

    def _by_id(self, key: str, kind: type[W]) -> dict[str, W]:
        document, at = self._unwrapped("engine", key)
        if not isinstance(document, dict):
            if document not in (None, []):
                self.problems.append(at.error(f"expected an object that maps ids to {key}"))
            return {}
        found = {
            name: structure(value, kind, at.child(name), self.problems)
            for name, value in document.items()
            if not is_comment(name, value)
        }
        return {name: value for name, value in found.items() if value is not None}

    def _listed(self, key: str, kind: type[Listed]) -> dict[str, Listed]:
        document, at = self._unwrapped("interaction", key)
        if not isinstance(document, list):
            if document not in (None, {}):
                self.problems.append(at.error(f"expected a list of {key}"))
            return {}
        found: dict[str, Listed] = {}
        for index, value in enumerate(document):
            entry = structure(value, kind, at.child(index), self.problems)
            if entry is not None and not entry.id.strip():
                self.problems.append(entry.at.error("the id is empty"))
            elif entry is not None and found.setdefault(entry.id, entry) is not entry:
                message = f"the id {entry.id!r} is already that of {found[entry.id].at.path}"
                self.problems.append(entry.at.error(message))
        return found

    def _text_files(self) -> dict[str, Any]:
        names = [n for folder in TEXT_FOLDERS for n in sorted(self.files) if dirname(n) == folder]
        names.append(self.paths.get(("engine", "narratives"), ""))
        return {name: self.files[name] for name in names if self.files.get(name) is not None}

    def _data(self, module: str) -> dict[str, Any]:
        files = {key: self.paths.get((module, key)) for key in MODULES[module]}
        return {key: self.files[file] for key, file in files.items() if file in self.files}


def _settled(item: CardItem) -> CardItem:
    kind, rarity = item.type, item.rarity
    if kind not in ITEM_TYPES:
        kind = "consumable" if item.stackable else "permanent"
    return evolve(item, type=kind, rarity=rarity if rarity in RARITIES else "common")
