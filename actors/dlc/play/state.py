"""The state of a card in play. No state, or dict in one, ever changes: a move makes a new one.

A state holds nothing of the card's source, and round-trips through MessagePack. Its fields are
stored by position, so a new one goes last and has a default.
"""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.model import Command, Entity, Modifier, Threshold


class Timed(Struct, frozen=True, array_like=True):
    """A channel that goes back to `original` in `remaining` ticks."""

    original: float
    remaining: int


class EntityState(Struct, frozen=True, array_like=True, gc=False):
    channels: dict[str, float]
    flags: dict[str, int]
    timed: dict[str, Timed] = {}  # oldest first
    modifier_waits: dict[str, int] = {}  # ticks until each may act again
    threshold_waits: dict[str, int] = {}
    dormant: dict[str, float] = {}  # channels that the card no longer has, kept for their return


class Inventory(Struct, frozen=True, array_like=True):
    quantities: dict[str, int] = {}
    equipped: tuple[str, ...] = ()
    used_at: dict[str, float] = {}


class Uses(Struct, frozen=True, array_like=True):
    """Something limited was last used on `day`, a local date's ordinal, and `count` times then."""

    day: int = 0
    count: int = 1


class CardState(Struct, frozen=True, array_like=True, gc=False):
    entities: dict[str, EntityState]
    seed: int
    draws: int = 0
    inventory: Inventory = Inventory()
    commanded_at: dict[str, float] = {}
    command_waits: dict[str, int] = {}
    uses: dict[str, Uses] = {}  # by `command.<id>`, `item.<id>` or `threshold.<id>`
    memories: tuple[str, ...] = ()  # those that ticks made, for the next command to write


def initial_state(entity: Entity) -> EntityState:
    return EntityState(
        {name: channel.clamp(channel.initial) for name, channel in entity.channels.items()},
        {name: flag_value(on) for name, on in entity.flags.items()},
    )


def flag_value(value: object) -> int:
    """Text is on, unless it is empty or a word for off. An object is off."""
    if isinstance(value, str):
        return int(value.strip().lower() not in ("", "0", "false", "no", "off", "none", "null"))
    if not isinstance(value, int | float):
        return 0
    return int(value) if value == int(value) and abs(value) < 2**53 else 1


def fitted(card: CardDefinition, state: CardState, now: float, *, counts_ticks: bool) -> CardState:
    """Fits a state to a card, whether it comes from a file, an import or an earlier edit.

    Values are clamped, and no cooldown is left longer than the card allows from `now`.
    """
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


_MASK = 2**64 - 1


class Dice:
    """Counter-based chance (SplitMix64): draw n depends on the seed and n alone."""

    __slots__ = ("draws", "seed")

    def __init__(self, state: CardState) -> None:
        self.seed, self.draws = state.seed, state.draws

    def roll(self) -> float:
        """A number in [0, 1)."""
        self.draws += 1
        bits = (self.seed + self.draws * 0x9E3779B97F4A7C15) & _MASK
        bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
        bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & _MASK
        return ((bits ^ (bits >> 31)) >> 11) / 2**53
