"""One move in the making. It works on a copy, so a move that fails has changed nothing."""

import math
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress

from msgspec.structs import replace

from vagus.actors.dlc.format import model
from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.references import defect_of
from vagus.actors.dlc.play.limits import ALONE, Surroundings, admitted
from vagus.actors.dlc.play.narrator import Narrator, Scene, Variables
from vagus.actors.dlc.play.resolving import quoted
from vagus.actors.dlc.play.state import CardState, Dice, EntityState, Timed, Uses
from vagus.bus.errors import CardError

CHAIN_DEPTH = 8  # rounds in which the effects of thresholds may fire more thresholds
Fired = dict[str, model.Threshold]  # by id, in the order of firing
_TOLD_OR_FELT = (model.EventEffect, model.AssemblyEffect, model.FeelEffect)


class PendingMove:
    def __init__(
        self,
        card: CardDefinition,
        state: CardState,
        now: float,
        intensity: float = 1.0,
        typed: str = "",
        here: Surroundings = ALONE,
    ) -> None:
        self._card, self._now, self._intensity, self._typed = card, now, intensity, typed
        self._dice = Dice(state)
        self._narrator = Narrator(card, self._dice)
        self._state = self.before = state
        self.level = max(int(intensity), 1)
        self.ids: list[str] = []
        self.texts: list[str] = []
        self.memories: list[str] = []
        self.feelings: list[tuple[float, float]] = []  # valence and arousal; not the thresholds'
        self.action = ""
        self.fired: Fired = {}
        self._here, self._most = here, model.LARGEST

    @property
    def state(self) -> CardState:
        return replace(self._state, draws=self._dice.draws)

    def admit(self, usable: model.Limited, key: str, name: str) -> None:
        """Counts a use, or raises `CardError` if a condition or a limit forbids it."""
        self._state = admitted(self._card, self._state, usable, key, name, self._here)

    def act(self, action: str, effects: tuple[model.Effect, ...]) -> None:
        """Applies `effects`, and gives the action's id and text."""
        self.ids.append(f"action.{action}" + (f".{self.level}" if self.level > 1 else ""))
        self.apply(action, effects)
        if not any(isinstance(e, model.EventEffect | model.AssemblyEffect) for e in effects):
            told = self._card.narratives.action(action, self.level)
            self.texts.append(self._narrator.tell(told, self._scene()))

    def apply(self, action: str, effects: tuple[model.Effect, ...]) -> None:
        self.action = action
        for effect in effects:
            self._apply(action, effect, self._intensity)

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
        self.react(self._fire(()))
        rules = one_for_each_event(self.fired.values())
        self.ids += [rule.narrative_id for rule in rules]
        self.texts += [self._narrator.tell_threshold(rule, self._scene()) for rule in rules]

    def react(self, rules: Iterable[model.Threshold]) -> None:
        """Applies the effects of thresholds that have fired, and fires those that this crosses."""
        self._most = model.LARGEST
        for depth in range(1, CHAIN_DEPTH + 1):
            if not (effects := [effect for rule in rules for effect in rule.effects]):
                return
            held = set(holding(self._card, self._state))
            for effect in effects:
                # A threshold's text and feelings follow from its having fired.
                if not isinstance(effect, _TOLD_OR_FELT):
                    with suppress(CardError):  # nobody asked for it, so nobody can be refused
                        self._apply("", effect, 1.0)
            rules = self._fire(held) if depth < CHAIN_DEPTH else ()

    def _fire(self, passed_over: Container[str]) -> list[model.Threshold]:
        rules = []
        for name in holding(self._card, state := self._state):
            rule = self._card.thresholds[name]
            waits = name in state.entities[rule.entity].threshold_waits
            if not (waits or name in passed_over or is_spent(state, name, rule)):
                rules.append(self.fired.setdefault(name, rule))
                self._state = after_firing(self._state, name, rule, rule.cooldown_ticks)
        return rules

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
        self.admit(item, f"item.{item.id}", item.name)
        self._most = item.max_intensity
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

    def _apply(self, action: str, effect: model.Effect, typed: float) -> None:
        match effect:
            case model.ModifierEffect():
                intensity = effect.intensity if typed == 1 else typed
                self.modify(effect.modifier_id, min(intensity, self._most))
            case model.FeelEffect():
                scale = min(typed, self._most)
                self.feelings.append((effect.valence * scale, effect.arousal * scale))
            case model.FlagEffect():
                self._set_flag(effect.flag, effect.action == "flag_set")
            case model.ItemEffect():
                self.give(effect.item_id, effect.quantity)
            case model.EventEffect() | model.AssemblyEffect():
                self.texts.append(self._narrator.tell_effect(effect, action, self._scene()))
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
        before, state, sense = self.before.entities, self._state, self._here.sense
        owned = state.inventory.quantities
        return Scene(before, state.entities, self.level, variables or {}, "", owned, sense)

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


def is_spent(state: CardState, name: str, rule: model.Threshold) -> bool:
    return rule.once and f"threshold.{name}" in state.uses


def after_firing(state: CardState, name: str, rule: model.Threshold, wait: int) -> CardState:
    """`state` with a threshold used up if it fires once, and `wait` ticks of its cooldown left."""
    if rule.once:
        state = replace(state, uses=state.uses | {f"threshold.{name}": Uses()})
    if wait <= 0:
        return state
    entity = state.entities[rule.entity]
    entity = replace(entity, threshold_waits={**entity.threshold_waits, name: wait})
    return replace(state, entities={**state.entities, rule.entity: entity})


def holding(card: CardDefinition, state: CardState) -> list[str]:
    """The ids of the thresholds that hold."""
    return [
        name
        for name, rule in card.thresholds.items()
        if rule.entity in card.entities
        and (value := state.entities[rule.entity].channels.get(rule.channel)) is not None
        and rule.holds(value)
    ]


def one_for_each_event(rules: Iterable[model.Threshold]) -> list[model.Threshold]:
    firsts: dict[str, model.Threshold] = {}
    for rule in rules:
        firsts.setdefault(rule.event_id, rule)
    return list(firsts.values())


def _with_flag(state: EntityState, flag: str, on: bool) -> EntityState:
    return replace(state, flags={**state.flags, flag: int(on)})


def _cooling(what: str, count: int, unit: str) -> str:
    return f"{what} is on cooldown for {count} more {unit}{'' if count == 1 else 's'}."
