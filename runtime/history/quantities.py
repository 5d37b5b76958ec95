"""The numbers that are shown, drawn and explained: their names, their ranges and their places."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from vagus.actors.dlc.actor import Cards
from vagus.actors.hormone.levels import HORMONES
from vagus.actors.locale import Phrase


class Quantity(NamedTuple):
    name: str
    chinese: str
    actor: str
    colour: str  # in a terminal
    meaning: Phrase  # for a newcomer
    low: float = 0.0  # The highest value is always 1.

    @property
    def label(self) -> Phrase:
        return Phrase(self.name, self.chinese)

    def value_in(self, readings: Mapping[str, Any]) -> float | None:
        """Its value in a snapshot's `as_dict()`, or None if its actor is off."""
        if (reading := readings.get(self.actor)) is None:
            return None
        found = reading[self.name]
        return float(found["saturation"] if self.actor == "need_tension" else found)

    def figure(self, value: float) -> str:
        return f"{value:+z.2f}" if self.low else f"{value:.2f}"

    def thresholds(self, hormone_settings: object) -> tuple[float | None, float | None]:
        """The values above and below which the model is told of it."""
        above = getattr(hormone_settings, f"{self.name}_above", None)
        return above, getattr(hormone_settings, f"{self.name}_below", None)


QUANTITIES = {one.name: one for one in (
    Quantity("cortisol", "压力", "hormone", "red",
             Phrase("Stress, from blame and failures", "来自责备和失败")),
    Quantity("energy", "精力", "hormone", "green",
             Phrase("Spent on work, restored by rest", "工作会消耗，休息会恢复")),
    Quantity("dopamine", "奖赏", "hormone", "yellow",
             Phrase("Reward, from praise and success", "来自夸奖和成功")),
    Quantity("boredom", "无聊", "hormone", "blue",
             Phrase("Grows while nobody talks", "没人说话时会增长")),
    Quantity("valence", "愉悦度", "affect_core", "magenta",
             Phrase("From feeling bad to feeling good", "从难受到愉快"), low=-1),
    Quantity("arousal", "唤醒度", "affect_core", "magenta",
             Phrase("From calm to excited", "从平静到激动")),
    Quantity("dominance", "掌控感", "affect_core", "magenta",
             Phrase("From helpless to in control", "从无助到尽在掌握")),
    Quantity("connection", "联结", "need_tension", "cyan",
             Phrase("Company, met by conversation", "想要陪伴，靠交谈满足")),
    Quantity("stimulation", "刺激", "need_tension", "cyan",
             Phrase("Novelty, met by talk and activity", "想要新鲜事，靠交谈和活动满足")),
    Quantity("resolution", "了结", "need_tension", "cyan",
             Phrase("Closure, met by finishing things", "想把事情办完")),
    Quantity("familiarity", "熟悉度", "bond", "cyan",
             Phrase("Grows as they talk", "随着交谈增长")),
    Quantity("affection", "好感", "bond", "magenta",
             Phrase("Kindness builds it, and blame wears it down", "善意会积累，责备会消磨"),
             low=-1),
)}  # fmt: skip
# Those that a being has once. It has a bond for each speaker.
ACTOR_OF = {one.name: one.actor for one in QUANTITIES.values() if one.actor != "bond"}


def quantities_of(actor: str) -> list[Quantity]:
    return [one for one in QUANTITIES.values() if one.actor == actor]


def holder(name: str, state_or_view: Any) -> Any:
    """The struct that has this number as a field, and in a state also its time, as `at`."""
    return state_or_view.levels if name in HORMONES else state_or_view


def with_value(name: str, state: Any, value: float) -> Any:
    changed = replace(holder(name, state), **{name: value})
    return replace(state, levels=changed) if name in HORMONES else changed


class Channel(NamedTuple):
    card: str
    entity: str
    name: str

    def __str__(self) -> str:
        return ".".join(self[1:] if self.card == self.entity else self)

    def answers_to(self, wanted: str) -> bool:
        card, entity, name = (part.casefold() for part in self)
        return wanted in (name, f"{card}.{name}", f"{entity}.{name}", f"{card}.{entity}.{name}")


def channels_of(deck: Cards | None) -> dict[Channel, float]:
    return {
        Channel(card_id, entity_id, name): value
        for card_id, table in (deck.instances if deck else {}).items()
        for entity_id in table.game.card.entities
        for name, value in table.state.entities[entity_id].channels.items()
    }
