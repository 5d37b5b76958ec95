"""Whether a command or an item may be used now: its conditions, and how often it has been."""

from typing import NamedTuple

from msgspec.structs import replace

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.model import Condition, Limited
from vagus.actors.dlc.play.narrator import Narrator, Scene, no_senses, passes, shown
from vagus.actors.dlc.play.state import CardState, Dice, Uses
from vagus.actors.rules import SenseReader
from vagus.bus.errors import CardError


class Surroundings(NamedTuple):
    """What a move knows of the being: the ordinal of its local date, and its senses."""

    day: int = 0
    sense: SenseReader = no_senses


ALONE = Surroundings()


class RefusalError(CardError):
    """A refusal in the card's own words."""


def admitted(
    card: CardDefinition, state: CardState, usable: Limited, key: str, name: str, here: Surroundings
) -> CardState:
    """`state` with this use counted under `key`. Raises `CardError` if it is not allowed."""
    last = state.uses.get(key)
    # A journey west can bring back yesterday's date, which is no new day.
    today = last if last and 0 <= last.day - here.day <= 1 else Uses(here.day, 0)
    if usable.once and last:
        raise CardError(f"{name} can be used only once.")
    if (limit := usable.daily_limit) is not None and today.count >= limit:
        raise CardError(f"{name} can be used {'once' if limit == 1 else f'{limit} times'} a day.")
    for condition in usable.requires:
        if not passes(condition, scene := Scene.of(state, here.sense)):
            if text := _refusal(card, state, usable, scene):
                raise RefusalError(text)
            raise CardError(f"{name} needs {_in_words(card, condition)}.")
    if not usable.once and limit is None:
        return state
    return replace(state, uses=state.uses | {key: Uses(today.day, today.count + 1)})


def _refusal(card: CardDefinition, state: CardState, usable: Limited, scene: Scene) -> str:
    narrator = Narrator(card, Dice(state))
    told = card.narratives.event(usable.refusal or "refusal")
    return narrator.tell(told, scene) if told else narrator.fill(usable.refusal, scene)


def _in_words(card: CardDefinition, condition: Condition) -> str:
    if condition.flag:
        return f"the flag {condition.flag} to be {'set' if condition.set else 'unset'}"
    if condition.item:
        item, op = card.items.get(condition.item), f"{condition.op} " if condition.op else ""
        return f"{op}{condition.quantity} × {item.name if item else condition.item}"
    subject = condition.sense or condition.channel or "the level"
    return f"{subject} {condition.operator} {', '.join(map(shown, condition.values))}"
