"""How time moves a card.

A tick counts cooldowns down, lets channels decay, ends timed values, tries each modifier that has
a `trigger_probability`, and fires the thresholds that have just become true. Without chance a
channel's path is known, so any number of ticks pass in closed form. With chance, the last
`DRAWN_TICKS` of a gap pass one by one. A threshold with effects bends the path, so a gap passes
in one leap to each firing of such a threshold.
"""

from collections.abc import Callable, Iterator
from operator import itemgetter

from msgspec.structs import replace

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.model import COMPARE, CardChannel, Threshold
from vagus.actors.dlc.format.references import defect_of
from vagus.actors.dlc.play.move import Fired, PendingMove, after_firing, is_spent, modified
from vagus.actors.dlc.play.state import CardState, Dice, EntityState, Timed

DRAWN_TICKS = 288  # a day, at the default tick
MOST_LEAPS = 1_000  # in one gap; the rest of it passes without the effects of thresholds
MOST_MEMORIES = 20  # that wait for a command to write them
_SCALE = 10**12  # channels are rounded to 12 decimals

Watch = tuple[str, Threshold, Callable[[float, float], bool]]


class ChannelDecay:
    """One channel's decay, in fixed point.

    So n ticks at once equal n single ticks, while a float can hold twelve decimals: up to 8,192.
    """

    def __init__(self, channel: CardChannel) -> None:
        self.rate, self.rest = channel.decay_per_tick, channel.rest
        self.step = _fixed_point(self.rate)
        self._end = _fixed_point(self.rest)

    def moves(self, value: float) -> bool:
        return value > self.rest if self.rate > 0.0 else self.rate < 0.0 and value < self.rest

    def after(self, value: float, ticks: int) -> float:
        """`value`, `ticks` later, stopping at `rest`. A value that is already past `rest` stays."""
        rate, rest = self.rate, self.rest
        if not (ticks and rate) or (value <= rest if rate > 0.0 else value >= rest):
            return value
        units = _fixed_point(value - rate) - self.step * (ticks - 1)
        if units < self._end if rate > 0.0 else units > self._end:
            return rest
        later = units / _SCALE
        return later if (later > rest if rate > 0.0 else later < rest) else rest


