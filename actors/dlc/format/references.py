"""Finds what a card names but does not have.

An `error` here makes the command that meets it fail. A `warning` is passed over in play.
"""

from collections.abc import Iterator
from typing import NamedTuple

from vagus.actors.dlc.format import model, passages
from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.narratives import split_level
from vagus.actors.dlc.format.written import JsonPath
from vagus.persistence.card_files import Problem

_WANTED = {
    "entities": "entity",
    "channels": "channel",
    "flags": "flag",
    "modifiers": "modifier",
    "items": "item",
    "narratives": "text for",
}


class Missing(NamedTuple):
    """A `name` that is not among the card's `part`, such as its modifiers."""

    at: JsonPath
    part: str
    name: str
    fatal: bool = False


Finding = Missing | Problem


def problem_of(finding: Finding) -> Problem:
    if not isinstance(finding, Missing):
        return finding
    at, part, name, fatal = finding
    message = f"there is no {_WANTED[part]}" + (f" {name!r}" if name else "")
    return at.error(message) if fatal else at.warning(message)


def dangling(card: CardDefinition) -> Iterator[Finding]:
    channels = channel_names(card)
    for modifier in card.modifiers.values():
        yield from _in_modifier(card, modifier)
    for threshold in card.thresholds.values():
        if threshold.entity not in card.entities:
            yield Missing(threshold.at, "entities", threshold.entity)
        elif threshold.channel not in card.entities[threshold.entity].channels:
            yield Missing(threshold.at.child("channel"), "channels", threshold.channel)
        if threshold.urge or not threshold.effects or "event_id" in threshold.json:
            yield from _in_event(card, threshold.event_id, threshold.at)
        for effect in threshold.effects:
            yield from _in_effect(card, effect, threshold.event_id, threshold.at)
    for usable in (*card.commands.values(), *card.items.values()):
        for condition in usable.requires:
            yield from _in_condition(card, condition)
            if condition.channel and condition.channel not in channels:
                yield Missing(condition.at, "channels", condition.channel)
        if usable.refusal.isidentifier() and usable.refusal.isascii():  # not a sentence
            yield from _in_event(card, usable.refusal, usable.at.child("refusal"))
    for command in card.commands.values():
        for effect in command.effects:
            yield from _in_effect(card, effect, command.id, command.at)
    for item in card.items.values():
        for effect in item.effects:
            yield from _in_effect(card, effect, f"use.{item.id}", item.at)
    for passage in card.narratives:
        for step in passage.pipeline:
            if isinstance(step, passages.UnknownStep):
                yield step.at.warning(f"there is no step {step.op!r}")
            if isinstance(step, passages.EventStep):
                yield from _in_event(card, step.event_id, step.at)
            for condition in step.tests if isinstance(step, passages.CondStep) else ():
                yield from _in_condition(card, condition)
            for name in _channels_read(step):
                if name and name not in channels:
                    yield Missing(step.at, "channels", name)


def defect_of(card: CardDefinition, modifier: model.Modifier) -> str | None:
    """Why a modifier cannot act, if it cannot."""
    problems = map(problem_of, _in_modifier(card, modifier))
    return next((problem.message for problem in problems if problem.severity == "error"), None)


def channel_names(card: CardDefinition) -> dict[str, tuple[str, str]]:
    """The entity and channel of every name by which narration can read one."""
    names: dict[str, tuple[str, str]] = {}
    for entity_id, entity in card.entities.items():
        for name in entity.channels:
            names.setdefault(name, (entity_id, name))
            names[f"{entity_id}.{name}"] = entity_id, name
    return names


def assembly_name(effect: model.AssemblyEffect, action: str) -> str:
    """The `<command>[.<variant>][.<level>]` that an effect of the command `action` tells."""
    name = effect.command_id or action
    return f"{name}.{effect.vars['variant']}" if "variant" in effect.vars else name


def _in_modifier(card: CardDefinition, modifier: model.Modifier) -> Iterator[Finding]:
    entity = card.entities.get(modifier.target_entity)
    if entity is None:
        yield Missing(modifier.at, "entities", modifier.target_entity, fatal=True)
    elif modifier.type == "flag_toggle":
        if not modifier.flag:
            yield modifier.at.error("a flag_toggle needs a flag")
    else:
        for name, change in modifier.effects.items():
            at = modifier.at.child("effects").child(name)
            if change.type not in model.CHANGE_TYPES:
                yield at.error(f"there is no type of change {change.type!r}")
            elif name not in entity.channels and change.type != "batch_restore":
                yield Missing(at, "channels", name)


def _in_effect(
    card: CardDefinition, effect: model.Effect, action: str, at: JsonPath
) -> Iterator[Finding]:
    at = effect.at if effect.at.file else at
    match effect:
        case model.ModifierEffect() if effect.modifier_id not in card.modifiers:
            yield Missing(at, "modifiers", effect.modifier_id, fatal=True)
        case model.ItemEffect() if effect.item_id not in card.items:
            yield Missing(at, "items", effect.item_id, fatal=True)
        case model.FlagEffect() if not card.entities:
            yield Missing(at, "entities", "", fatal=True)
        case model.UnknownEffect():
            yield at.error(f"there is no type of effect {effect.type!r}")
        case model.EventEffect():
            yield from _in_event(card, effect.event_id, at)
        case model.AssemblyEffect():
            name, level = split_level(assembly_name(effect, action))
            if not card.narratives.action(name, level):
                yield Missing(at, "narratives", name)


def _in_condition(card: CardDefinition, condition: model.Condition) -> Iterator[Finding]:
    at, op = condition.at, condition.operator
    if condition.item and condition.item not in card.items:
        yield Missing(at, "items", condition.item)
    if op not in ("in", "==", "!=") and not isinstance(condition.value, float):
        yield at.warning(f"{op} compares numbers, so this never holds: use == or in")
    elif condition.channel and any(isinstance(value, str) for value in condition.values):
        yield at.warning("a channel is a number, and is never equal to text")


def _in_event(card: CardDefinition, event_id: str, at: JsonPath) -> Iterator[Finding]:
    if not card.narratives.event(event_id):
        yield Missing(at, "narratives", event_id)


def _channels_read(step: passages.PipelineStep) -> list[str]:
    match step:
        case passages.RangeStep():
            return [step.channel]
        case passages.CondStep():
            return [test.channel for test in step.tests]
        case passages.ConditionalStep():
            return [step.condition.channel]
    return []
