"""What the console shows of a being, taken from its engine."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from vagus.actors.bond import table as bond_table
from vagus.actors.bond.actor import BondReading
from vagus.actors.dlc.actor import Cards
from vagus.actors.dlc.format.model import Command, MemoryEffect
from vagus.actors.dlc.play.wording import OwnedItem
from vagus.api.avatar import avatar
from vagus.core.engine import Engine
from vagus.core.snapshot import Snapshot, take_snapshot
from vagus.habitat.own_card import CARD_ID
from vagus.history.bonds import bonds_of, most_familiar
from vagus.history.quantities import QUANTITIES, Quantity
from vagus.history.report.page import CHANNELS, SPEAKERS, WIDEST_RANGE

COMMANDS = 12  # offered as buttons, for each card
CHOICES = 30  # speakers that the talk box offers


class Meter(NamedTuple):
    name: str
    why: str | None  # the name under which `why` knows it
    value: float
    low: float = 0.0
    high: float = 1.0
    marks: tuple[float, ...] = ()
    is_past: bool = False

    def place(self, value: float) -> float:
        """In per cent of the bar."""
        share = (value - self.low) / ((self.high - self.low) or 1)
        return round(100 * min(1.0, max(0.0, share)), 1)


class CardView(NamedTuple):
    id: str
    name: str
    meters: list[Meter]
    commands: list[tuple[str, str]]  # as typed, and what it does
    items: list[OwnedItem]
    need_text: list[str]  # the names of the commands that keep what is typed after them


def glance(engine: Engine) -> dict[str, Any]:
    """Enough for a line of the list."""
    snapshot = take_snapshot(engine)
    mood = snapshot.affect_core.label if snapshot.affect_core else "neutral"
    return {"now": snapshot, "mood": mood, "weights": avatar(snapshot)}


def whole(engine: Engine) -> dict[str, Any]:
    seen, groups = glance(engine), dict[str, list[Meter]]()
    readings, settings = seen["now"].as_dict(), engine.graph.tables["hormone"]
    for one in QUANTITIES.values():
        if one.actor != "bond" and (value := one.value_in(readings)) is not None:
            groups.setdefault(one.actor, []).append(_meter(one, value, settings))
    cards = list(_cards(engine))
    facts = {  # for the page's script
        "speakers": _speakers(engine),
        "heard": heard(seen["now"]),
        "has_card": bool(cards),
        "need_text": [name for card in cards for name in card.need_text],
    }
    character = next((card.name for card in cards if card.id == CARD_ID), None)
    shown = {"groups": groups, "cards": cards, "facts": facts, "character": character}
    return seen | _bonds(engine) | shown


def heard(now: Snapshot) -> str:
    """When it last heard a message, as text that is only compared."""
    return str(now.need_tension and now.need_tension.last_dialogue_at)


def _speakers(engine: Engine) -> list[str]:
    """The latest first. The one unnamed user is "", and stands alone if it knows nobody."""
    if (found := bonds_of(engine)) is None:
        return [""]
    rules, state = found
    known = [bond.speaker or "" for bond in most_familiar(rules, state, engine.now, CHOICES)]
    latest = [state.speaker] if bond_table.find(state.bonds, state.speaker) else []
    return list(dict.fromkeys(latest + known)) or [""]


def _meter(quantity: Quantity, value: float, hormone_settings: object) -> Meter:
    above, below = quantity.thresholds(hormone_settings)
    marks = tuple(mark for mark in (above, below) if mark is not None)
    is_past = (above is not None and value > above) or (below is not None and value < below)
    return Meter(quantity.name, quantity.name, value, quantity.low, 1, marks, is_past)


def _bonds(engine: Engine) -> dict[str, Any]:
    if (found := bonds_of(engine)) is None:
        return {"bonds": None}
    rules, state = found

    def meter(bond: BondReading) -> Meter:
        return Meter("affection", f"bond.affection:{bond.speaker or ''}", bond.affection, -1)

    known = most_familiar(rules, state, engine.now, SPEAKERS)
    known.sort(key=lambda bond: bond.speaker or "")  # so that no button moves under the pointer
    unlisted = bond_table.size(state.bonds) - len(known)
    return {"bonds": [(bond, meter(bond)) for bond in known], "unlisted_bonds": unlisted}


def _cards(engine: Engine) -> Iterator[CardView]:
    actor = engine.actor("dlc")
    deck: Cards = (not actor.off and actor.state) or Cards()
    for card_id, instance in deck.instances.items():
        card, meters = instance.game.card, []
        for entity_id, entity in card.entities.items():
            for name, bounds in entity.channels.items():
                value = instance.state.entities[entity_id].channels[name]
                rules = card.thresholds.values()
                marks = [r.value for r in rules if (r.entity, r.channel) == (entity_id, name)]
                ends = [x for x in (bounds.min, bounds.max, *marks) if abs(x) < WIDEST_RANGE]
                label = f"{entity_id}.{name}" if len(card.entities) > 1 else name
                low, high = min([value, *ends]), max([value, *ends])
                why = f"{card_id}.{entity_id}.{name}"
                meters.append(Meter(label, why, value, low, high, tuple(marks)))
        commands = [(f"/{one.short_id}", one.description) for one in card.commands.values()]
        items = instance.game.inventory(instance.state)
        names = (
            name.lower()
            for one in filter(_needs_text, card.commands.values())
            for name in (one.id, one.short_id, one.name, *one.triggers)
        )
        need_text = list(filter(None, names))
        yield CardView(card_id, card.name, meters[:CHANNELS], commands[:COMMANDS], items, need_text)


def _needs_text(command: Command) -> bool:
    """One that does more than keep the text, such as a log of each `/feed`, also works bare."""
    kept = [one.template for one in command.effects if isinstance(one, MemoryEffect)]
    return any("{input}" in one for one in kept) and len(kept) == len(command.effects)
