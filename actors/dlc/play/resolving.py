"""Decides which command, or which item, a text means, and at what intensity."""

import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.model import CardItem, Command, ModifierEffect
from vagus.actors.dlc.play.negation import is_negated
from vagus.bus.errors import CardError
from vagus.bus.spelling import meant

MOST_INTENSITY = 1_000_000
STATUS, RESET, END = "cmd_status", "cmd_reset", "cmd_end"
HELP, USE, INVENTORY = "cmd_help", "cmd_use", "cmd_inventory"
BUILT_IN = {name: Command(id=name) for name in (STATUS, RESET, END, HELP, USE, INVENTORY)}


class CommandMatch(NamedTuple):
    command: Command
    arguments: str = ""  # what follows `/name`


class Resolver:
    def __init__(self, card: CardDefinition) -> None:
        own = list(card.commands.values())
        self._ids = {**BUILT_IN, **card.commands}
        # Listed by precedence: the first command to claim a name keeps it.
        self._names = _index(
            [(command.id, command) for command in own]
            + [(command.short_id, command) for command in own]
            + [(command.name, command) for command in own]
            + [(trigger, command) for command in own for trigger in command.triggers]
            + [(name, c) for c in BUILT_IN.values() for name in (c.id, c.short_id)]
        )
        self._short_ids = _index(
            [(name, c) for c in (*own, *BUILT_IN.values()) for name in (c.id, c.short_id)]
        )
        triggers = [(folded(trigger), command) for command in own for trigger in command.triggers]
        self._triggers = sorted((pair for pair in triggers if pair[0]), key=lambda p: -len(p[0]))

    def find(self, text: str) -> CommandMatch | None:
        text = text.strip()
        if text in self._ids:
            return CommandMatch(self._ids[text])
        if text.startswith(("/", "／")):
            name, *arguments = text[1:].split(maxsplit=1) or [""]
            if command := self._names.get(folded(text[1:])):
                return CommandMatch(command)
            if command := self._names.get(folded(name)):
                return CommandMatch(command, "".join(arguments))
        text = folded(text)
        for trigger, command in self._triggers:
            if any(not is_negated(text, *place) for place in _places(text, trigger)):
                return CommandMatch(command)
        return CommandMatch(self._short_ids[text]) if text in self._short_ids else None

    def require(self, text: str) -> CommandMatch:
        if found := self.find(text):
            return found
        words = folded(text)
        for trigger, command in self._triggers:
            if any(_places(words, trigger)):
                raise CardError(f"That says not to, so /{command.short_id} was not run.")
        slashed = {name: f"/{command.short_id}" for name, command in self._names.items()}
        hint = _suggestion(text.strip().lstrip("/"), slashed)
        raise CardError(f"Unknown command {quoted(text)}.{hint} /help lists the commands.")


def find_item(card: CardDefinition, text: str) -> CardItem:
    """The item with that id or name, or that id without `item_`."""
    if text in card.items:
        return card.items[text]
    names = {
        folded(name): item.id
        for item in reversed(card.items.values())
        for name in (item.id.removeprefix("item_"), item.name, item.id)
    }
    if folded(text) not in names:
        raise CardError(f"There is no item {quoted(text)}.{_suggestion(text, names)}")
    return card.items[names[folded(text)]]


def intensity_of(command: Command, params: Mapping[str, Any], arguments: str) -> float:
    for key in ("intensity", "count"):
        if params.get(key) is not None:
            return checked_intensity(params[key])
    for word in arguments.split(maxsplit=1)[:1]:
        if any(character.isdigit() for character in word):  # "infinity" is only a word
            # To a command that moves no channel, as in `/note -5 degrees`, it may be only text.
            scales = any(isinstance(effect, ModifierEffect) for effect in command.effects)
            with suppress(ValueError) if scales else suppress(ValueError, CardError):
                return checked_intensity(float(word))
    return 1.0


def checked_intensity(value: object) -> float:
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            if 0 <= float(value) <= MOST_INTENSITY:
                return float(value)
    raise CardError(f"An intensity is a number from 0 to {MOST_INTENSITY:,}.")


def folded(text: str) -> str:
    """`text` without differences of case, width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removeprefix("/")


def quoted(value: object) -> str:
    """Someone's input, short and inert enough for a message."""
    text = repr(value[:61] if isinstance(value, str) else value)
    return text if len(text) <= 62 else text[:60] + "…"


def _index(claims: list[tuple[str, Command]]) -> dict[str, Command]:
    return {folded(name): command for name, command in reversed(claims) if folded(name)}


def _places(text: str, trigger: str) -> Iterator[tuple[int, int]]:
    """Where `trigger` is in `text`, with no Latin end of it running on into a longer word."""
    start = text.find(trigger)
    while start >= 0:
        end = start + len(trigger)
        before, after = text[start - 1 : start] if start else "", text[end : end + 1]
        if not (_runs_on(trigger[0], before) or _runs_on(trigger[-1], after)):
            yield start, end
        start = text.find(trigger, start + 1)


def _runs_on(edge: str, neighbour: str) -> bool:
    latin = edge.isalnum() and edge < "\u0250"
    return latin and neighbour.isascii() and neighbour.isalnum()


def _suggestion(text: str, names: dict[str, str]) -> str:
    words = folded(text[:100])
    name = meant(words, names) or meant(words.split(" ")[0], names)
    return f" Did you mean {names[name]}?" if name else ""
