"""Finds what a card names but does not have.

An `error` here makes the command that meets it fail. A `warning` is passed over in play.
"""

from collections.abc import Iterator

from vagus.actors.dlc import model, passages
from vagus.actors.dlc.card import Card
from vagus.actors.dlc.narratives import split_level
from vagus.actors.dlc.written import Place
from vagus.persistence.card_files import Problem


def dangling(card: Card) -> Iterator[Problem]:
    channels = channel_names(card)
    for modifier in card.modifiers.values():
        yield from modifier_problems(card, modifier)
    for threshold in card.thresholds.values():
        if threshold.entity not in card.entities:
            yield threshold.at.warning(f"there is no entity {threshold.entity!r}")
        elif threshold.channel not in card.entities[threshold.entity].channels:
            yield threshold.at.warning(f"{threshold.entity!r} has no channel {threshold.channel!r}")
        yield from _event_problems(card, threshold.event_id, threshold.at)
    for command in card.commands.values():
        for effect in command.effects:
            yield from _effect_problems(card, effect, command.id, command.at)
    for item in card.items.values():
        for effect in item.effects:
            yield from _effect_problems(card, effect, f"use.{item.id}", item.at)
    for passage in card.narratives:
        for step in passage.pipeline:
            if isinstance(step, passages.UnknownStep):
                yield step.at.warning(f"there is no step {step.op!r}")
            if isinstance(step, passages.EventStep):
                yield from _event_problems(card, step.event_id, step.at)
            for name in _channels_read(step):
                if name and name not in channels:
                    yield step.at.warning(f"there is no channel {name!r}")


def channel_names(card: Card) -> dict[str, model.Channel]:
    """Every name by which narration can read a channel."""
    names: dict[str, model.Channel] = {}
    for entity_id, entity in card.entities.items():
        for name, channel in entity.channels.items():
            names.setdefault(name, channel)
            names[f"{entity_id}.{name}"] = channel
    return names


def modifier_problems(card: Card, modifier: model.Modifier) -> Iterator[Problem]:
    entity = card.entities.get(modifier.target_entity)
    if entity is None:
        yield modifier.at.error(f"there is no entity {modifier.target_entity!r}")
    elif modifier.type == "flag_toggle":
        if not modifier.flag:
            yield modifier.at.error("a flag_toggle needs a flag")
    else:
        for name, change in modifier.effects.items():
            at = modifier.at.child("effects").child(name)
            if change.type not in model.CHANGE_TYPES:
                yield at.error(f"there is no type of change {change.type!r}")
            elif name not in entity.channels and change.type != "batch_restore":
                yield at.warning(f"{modifier.target_entity!r} has no channel {name!r}")


def _effect_problems(card: Card, effect: model.Effect, action: str, at: Place) -> Iterator[Problem]:
    at = effect.at if effect.at.file else at
    match effect:
        case model.ModifierEffect() if effect.modifier_id not in card.modifiers:
            yield at.error(f"there is no modifier {effect.modifier_id!r}")
        case model.ItemEffect() if effect.item_id not in card.items:
            yield at.error(f"there is no item {effect.item_id!r}")
        case model.FlagEffect() if not card.entities:
            yield at.error(f"there is no entity to hold the flag {effect.flag!r}")
        case model.UnknownEffect():
            yield at.error(f"there is no type of effect {effect.type!r}")
        case model.EventEffect():
            yield from _event_problems(card, effect.event_id, at)
        case model.AssemblyEffect():
            name, level = split_level(assembly_name(effect, action))
            if not card.narratives.action(name, level):
                yield at.warning(f"there is no text for the command {name!r}")


def assembly_name(effect: model.AssemblyEffect, action: str) -> str:
    """The `<command>[.<variant>][.<level>]` that an effect of the command `action` tells."""
    name = effect.command_id or action
    return f"{name}.{effect.vars['variant']}" if "variant" in effect.vars else name


def _event_problems(card: Card, event_id: str, at: Place) -> Iterator[Problem]:
    if not card.narratives.event(event_id):
        yield at.warning(f"there is no text for the event {event_id!r}")


def _channels_read(step: passages.Step) -> list[str]:
    match step:
        case passages.RangeStep():
            return [step.channel]
        case passages.CondStep():
            return [test.channel for test in step.tests]
        case passages.ConditionalStep():
            return [step.condition.channel]
    return []