class Ticker:
    """Lets ticks pass for one card. Without `fires`, thresholds are left to the next command."""

    def __init__(self, card: CardDefinition, *, fires: bool) -> None:
        self._card = card
        self._decays = {
            entity_id: {name: ChannelDecay(channel) for name, channel in entity.channels.items()}
            for entity_id, entity in card.entities.items()
        }
        self._decaying = [
            (entity_id, [(name, decay) for name, decay in decays.items() if decay.rate])
            for entity_id, decays in self._decays.items()
        ]
        self._chancy = [
            (name, modifier)
            for name, modifier in card.modifiers.items()
            if modifier.trigger_probability and not defect_of(card, modifier)
        ]
        self._watched: list[Watch] = [
            (name, rule, COMPARE[rule.operator])
            for name, rule in card.thresholds.items()
            if fires and rule.channel in self._decays.get(rule.entity, ())
        ]
        self._acting = [watch for watch in self._watched if watch[1].effects]

    def run(self, state: CardState, ticks: int, fired: Fired) -> CardState:
        """The state `ticks` later: the same object if nothing moved. Adds to `fired`."""
        if not self._chancy:
            return self._leaps(state, ticks, fired) if ticks > 0 else state
        if ticks > DRAWN_TICKS:
            state, ticks = self._leaps(state, ticks - DRAWN_TICKS, fired), DRAWN_TICKS
        for _ in range(ticks):
            state = self._drawn(state, fired)
        return state

    def next_stop(self, state: CardState, ticks: int) -> int | None:
        """The first tick, up to `ticks`, that fires a threshold or that must not be leapt over."""
        if not self._chancy:
            return self._first_firing(state, ticks, self._watched)
        fired: Fired = {}
        for tick in range(1, min(ticks, DRAWN_TICKS) + 1) if self._watched else ():
            state = self._drawn(state, fired)  # the dice are known, so chance can be foreseen
            if fired:
                return tick
        return DRAWN_TICKS if ticks > DRAWN_TICKS else None

    def _drawn(self, state: CardState, fired: Fired) -> CardState:
        later, new = self._try_chances(self._aged(state, 1)), {}
        for name, rule, compare in self._watched:
            entity = later.entities[rule.entity]
            if (
                compare(entity.channels[rule.channel], rule.value)
                and not compare(state.entities[rule.entity].channels[rule.channel], rule.value)
                and name not in entity.threshold_waits
                and not is_spent(later, name, rule)
            ):
                new[name] = rule
                later = after_firing(later, name, rule, rule.cooldown_ticks)
        return self._reacted(later, new, fired) if new else later

    def _leaps(self, state: CardState, ticks: int, fired: Fired) -> CardState:
        if not self._acting:
            return self._leap(state, ticks, fired)
        for _ in range(MOST_LEAPS):
            new: Fired = {}
            step = (ticks > 1 and self._first_firing(state, ticks, self._acting)) or ticks
            state = self._leap(state, step, new)
            state = self._reacted(state, new, fired) if new else state
            if not (ticks := ticks - step):
                return state
        return self._leap(state, ticks, {})

    def _reacted(self, state: CardState, new: Fired, fired: Fired) -> CardState:
        move = PendingMove(self._card, state, 0.0)
        move.react(new.values())
        fired |= new | move.fired
        return replace(move.state, memories=(*state.memories, *move.memories)[-MOST_MEMORIES:])

    def _first_firing(self, state: CardState, ticks: int, watched: list[Watch]) -> int | None:
        first = None
        for name, rule, _ in watched:
            entity = state.entities[rule.entity]
            if rule.channel in entity.timed or self._decays[rule.entity][rule.channel].moves(
                entity.channels[rule.channel]
            ):
                first = next(self._firings(state, name, rule, first or ticks), first)
        return first

    def _firings(self, state: CardState, name: str, rule: Threshold, ticks: int) -> Iterator[int]:
        entity, decay = state.entities[rule.entity], self._decays[rule.entity][rule.channel]
        ready = entity.threshold_waits.get(name, 0)
        for tick in () if is_spent(state, name, rule) else _onsets(rule, entity, decay, ticks):
            if tick >= ready:
                yield tick
                ready = ticks + 1 if rule.once else tick + rule.cooldown_ticks

    def _aged(self, state: CardState, ticks: int) -> CardState:
        moved = {}
        for entity_id, decaying in self._decaying:
            entity = state.entities[entity_id]
            channels = entity.channels.copy()
            for name, decay in decaying:
                channels[name] = decay.after(channels[name], ticks)
            if entity.timed or entity.modifier_waits or entity.threshold_waits:
                timed = {}
                for name, held in entity.timed.items():
                    if held.remaining > ticks:
                        timed[name] = Timed(held.original, held.remaining - ticks)
                    else:
                        decay = self._decays[entity_id][name]
                        channels[name] = decay.after(held.original, ticks - held.remaining)
                moved[entity_id] = replace(
                    entity,
                    channels=channels,
                    timed=timed,
                    modifier_waits=_shorter(entity.modifier_waits, ticks),
                    threshold_waits=_shorter(entity.threshold_waits, ticks),
                )
            elif channels != entity.channels:
                moved[entity_id] = replace(entity, channels=channels)
        if state.command_waits:
            state = replace(state, command_waits=_shorter(state.command_waits, ticks))
        return replace(state, entities=state.entities | moved) if moved else state

    def _try_chances(self, state: CardState) -> CardState:
        dice, entities = Dice(state), dict(state.entities)
        for name, modifier in self._chancy:
            entity = entities[modifier.target_entity]
            if name not in entity.modifier_waits and dice.roll() < modifier.trigger_probability:
                entities[modifier.target_entity] = modified(self._card, name, entity, 1.0, dice)
        return replace(state, entities=entities, draws=dice.draws)

    def _leap(self, state: CardState, ticks: int, fired: Fired) -> CardState:
        later = self._aged(state, ticks)
        if later is state:
            return state
        firings = []
        for name, rule, _ in self._watched:
            entity, channel = state.entities[rule.entity], rule.channel
            old, new = entity.channels[channel], later.entities[rule.entity].channels[channel]
            passed = old != new and (old <= rule.value <= new or new <= rule.value <= old)
            if passed or channel in entity.timed:
                for tick in self._firings(state, name, rule, ticks):
                    firings.append((tick, name, rule))
        for tick, name, rule in sorted(firings, key=itemgetter(0)) if firings else ():
            fired.setdefault(name, rule)
            later = after_firing(later, name, rule, tick + rule.cooldown_ticks - ticks)
        return later


def _onsets(rule: Threshold, entity: EntityState, decay: ChannelDecay, ticks: int) -> list[int]:
    """The ticks, up to `ticks`, at which `rule` becomes true."""
    value, held = entity.channels[rule.channel], entity.timed.get(rule.channel)
    if held is None or held.remaining > ticks:
        return _crossing(rule, decay, value, ticks)
    # The channel decays, jumps back when its timed value ends, and decays again.
    end = held.remaining
    onsets = _crossing(rule, decay, value, end - 1)
    if rule.holds(held.original) and not rule.holds(decay.after(value, end - 1)):
        onsets.append(end)
    return onsets + [end + tick for tick in _crossing(rule, decay, held.original, ticks - end)]


def _crossing(rule: Threshold, decay: ChannelDecay, value: float, ticks: int) -> list[int]:
    """The tick, if any, at which decay from `value` makes `rule` true. It is a straight line."""
    near = (_fixed_point(value) - _fixed_point(rule.value)) // decay.step if decay.step else 0
    # Rounding, or a strict comparison, can put the crossing off by up to two ticks.
    first, last = max(near, 1), min(near + 2, ticks)
    if first > last:
        return []
    held = rule.holds(decay.after(value, first - 1))
    for tick in range(first, last + 1):
        was, held = held, rule.holds(decay.after(value, tick))
        if held and not was:
            return [tick]
    return []


def _fixed_point(value: float) -> int:
    """`value` in units of its twelfth decimal."""
    # The first way is much faster, and exact while the digits fit a float.
    return round(value * 1e12) if -1e3 < value < 1e3 else int(f"{value:.12f}".replace(".", ""))


def _shorter(waits: dict[str, int], ticks: int) -> dict[str, int]:
    return {name: wait - ticks for name, wait in waits.items() if wait > ticks} if waits else waits
