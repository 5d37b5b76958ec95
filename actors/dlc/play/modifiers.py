"""What a modifier does to its entity."""

from msgspec.structs import replace

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.model import LARGEST
from vagus.actors.dlc.play.state import Dice, EntityState, Timed


def modified(
    card: CardDefinition, modifier_id: str, state: EntityState, intensity: float, dice: Dice
) -> EntityState:
    modifier = card.modifiers[modifier_id]
    if modifier.cooldown_ticks:
        waits = {**state.modifier_waits, modifier_id: modifier.cooldown_ticks}
        state = replace(state, modifier_waits=waits)
    if modifier.type == "flag_toggle":
        return with_flag(state, modifier.flag, not state.flags.get(modifier.flag))

    declared = card.entities[modifier.target_entity].channels
    channels, timed = dict(state.channels), dict(state.timed)
    for name, change in modifier.effects.items():
        if change.type == "batch_restore":
            for oldest in list(timed)[: change.count]:
                channels[oldest] = timed.pop(oldest).original
            continue
        if name not in declared:
            continue
        chance = change.random * dice.roll() if change.random else 0.0
        value = min(max((change.base + chance) * intensity, -LARGEST), LARGEST)
        if change.type == "add":
            value += channels[name]
        elif change.type == "multiply":
            value *= channels[name]
        elif change.type == "state_set":
            original = timed[name].original if name in timed else channels[name]
            timed[name] = Timed(original, max(change.duration_ticks, 1))
        channels[name] = declared[name].clamp(value)
    return replace(state, channels=channels, timed=timed)


def with_flag(state: EntityState, flag: str, on: bool) -> EntityState:
    return replace(state, flags={**state.flags, flag: int(on)})
