"""The state of a card in play. No state, or dict in one, ever changes: a move makes a new one.

A state holds nothing of the card's source, and round-trips through MessagePack. Its fields are
stored by position, so a new one goes last and has a default.
"""

from msgspec import Struct

from vagus.actors.dlc.format.model import Entity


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


class CardState(Struct, frozen=True, array_like=True, gc=False):
    entities: dict[str, EntityState]
    seed: int
    draws: int = 0
    inventory: Inventory = Inventory()
    commanded_at: dict[str, float] = {}
    command_waits: dict[str, int] = {}


def initial_state(entity: Entity) -> EntityState:
    return EntityState(
        {name: channel.clamp(channel.initial) for name, channel in entity.channels.items()},
        {name: 0 if isinstance(on, dict) else flag_value(on) for name, on in entity.flags.items()},
    )


def flag_value(value: float) -> int:
    return int(value) if value == int(value) and abs(value) < 2**53 else 1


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
