"""The entries of a being's own memory and of its cards', as one list."""

from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

from vagus.actors.locale import Locale
from vagus.habitat.api import HabitatBeing
from vagus.persistence.memory import with_id

LATEST, FOUND = 5, 20


class Remembered(NamedTuple):
    id: str
    at: datetime
    content: str
    speaker: str
    card: str  # its id, or empty for the being's own memory
    card_name: str


async def remembered(being: HabitatBeing, text: str, locale: Locale) -> list[Remembered]:
    """The latest entries or, with a `text`, those that hold it and then those that fit it."""
    cards = [being.card(id) for id in being.cards]
    holding, fitting, most = list[Remembered](), list[Remembered](), FOUND if text else LATEST
    for memory, *card in [(being.memory, "", ""), *((c.memory, c.id, c.name) for c in cards)]:
        recalled = await memory.recall(text or None, limit=most)
        holding += [_shown(entry, locale, *card) for entry in recalled.chatlog]
        if text:
            fitting += [_shown(entry, locale, *card) for entry in await memory.search(text, most)]
    holding.sort(key=attrgetter("at"), reverse=True)
    return list(dict.fromkeys(holding + fitting))[:most]


def _shown(entry: dict[str, Any], locale: Locale, card: str, card_name: str) -> Remembered:
    at = locale.local(ts if isinstance(ts := entry.get("ts"), int | float) else 0)
    named = with_id(entry, at.date().isoformat())
    id, content, speaker = (str(named.get(name) or "") for name in ("id", "content", "speaker"))
    return Remembered(id, at, content, speaker, card, card_name)
