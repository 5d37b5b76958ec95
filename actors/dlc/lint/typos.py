"""Finds slips of the pen in a card: misspelt keys and names, and lists that do not pair up."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from vagus.actors.dlc.format import model, passages
from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.references import Finding, Missing, channel_names
from vagus.actors.dlc.format.structuring import Written, fields_of
from vagus.actors.dlc.lint import senses
from vagus.persistence.card_files import Problem

_STATE_VARIABLE = re.compile(r"\{(channel|before|after|delta|flag)_([^{}]+)\}")


def slips(card: CardDefinition) -> Iterator[Finding]:
    parts = [card.entities, card.modifiers, card.thresholds, card.commands, card.items]
    everything = list(_within([parts, list(card.narratives), card.temperament]))
    channels, flags = channel_names(card), _flag_names(card, everything)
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


def _misspelt(part: Written) -> Iterator[Problem]:
    known = [key for _, keys in fields_of(type(part)) for key in keys]
    unused = [key for key in known if key not in part.json]
    for key in part.json:
        if key not in known and (near := get_close_matches(key, unused, 1, 0.85)):
            yield part.at.child(key).warning(f"this key is not read: did you mean {near[0]!r}?")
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
