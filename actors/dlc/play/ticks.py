"""How time moves a card.

A tick counts cooldowns down, lets channels decay, ends timed values, tries each modifier that has
a `trigger_probability`, and fires the thresholds that have just become true. Without chance a
channel's path is known, so all but the last `DRAWN_TICKS` of a long gap are leapt over.
"""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.model import COMPARE, Channel, Threshold
from vagus.actors.dlc.format.references import defect_of
from vagus.actors.dlc.play.modifiers import modified
from vagus.actors.dlc.play.state import CardState, Dice, EntityState, Timed

DRAWN_TICKS = 288  # a day, at the default tick

Fired = dict[str, Threshold]  # by event id, in the order of firing


class Ticker:
    def __init__(self, card: CardDefinition, *, fires: bool) -> None:
        """Without `fires`, thresholds are left to the next command."""
        self._card = card
        self._decaying = {
            entity_id: [
                (name, channel.decay_per_tick, channel.rest)
                for name, channel in entity.channels.items()
                if channel.decay_per_tick
            ]
            for entity_id, entity in card.entities.items()
        }
        self._chancy = [
            (name, modifier)
            for name, modifier in card.modifiers.items()
            if modifier.trigger_probability and not defect_of(card, modifier)
        ]
        self._watched = [
            (name, rule, COMPARE[rule.operator])
            for name, rule in card.thresholds.items()
            if fires
            and rule.entity in card.entities
            and rule.channel in card.entities[rule.entity].channels
        ]

    def run(self, state: CardState, ticks: int, fired: Fired) -> CardState:
        """The state `ticks` later: the same object if nothing moved. Adds to `fired`."""
        if ticks > DRAWN_TICKS:
            state, ticks = self._leap(state, ticks - DRAWN_TICKS, fired), DRAWN_TICKS
        while ticks > 0:
            later = self._aged(state, 1)
            if self._chancy:
                later = self._try_chances(later)
            if later is state:
                break
            for name, rule, compare in self._watched:
                entity = later.entities[rule.entity]
                if (
                    compare(entity.channels[rule.channel], rule.value)
                    and not compare(state.entities[rule.entity].channels[rule.channel], rule.value)
                    and name not in entity.threshold_waits
                ):
                    fired.setdefault(rule.event_id, rule)
                    later = _waiting(later, name, rule, rule.cooldown_ticks)
            state = later
            ticks -= 1
        return state

    def _aged(self, state: CardState, ticks: int) -> CardState:
        entities = state.entities
        for entity_id, decaying in self._decaying.items():
            entity = entities[entity_id]
            channels = entity.channels
            for name, rate, rest in decaying:
                if (value := channels[name]) != rest:
                    later = _decayed(value, rate * ticks, rest)
                    if later != value:
                        if channels is entity.channels:
                            channels = channels.copy()
                        channels[name] = later
            if entity.timed or entity.modifier_waits or entity.threshold_waits:
                entity = self._counted_down(entity_id, entity, channels.copy(), ticks)
            elif channels is not entity.channels:
                entity = replace(entity, channels=channels)
            else:
                continue
            if entities is state.entities:
                entities = entities.copy()
            entities[entity_id] = entity
        if state.command_waits:
            state = replace(state, command_waits=_shorter(state.command_waits, ticks))
        return state if entities is state.entities else replace(state, entities=entities)

    def _counted_down(
        self, entity_id: str, entity: EntityState, channels: dict[str, float], ticks: int
    ) -> EntityState:
        timed = {}
        for name, held in entity.timed.items():
            if held.remaining > ticks:
                timed[name] = Timed(held.original, held.remaining - ticks)
            else:
                channel = self._card.entities[entity_id].channels[name]
                channels[name] = _value_after(entity, name, channel, ticks)
        return replace(
            entity,
            channels=channels,
            timed=timed,
            modifier_waits=_shorter(entity.modifier_waits, ticks),
            threshold_waits=_shorter(entity.threshold_waits, ticks),
        )

    def _try_chances(self, state: CardState) -> CardState:
        dice, entities = Dice(state), dict(state.entities)
        for name, modifier in self._chancy:
            entity = entities[modifier.target_entity]
            if name not in entity.modifier_waits and dice.roll() < modifier.trigger_probability:
                entities[modifier.target_entity] = modified(self._card, name, entity, 1.0, dice)
        return replace(state, entities=entities, draws=dice.draws)

    def _leap(self, state: CardState, ticks: int, fired: Fired) -> CardState:
        later = self._aged(state, ticks)
        firings = [
            (tick, name, rule)
            for name, rule, _ in self._watched
            for tick in self._firing_ticks(state.entities[rule.entity], name, rule, ticks)
        ]
        for tick, name, rule in sorted(firings, key=lambda firing: firing[0]):
            fired.setdefault(rule.event_id, rule)
            later = _waiting(later, name, rule, tick + rule.cooldown_ticks - ticks)
        return later

    def _firing_ticks(
        self, entity: EntityState, name: str, rule: Threshold, ticks: int
    ) -> Iterator[int]:
        """A channel's path is one or two straight lines, so few ticks need a look."""
        channel = self._card.entities[rule.entity].channels[rule.channel]
        lines = [(0, entity.channels[rule.channel])]
        if held := entity.timed.get(rule.channel):
            lines.append((held.remaining, held.original))
        candidates = {start for start, _ in lines}
        for start, value in lines if channel.decay_per_tick else ():
            crossing = (value - rule.value) / channel.decay_per_tick
            if -1 <= crossing <= ticks:
                candidates.update(start + math.floor(crossing) + near for near in (0, 1, 2))
        ready = max(entity.threshold_waits.get(name, 0), 1)
        for tick in sorted(candidates):
            if (
                ready <= tick <= ticks
                and rule.holds(_value_after(entity, rule.channel, channel, tick))
                and not rule.holds(_value_after(entity, rule.channel, channel, tick - 1))
            ):
                ready = tick + rule.cooldown_ticks
                yield tick


def _decayed(value: float, loss: float, rest: float) -> float:
    """`value` less `loss`, stopping at `rest`. A value that is already past `rest` stays."""
    later = value - loss
    # Both round to 12 decimals. The first is much faster, and exact while the digits fit a float.
    later = round(later * 1e12) / 1e12 if -1000 < later < 1000 else round(later, 12)
    if loss > 0:
        return later if later > rest else min(value, rest)
    return later if later < rest else max(value, rest)


def _value_after(entity: EntityState, name: str, channel: Channel, ticks: int) -> float:
    value, held = entity.channels[name], entity.timed.get(name)
    if held and held.remaining <= ticks:
        value, ticks = held.original, ticks - held.remaining
    loss = channel.decay_per_tick * ticks
    return _decayed(value, loss, channel.rest) if loss else value


def _shorter(waits: dict[str, int], ticks: int) -> dict[str, int]:
    return {name: wait - ticks for name, wait in waits.items() if wait > ticks} if waits else waits


def _waiting(state: CardState, name: str, rule: Threshold, ticks: int) -> CardState:
    if ticks <= 0:
        return state
    entity = state.entities[rule.entity]
    entity = replace(entity, threshold_waits={**entity.threshold_waits, name: ticks})
    return replace(state, entities={**state.entities, rule.entity: entity})
