"""All the text of a card, merged from its files, and the rules that find it by narrative id."""

from collections.abc import Iterable, Iterator, Mapping
from posixpath import basename, splitext
from typing import Any

from vagus.actors.dlc.format.passages import Passage, Sections, Template
from vagus.actors.dlc.format.structuring import structure
from vagus.actors.dlc.format.written import JsonPath
from vagus.persistence.card_files import Problem

_EVENT_PREFIXES = ("", "narr_status_warn_", "narr_critical_", "narr_")
_VARIANT_ENDINGS = ("_v", "_a", "_u")
SECTIONS = ("events", "command_assembly", "emergence")


class Narratives:
    """Each lookup gives the passages to tell, in order: none if the card has no such text."""

    def __init__(self, files: Mapping[str, Any], problems: list[Problem]) -> None:
        """Reads `files`, the earlier winning, and adds what is wrong in them to `problems`."""
        self.flat: dict[str, Passage] = {}
        self.events: dict[str, Passage] = {}
        self.assemblies: dict[str, Passage] = {}
        self.emergence: dict[str, Passage] = {}
        self.levels: dict[str, dict[str, Passage]] = {}  # command, level
        self.variants: dict[str, dict[str, dict[str, Passage]]] = {}  # command, variant, level
        for file, document in files.items():
            self._merge(JsonPath(file, "$"), document, problems)

    def __iter__(self) -> Iterator[Passage]:
        tables = [self.flat, self.events, self.assemblies, self.emergence, *self.levels.values()]
        tables += [table for variants in self.variants.values() for table in variants.values()]
        return (passage for table in tables for passage in table.values())

    def by_id(self, narrative_id: str) -> list[Passage]:
        domain, _, rest = narrative_id.partition(".")
        if narrative_id in self.flat:
            return [self.flat[narrative_id]]
        if domain in ("action", "command"):
            return self.action(*split_level(rest))
        if domain in ("threshold", "boundary", "event"):
            return self._event(rest)
        return _first(self.emergence, [rest]) if domain == "emergence" else []

    def action(self, name: str, level: int) -> list[Passage]:
        """The text of `<command>[.<variant>]`, where the command may start with `cmd_`."""
        name = name.removeprefix("cmd_")
        command, _, variant = name.partition(".")
        ids = [f"{d}.{name}{end}" for end in (f".{level}", "") for d in ("action", "command")]
        levels = self.levels.get(command, {})
        varied = self.variants.get(command, {}).get(variant or "default", {})
        return (
            _first(self.flat, ids)
            or _first(levels, [str(level)])
            or _first(varied, [str(level), ""])
            or _first(self.assemblies, [name, f"cmd_{name}", command, f"cmd_{command}"])
            or _nearest_below(levels, level)
            or _nearest_below(varied, level)
        )

    def event(self, event_id: str) -> list[Passage]:
        """What an `event_id` names: an event, an assembly, or a whole narrative id."""
        short = event_id.removeprefix("narr_status_warn_").removeprefix("narr_")
        return (
            _first(self.flat, [f"threshold.{short}"])
            or _first(self.events, [event_id])
            or self.by_id(event_id)
            or self._event(event_id)
            or self._event(short)
        )

    def _event(self, name: str) -> list[Passage]:
        event, _, variant = name.partition(".")
        if not variant and name.endswith(_VARIANT_ENDINGS):
            event, variant = name[:-2], name[-1]
        return self._plain_event(name) or (self._varied_event(event, variant) if variant else [])

    def _plain_event(self, name: str) -> list[Passage]:
        return (
            _first(self.flat, [f"{domain}.{name}" for domain in ("threshold", "boundary", "event")])
            or _first(self.events, [prefix + name for prefix in _EVENT_PREFIXES])
            or _first(self.assemblies, [name, f"cmd_{name}", name.removeprefix("cmd_")])
        )

    def _varied_event(self, event: str, variant: str) -> list[Passage]:
        keys = sorted(key for key in self.events if key.startswith(f"narr_{event}_{variant}_"))
        return [self.events[key] for key in keys] or self._plain_event(event)

    def _merge(self, at: JsonPath, document: Any, problems: list[Problem]) -> None:
        stem = splitext(basename(at.file))[0]
        tables = dict(zip(SECTIONS, (self.events, self.assemblies, self.emergence), strict=True))
        if stem in SECTIONS and not (isinstance(document, dict) and stem in document):
            _add(tables[stem], structure(document, dict[str, Passage], at, problems) or {})
            return
        if sections := structure(document, Sections, at, problems):
            for name, table in tables.items():
                _add(table, getattr(sections, name))
        if not isinstance(document, dict):
            return
        flat = {key: value for key, value in document.items() if "." in key}
        _add(self.flat, structure(flat, dict[str, Passage], at, problems) or {})
        if template := structure(document, Template, at, problems):
            command = stem.removeprefix("cmd_")
            _add(self.levels.setdefault(command, {}), _by_level(template.levels))
            variants = {name: _by_level(texts) for name, texts in template.variants.items()}
            _add(self.variants.setdefault(command, {}), variants)


def split_level(name: str, level: int = 1) -> tuple[str, int]:
    """`pet.soft.3` as (`pet.soft`, 3), and `pet` as (`pet`, `level`)."""
    head, _, last = name.rpartition(".")
    return (head, int(last)) if head and _is_level(last) else (name, level)


def _is_level(text: str) -> bool:
    return text.isdecimal() and len(text) < 20


def _by_level(texts: str | dict[str, Passage] | tuple[Passage, ...]) -> dict[str, Passage]:
    if isinstance(texts, str):
        return {"": Passage(text=texts)}
    if isinstance(texts, tuple):
        return {str(level): passage for level, passage in enumerate(texts, 1)}
    return texts


def _add(table: dict[str, Any], more: Mapping[str, Any]) -> None:
    for key, value in more.items():
        table.setdefault(key, value)


def _first(table: Mapping[str, Passage], keys: Iterable[str]) -> list[Passage]:
    return next(([table[key]] for key in keys if key in table), [])


def _nearest_below(levels: Mapping[str, Passage], level: int) -> list[Passage]:
    below = [key for key in levels if _is_level(key) and int(key) <= level]
    return [levels[max(below, key=int)]] if below else []
