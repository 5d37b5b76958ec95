"""The state machine of a card, as its author writes it."""

import operator
from collections.abc import Callable
from typing import Any, Literal

from attrs import field

from vagus.actors.dlc.format.written import Written, spelled

LARGEST = 1e300  # no channel passes this, so none becomes infinite
RARITIES = ("common", "uncommon", "rare", "epic", "legendary")
ITEM_TYPES = ("consumable", "equippable", "permanent")
CHANGE_TYPES = ("add", "set", "multiply", "state_set", "batch_restore")
FORMS = ("animal", "human")
EVENT_TYPES = ("warning", "critical", "peak", "clearing", "info")

Operator = Literal[">=", ">", "<=", "<", "==", "!="]
COMPARE: dict[str, Callable[[float, float], bool]] = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "==": operator.eq,
    "!=": operator.ne,
}


class Module(Written):
    """A part of the card. Its other keys name files, by default `<module>/<key>.json`."""

    enabled: bool = field(default=True, metadata=spelled(bare=True))


class Traits(Written):
    """A temperament: the five traits, each from -1 to 1."""

    openness: float = field(default=0.0, metadata=spelled(least=-1, most=1))
    conscientiousness: float = field(default=0.0, metadata=spelled(least=-1, most=1))
    extraversion: float = field(default=0.0, metadata=spelled(least=-1, most=1))
    agreeableness: float = field(default=0.0, metadata=spelled(least=-1, most=1))
    neuroticism: float = field(default=0.0, metadata=spelled(least=-1, most=1))


class Manifest(Written):
    """What a card is. Only an id is required."""

    id: str = field(metadata=spelled("card_id", "id"))
    name: str = field(default="", metadata=spelled("card_name", "name"))
    description: str = ""
    protocol_version: str | float = "3.0"
    modules: dict[str, Module | None] = field(factory=dict)
    temperament: Traits | None = None
    form: str = field(default="", metadata={"known": FORMS})


class CardChannel(Written):
    """A number that commands and time move."""

    initial: float = field(default=0.0, metadata=spelled("initial", "default", bare=True))
    min: float = -LARGEST
    max: float = LARGEST
    decay_per_tick: float = 0.0

    def clamp(self, value: float) -> float:
        # Rounding keeps ten steps of 0.1 equal to 1, for thresholds and brackets.
        return min(max(round(value, 12), self.min), self.max) + 0.0

    @property
    def rest(self) -> float:
        """The value at which decay stops."""
        if self.decay_per_tick < 0:
            return self.max
        return min(0.0, self.max) if self.min == -LARGEST else self.min


class Entity(Written):
    """Channels and flags. A flag is a number, a boolean, text, or an object, which means off."""

    channels: dict[str, CardChannel] = field(factory=dict)
    flags: dict[str, bool | float | str | dict[str, Any]] = field(factory=dict)


class Change(Written):
    """What a modifier does to one channel, by (base + uniform(0, random)) × intensity."""

    type: str = field(default="add", metadata={"known": CHANGE_TYPES})
    base: float = field(default=0.0, metadata=spelled(bare=True))
    random: float = 0.0
    duration_ticks: int = field(default=1, metadata=spelled(least=0))
    count: int = field(default=1, metadata=spelled(least=0))


class Modifier(Written):
    """Changes to the channels of one entity, or with type `flag_toggle` the flip of a flag."""

    target_entity: str = ""
    effects: dict[str, Change] = field(factory=dict)
    type: str = ""
    flag: str = ""
    cooldown_ticks: int = field(default=0, metadata=spelled(least=0))
    trigger_probability: float = field(default=0.0, metadata=spelled(least=0))


class Effect(Written, tag_key="type"):
    """One thing that a command, an item or a threshold does."""


class ModifierEffect(Effect, tag="modifier"):
    """Applies a modifier."""

    modifier_id: str = field(metadata=spelled("modifier_id", "modifier", bare=True))
    intensity: float = 1.0


class FlagEffect(Effect, tag="state"):
    """Sets or clears a flag."""

    action: Literal["flag_set", "flag_unset"] = "flag_set"
    flag: str


class EventEffect(Effect, tag="narrative"):
    """Tells an event, at warning severity."""

    event_id: str


class AssemblyEffect(Effect, tag="command_narrative"):
    """Tells a command's text, with the state at this point. By default its own command's."""

    command_id: str = ""
    vars: dict[str, str | bool | float] = field(factory=dict)


