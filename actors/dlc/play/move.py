"""One move in the making. It works on a copy, so a move that fails has changed nothing."""

import math
from collections.abc import Mapping

from msgspec.structs import replace

from vagus.actors.dlc.format import model
from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.narratives import split_level
from vagus.actors.dlc.format.references import assembly_name, defect_of
from vagus.actors.dlc.play.narrator import Narrator, Scene, Variables
from vagus.actors.dlc.play.resolving import quoted
from vagus.actors.dlc.play.state import CardState, Dice, EntityState, Timed
from vagus.bus.errors import CardError


class PendingMove:
    def __init__(
        self,
        card: CardDefinition,
        state: CardState,
        now: float,
        intensity: float = 1.0,
        typed: str = "",
    ) -> None:
        self._card, self._now, self._intensity, self._typed = card, now, intensity, typed
        self._dice = Dice(state)
        self._narrator = Narrator(card, self._dice)
        self._state = self.before = state
        self.level = max(int(intensity), 1)
        self.ids: list[str] = []
        self.texts: list[str] = []
        self.memories: list[str] = []

    @property
    def state(self) -> CardState:
        return replace(self._state, draws=self._dice.draws)

    def act(self, action: str, effects: tuple[model.Effect, ...]) -> None:
        """Applies `effects`, and gives the action's id and text."""
        self.ids.append(f"action.{action}" + (f".{self.level}" if self.level > 1 else ""))
        self.apply(action, effects)
        if not any(isinstance(e, model.EventEffect | model.AssemblyEffect) for e in effects):
            told = self._card.narratives.action(action, self.level)
            self.texts.append(self._narrator.tell(told, self._scene()))

    def apply(self, action: str, effects: tuple[model.Effect, ...]) -> None:
        for effect in effects:
            self._apply(action, effect)

    def tell_system(self, narrative_id: str) -> str:
        """Gives a `system.` id, and returns the card's own text for it, if any."""
        self.ids.append(narrative_id)
        return self._narrator.tell(self._card.narratives.by_id(narrative_id), self._scene())

    def modify(self, modifier_id: str, intensity: float) -> None:
        modifier = self._card.modifiers.get(modifier_id)
        if modifier is None:
            raise CardError(f"The card has no modifier {quoted(modifier_id)}.")
        if defect := defect_of(self._card, modifier):
            raise CardError(f"The modifier {modifier_id!r} cannot act: {defect}.")
        entity_id = modifier.target_entity
        if wait := self.before.entities[entity_id].modifier_waits.get(modifier_id):
            raise CardError(_cooling(f"The modifier {modifier_id!r}", wait, "tick"))
        entity = self._state.entities[entity_id]
        self._put(entity_id, modified(self._card, modifier_id, entity, intensity, self._dice))

    def fire_thresholds(self) -> None:
        fired: dict[str, model.Threshold] = {}
        waits: dict[str, dict[str, int]] = {name: {} for name in self._card.entities}
        for name, rule in self._card.thresholds.items():
            entity = self._state.entities[rule.entity] if rule.entity in waits else None
            if entity is None or rule.channel not in entity.channels:
                continue
            if name not in entity.threshold_waits and rule.holds(entity.channels[rule.channel]):
                fired.setdefault(rule.event_id, rule)
                if rule.cooldown_ticks:
                    waits[rule.entity][name] = rule.cooldown_ticks
        for entity_id, begun in waits.items():
            if begun:
                entity = self._state.entities[entity_id]
                entity = replace(entity, threshold_waits=entity.threshold_waits | begun)
                self._put(entity_id, entity)
        self.ids += [rule.narrative_id for rule in fired.values()]
        self.texts += [self._narrator.tell_threshold(r, self._scene()) for r in fired.values()]

    def cooldown_of(self, command: model.Command) -> str | None:
        """Why the command cannot run yet, if it cannot."""
        name, last = f"/{command.short_id}", self._state.commanded_at.get(command.id)
        if wait := self._state.command_waits.get(command.id):
            return _cooling(name, wait, "tick")
        seconds = self._seconds_left(last, command.cooldown_seconds)
        return _cooling(name, seconds, "second") if seconds else None

    def start_cooldown(self, command: model.Command, *, counts_ticks: bool) -> None:
        if command.cooldown_seconds:
            times = {**self._state.commanded_at, command.id: self._now}
            self._state = replace(self._state, commanded_at=times)
        if command.cooldown_ticks and counts_ticks:
            waits = {**self._state.command_waits, command.id: command.cooldown_ticks}
            self._state = replace(self._state, command_waits=waits)

    def give(self, item_id: str, quantity: int) -> None:
        """What would pass `max_quantity` is not given. Taking more than is owned is an error."""
        inventory, item = self._state.inventory, self._card.items.get(item_id)
        owned = inventory.quantities.get(item_id, 0)
        if item is None and (quantity > 0 or not owned):
            raise CardError(f"The card has no item {quoted(item_id)}.")
        if owned + quantity < 0:
            name = item.name if item else item_id
            raise CardError(f"That takes {-quantity} × {name}, and the inventory has {owned}.")
        total = min(owned + quantity, max(owned, item.max_quantity if item else 0))
        quantities = {k: n for k, n in {**inventory.quantities, item_id: total}.items() if n}
        equipped = tuple(name for name in inventory.equipped if name in quantities)
        self._stock(quantities=quantities, equipped=equipped)

    def use(self, item: model.CardItem) -> str:
        """Returns what happened: `used`, `equipped` or `unequipped`."""
        inventory = self._state.inventory
        if item.id not in inventory.quantities:
            raise CardError(f"There is no {item.name} in the inventory.")
        if item.id in inventory.equipped and item.type == "equippable":
            self._stock(equipped=tuple(name for name in inventory.equipped if name != item.id))
            self.act(f"unequip.{item.id}", ())
            return "unequipped"
        last = inventory.used_at.get(item.id)
        if seconds := self._seconds_left(last, item.use_cooldown_seconds):
            raise CardError(_cooling(item.name, seconds, "second"))
        self._stock(used_at={**inventory.used_at, item.id: self._now})
        if item.type == "consumable":
            self.give(item.id, -1)
        elif item.type == "equippable":
            self._stock(equipped=(*inventory.equipped, item.id))
        self.act(f"use.{item.id}", item.effects)
        return "equipped" if item.type == "equippable" else "used"

    def _apply(self, action: str, effect: model.Effect) -> None:
        match effect:
            case model.ModifierEffect():
                intensity = effect.intensity if self._intensity == 1 else self._intensity
                self.modify(effect.modifier_id, intensity)
            case model.FlagEffect():
                self._set_flag(effect.flag, effect.action == "flag_set")
            case model.ItemEffect():
                self.give(effect.item_id, effect.quantity)
            case model.EventEffect():
                told = self._card.narratives.event(effect.event_id)
                self.texts.append(self._narrator.tell(told, self._scene()))
            case model.AssemblyEffect():
                name, level = split_level(assembly_name(effect, action), self.level)
                scene = replace(self._scene(effect.vars), level=level)
                told = self._card.narratives.action(name, level)
                self.texts.append(self._narrator.tell(told, scene))
            case model.MemoryEffect():
                scene = self._scene({"input": self._typed})
                self.memories.append(self._narrator.fill(effect.template, scene))
            case model.UnknownEffect():
                raise CardError(f"There is no type of effect {effect.type!r}.")

    def _set_flag(self, flag: str, on: bool) -> None:
        holders = (name for name, entity in self._card.entities.items() if flag in entity.flags)
        entity_id = next(holders, self._card.first_entity)
        if entity_id is None:
            raise CardError(f"The card has no entity to hold the flag {flag!r}.")
        self._put(entity_id, _with_flag(self._state.entities[entity_id], flag, on))

    def _seconds_left(self, last: float | None, cooldown: float) -> int:
        # A time in the future comes from a wrong clock, and holds nothing up.
        if last is None or last > self._now:
            return 0
        return max(math.ceil(round(cooldown - (self._now - last), 6)), 0)

    def _scene(self, variables: Variables | None = None) -> Scene:
        return Scene(self.before.entities, self._state.entities, self.level, variables or {})

    def _put(self, entity_id: str, entity: EntityState) -> None:
        self._state = replace(self._state, entities={**self._state.entities, entity_id: entity})

    def _stock(self, **changes: Mapping[str, float] | tuple[str, ...]) -> None:
        self._state = replace(self._state, inventory=replace(self._state.inventory, **changes))


def modified(
    card: CardDefinition, modifier_id: str, state: EntityState, intensity: float, dice: Dice
) -> EntityState:
    """What a modifier does to its entity."""
    modifier = card.modifiers[modifier_id]
    if modifier.cooldown_ticks:
        waits = {**state.modifier_waits, modifier_id: modifier.cooldown_ticks}
        state = replace(state, modifier_waits=waits)
    if modifier.type == "flag_toggle":
        return _with_flag(state, modifier.flag, not state.flags.get(modifier.flag))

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
        value = min(max((change.base + chance) * intensity, -model.LARGEST), model.LARGEST)
        if change.type == "add":
            value += channels[name]
        elif change.type == "multiply":
            value *= channels[name]
        elif change.type == "state_set":
            original = timed[name].original if name in timed else channels[name]
            timed[name] = Timed(original, max(change.duration_ticks, 1))
        channels[name] = declared[name].clamp(value)
    return replace(state, channels=channels, timed=timed)


def _with_flag(state: EntityState, flag: str, on: bool) -> EntityState:
    return replace(state, flags={**state.flags, flag: int(on)})


def _cooling(what: str, count: int, unit: str) -> str:
    return f"{what} is on cooldown for {count} more {unit}{'' if count == 1 else 's'}."
