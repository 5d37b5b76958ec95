"""Fits a state to a card, whether it comes from a file, an import or an earlier edit."""

from collections.abc import Mapping

from msgspec.structs import replace

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.model import Command, Entity, Modifier, Threshold
from vagus.actors.dlc.play.state import CardState, EntityState, Timed, initial_state


def fitted(card: CardDefinition, state: CardState, now: float, *, counts_ticks: bool) -> CardState:
    """Values are clamped, and no cooldown is left longer than the card allows from `now`."""
    entities = {
        name: _fitted_entity(card, entity, state.entities.get(name) or initial_state(entity))
        for name, entity in card.entities.items()
    }
    # An entity that an edit removed is kept, last, in case the next edit brings it back.
    entities |= {name: entity for name, entity in state.entities.items() if name not in entities}
    used_at = {name: min(at, now) for name, at in state.inventory.used_at.items()}
    return replace(
        state,
        entities=entities,
        inventory=replace(state.inventory, used_at=used_at),
        commanded_at={
            k: min(at, now) for k, at in state.commanded_at.items() if k in card.commands
        },
        command_waits=_capped(state.command_waits, card.commands) if counts_ticks else {},
    )


def _fitted_entity(card: CardDefinition, entity: Entity, state: EntityState) -> EntityState:
    declared, start = entity.channels, initial_state(entity)
    restored = {name: held.original for name, held in state.timed.items() if name not in declared}
    values = start.channels | state.dormant | state.channels
    return EntityState(
        channels={name: channel.clamp(values[name]) for name, channel in declared.items()},
        flags=start.flags | state.flags,
        timed={
            name: Timed(declared[name].clamp(held.original), held.remaining)
            for name, held in state.timed.items()
            if name in declared
        },
        modifier_waits=_capped(state.modifier_waits, card.modifiers),
        threshold_waits=_capped(state.threshold_waits, card.thresholds),
        dormant={k: restored.get(k, value) for k, value in values.items() if k not in declared},
    )


def _capped(
    waits: dict[str, int], rules: Mapping[str, Command | Modifier | Threshold]
) -> dict[str, int]:
    capped = {k: min(wait, rules[k].cooldown_ticks) for k, wait in waits.items() if k in rules}
    return {name: wait for name, wait in capped.items() if wait > 0}
