"""Finds slips of the pen in a card: unread keys, misspelt names, and lists that do not pair up."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from posixpath import basename, dirname, splitext
from typing import Any

from vagus.actors.card_lint import senses
from vagus.actors.dlc.format import model, passages
from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.narratives import SECTIONS
from vagus.actors.dlc.format.references import Finding, Missing, channel_names
from vagus.actors.dlc.format.structuring import structure
from vagus.actors.dlc.format.written import JsonPath, Written, fields_of
from vagus.persistence.card_files import MANIFEST, MODULES, TEXT_FOLDERS, Problem, module_files

_STATE_VARIABLE = re.compile(r"\{(channel|before|after|delta|flag)_([^{}]+)\}")

# Notes for people, which nobody expects to have an effect.
_NOTES = {"name", "label", "description", "comment", "author", "license", "tags", "version"}
_NOTES |= {"created_at", "updated_at", "complexity_level"}


def slips(card: CardDefinition) -> Iterator[Finding]:
    parts = [card.entities, card.modifiers, card.thresholds, card.commands, card.items]
    everything = list(_within([parts, list(card.narratives), card.temperament]))
    channels, flags = channel_names(card), _flag_names(card, everything)
    yield from _in_manifest(card)
    yield from _at_top_of_files(card)
    for part in everything:
        yield from _misspelt(part)
        yield from _unpaired(part)
        for flag in _flags_read(part):
            if flag and flag not in flags:
                yield Missing(part.at, "flags", flag)
        if isinstance(part, model.Condition) and part.sense:
            yield from senses.in_condition(part)
        for text in _texts_of(part) if part.at.file else ():
            yield from senses.in_text(text, part.at)
            for kind, name in _STATE_VARIABLE.findall(text):
                if name not in (flags if kind == "flag" else channels):
                    yield Missing(part.at, "flags" if kind == "flag" else "channels", name)


def _within(value: Any) -> Iterator[Written]:
    if isinstance(value, Written):
        yield value
        value = [getattr(value, field.name) for field, _ in fields_of(type(value))]
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)


def _texts_of(part: Written) -> Iterator[str]:
    """Its own texts, and those of the parts within it that are only a string."""
    for field, _ in fields_of(type(part)):
        value = getattr(part, field.name)
        items = value.values() if isinstance(value, dict) else value
        for item in items if isinstance(value, dict | tuple) else [value]:
            if isinstance(item, str):
                yield item
            elif isinstance(item, Written) and not item.at.file:
                yield from _texts_of(item)


def _in_manifest(card: CardDefinition) -> Iterator[Problem]:
    at = JsonPath(MANIFEST, "$")
    if manifest := structure(card.source.files[MANIFEST], model.Manifest, at, []):
        yield from _misspelt(manifest)
        yield from _unread(manifest.modules, [*MODULES, "memory"], at.child("modules"))
        for name, module in manifest.modules.items():
            if module and name in (*MODULES, "memory"):
                yield from _unread(module.json, ["enabled", *MODULES.get(name, ())], module.at)


def _at_top_of_files(card: CardDefinition) -> Iterator[Problem]:
    slots = {file: slot for slot, file in module_files(card.source.files[MANIFEST])[0].items()}
    for file, document in card.source.files.items():
        module, key = slots.get(file, ("", ""))
        at, stem = JsonPath(file, "$"), splitext(basename(file))[0]
        if not isinstance(document, dict):
            continue
        if key == "narratives" or dirname(file) in TEXT_FOLDERS:
            if stem not in SECTIONS or stem in document:
                known = _keys_of(passages.Sections) + _keys_of(passages.Template)
                yield from _unread({k: v for k, v in document.items() if "." not in k}, known, at)
        elif module in ("engine", "interaction") and key in document:
            yield from _unread(document, [key], at)


def _keys_of(kind: type) -> list[str]:
    return [key for _, keys in fields_of(kind) for key in keys]


def _unread(written: dict[str, Any], known: list[str], at: JsonPath) -> Iterator[Problem]:
    unused = [key for key in known if key not in written] or known
    for key, value in written.items():
        if key in known or key in _NOTES or key.startswith(("_", "$")) or value is None:
            continue
        if near := get_close_matches(key[:100].lower(), unused, 1, 0.7):
            hint = f"did you mean {near[0]!r}?"
        else:
            hint = f"the nearest known one is {get_close_matches(key[:100], unused, 1, 0)[0]!r}"
        yield at.child(key).warning(f"this key is not read: {hint}")


def _misspelt(part: Written) -> Iterator[Problem]:
    known = _keys_of(type(part)) + ([part.tag_key] if part.tag_key else [])
    if known and part.tags.get(None) is not type(part):  # an unknown type has its own message
        yield from _unread(part.json, known, part.at)
    for field, _ in fields_of(type(part)):
        words, word = field.metadata.get("known"), part.json.get(field.name)
        if words and word and word.lower() not in words and not isinstance(part, model.Change):
            yield part.at.child(field.name).warning(f"{word!r} is not one of {', '.join(words)}")


def _unpaired(part: Written) -> Iterator[Problem]:
    match part:
        case passages.RangeStep() if len(part.brackets) != len(part.texts):
            yield part.at.warning(f"{len(part.brackets)} brackets, but {len(part.texts)} texts")
        case passages.CondStep() if len(part.tests) != len(part.texts):
            yield part.at.warning(f"{len(part.tests)} tests, but {len(part.texts)} texts")
        case model.Condition() if len(part.json.keys() & {"channel", "flag", "item", "sense"}) > 1:
            yield part.at.warning("a condition reads one channel, flag, item or sense: write two")
        case model.CardChannel() if "initial" in part.json or "default" in part.json:
            if part.min <= part.max and not part.min <= part.initial <= part.max:
                yield part.at.warning("the initial value is outside min and max")


def _flag_names(card: CardDefinition, everything: list[Written]) -> set[str]:
    names = {flag for entity in card.entities.values() for flag in entity.flags}
    names |= {p.flag for p in everything if isinstance(p, model.FlagEffect | model.Modifier)}
    return names | {f"{entity}.{flag}" for entity in card.entities for flag in names}


def _flags_read(part: Written) -> tuple[str, ...]:
    if isinstance(part, passages.FlagCondition):
        return part.flag_set + part.flag_unset
    return (part.flag,) if isinstance(part, model.Condition | passages.FlagStep) else ()