class MemoryEffect(Effect, tag="memory"):
    """Writes to the chatlog. `{input}` is what was typed."""

    template: str = "{input}"


class ItemEffect(Effect, tag="item"):
    """Gives an item, or with a negative quantity takes it."""

    item_id: str
    quantity: int = 1


class FeelEffect(Effect, tag="feel"):
    """Moves the being's mood, by a share of the way to either end."""

    valence: float = field(default=0.0, metadata=spelled(least=-1, most=1))
    arousal: float = field(default=0.0, metadata=spelled(least=-1, most=1))


class UnknownEffect(Effect):
    type: str


class Threshold(Written):
    """A comparison that tells an event when it holds, and may have effects or raise an urge."""

    entity: str = ""
    channel: str
    operator: Operator = ">="
    value: float
    event_id: str = ""
    event_type: str = field(default="warning", metadata={"known": EVENT_TYPES})
    cooldown_ticks: int = field(default=0, metadata=spelled(least=0))
    effects: tuple[Effect, ...] = field(default=(), metadata=spelled(single=True))
    once: bool = False
    urge: bool = False

    def holds(self, value: float) -> bool:
        return COMPARE[self.operator](value, self.value)

    @property
    def narrative_id(self) -> str:
        return "threshold." + self.event_id.removeprefix("narr_status_warn_").removeprefix("narr_")


class Condition(Written):
    """Compares a channel, an item's quantity or a sense, or asks whether a flag is set."""

    channel: str = ""
    sense: str = ""
    op: Literal[">=", ">", "<=", "<", "==", "!=", "in"] | None = None
    value: float | str | bool | tuple[float | str | bool, ...] = 0.0
    flag: str = ""
    set: bool = True
    item: str = field(default="", metadata=spelled("item", "item_id"))
    quantity: int = field(default=1, metadata=spelled(least=0))

    @property
    def operator(self) -> str:
        """`op`, or else what suits the value."""
        return self.op or {tuple: "in", float: ">="}.get(type(self.value), "==")

    @property
    def values(self) -> tuple[float | str | bool, ...]:
        return self.value if isinstance(self.value, tuple) else (self.value,)

    def holds(self, found: object) -> bool:
        """Nothing holds of a value that is absent, and only numbers have an order."""
        if found is None:
            return False
        wanted, op = self.quantity if self.item else self.value, self.operator
        if op in ("in", "==", "!="):
            choices = (self.quantity,) if self.item else self.values
            return (_folded(found) in map(_folded, choices)) != (op == "!=")
        if isinstance(found, int | float) and isinstance(wanted, int | float):
            return COMPARE[op](found, wanted)
        return False


def _folded(value: object) -> object:
    return value.casefold() if isinstance(value, str) else value


class Limited(Written):
    """What commands and items share: when they may be used, how often and how hard."""

    requires: tuple[Condition, ...] = field(default=(), metadata=spelled(single=True))
    refusal: str = ""
    once: bool = False
    daily_limit: int | None = field(default=None, metadata=spelled(least=0))
    max_intensity: float = field(default=LARGEST, metadata=spelled(least=0))


class Command(Limited):
    """Something that a player can do."""

    id: str = field(metadata=spelled("id", "name"))
    name: str = ""
    description: str = ""
    triggers: tuple[str, ...] = field(
        default=(), metadata=spelled("triggers", "aliases", single=True)
    )
    effects: tuple[Effect, ...] = field(
        default=(), metadata=spelled("effects", "modifier", "modifier_id", single=True)
    )
    cooldown_seconds: float = field(default=0.0, metadata=spelled(least=0))
    cooldown_ticks: int = field(default=0, metadata=spelled(least=0))

    @property
    def short_id(self) -> str:
        return self.id.removeprefix("cmd_")


class CardItem(Limited):
    """Something that a player can own and use."""

    id: str = field(metadata=spelled("id", "name"))
    name: str = field(default="", metadata=spelled("name", "id"))
    description: str = ""
    type: str = field(default="", metadata={"known": ITEM_TYPES})
    stackable: bool = True
    effects: tuple[Effect, ...] = field(
        default=(), metadata=spelled("effects", "effect", single=True)
    )
    max_quantity: int = field(default=1, metadata=spelled("max_quantity", "max_stack", least=0))
    use_cooldown_seconds: float = field(default=0.0, metadata=spelled(least=0))
    rarity: str = field(default="common", metadata={"known": RARITIES})
