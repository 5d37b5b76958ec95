"""The numbers that can be explained and drawn, and where each is found."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from vagus.actors.dlc.actor import Cards
from vagus.actors.hormone.levels import HORMONES
from vagus.actors.senses.need_tension import NEEDS

AXES = ("valence", "arousal", "dominance")
ACTOR_OF = (
    dict.fromkeys(HORMONES, "hormone")
    | dict.fromkeys(AXES, "affect_core")
    | dict.fromkeys(NEEDS, "need_tension")
)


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
