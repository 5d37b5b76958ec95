"""The typed way to one card."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from vagus.actors.dlc.actor import BACKUP_NAME, BACKUPS, Cards, Instance, home_of
from vagus.actors.dlc.play.game import CommandResult, OwnedItem
from vagus.api import arguments as takes
from vagus.api.memory import CardMemory
from vagus.bus import limits
from vagus.bus.errors import CardError, InputError
from vagus.bus.messages import Request
from vagus.config.settings import nearest
from vagus.core.engine import Engine
from vagus.core.snapshot import json_values
from vagus.live.driver import Life
from vagus.live.portal import Portal
from vagus.persistence.text import check_storable, decode, parse_json

T = TypeVar("T")


def instances_of(life: Life) -> dict[str, Instance]:
    deck: Cards = life.engine.cell("dlc").state or Cards()
    return deck.instances


def card_id_of(life: Life, card_id: object) -> str:
    tables = instances_of(life)
    if not tables:
        raise CardError("this being has no card; put one in the folder that dlc.cards_dir names")
    if card_id is None:
        card_id = life.setup.settings.tables["dlc"].default_card or min(tables)
    if not isinstance(card_id, str) or card_id not in tables:
        raise CardError(f"there is no card {card_id!r:.60}{nearest(str(card_id), tables)}")
    return card_id


class Card:
    """From `being.card()`. When a method returns, what it changed outlasts a crash.

    `execute` gives a refusal as the result's `error`. The other methods raise `CardError`.
    """

    def __init__(self, life: Life, portal: Portal, card_id: str) -> None:
        self.id = card_id
        self.memory = CardMemory(life, portal, card_id)
        self._life = life
        self._portal = portal

    def __repr__(self) -> str:
        return f"<Card {self.id!r}>"

    @property
    def name(self) -> str:
        return self._table.game.card.name

    @property
    def commands(self) -> dict[str, str]:
        """From each command's id to its description."""
        return {key: c.description for key, c in self._table.game.card.commands.items()}

    @property
    def identity(self) -> dict[str, Any]:
        """The author's JSON by file, as in `identity["profile"]`; so too `body` and `behavior`."""
        return copy.deepcopy(self._table.game.card.identity)

    @property
    def body(self) -> dict[str, Any]:
        return copy.deepcopy(self._table.game.card.body)

    @property
    def behavior(self) -> dict[str, Any]:
        return copy.deepcopy(self._table.game.card.behavior)

    def resolve(self, text: str) -> str | None:
        """The id of the command that `text` would run, if any."""
        return self._table.game.resolve(_text(text, "text"))

    async def execute(self, command: str, params: Mapping[str, Any] | None = None) -> CommandResult:
        given = {
            "command": command,
            "params": dict(params) if isinstance(params, Mapping) else params,
        }
        asked = takes.checked(given, takes.ExecuteArguments, "execute")
        # Only these reach the card, so only these are worth a place in the journal.
        used = {k: v for k, v in (asked.params or {}).items() if k in CARD_PARAMS}
        if any(len(str(value)) > limits.TEXT_CHARS for value in used.values()):
            raise InputError(
                f"execute: a parameter is longer than {limits.TEXT_CHARS:,} characters"
            )
        return await self._play("execute", command=asked.command, params=used)

    async def apply_modifier(self, modifier_id: str, intensity: float = 1) -> CommandResult:
        asked = {"modifier_id": _text(modifier_id, "modifier_id"), "intensity": intensity}
        return await self._play("modify", **asked)

    async def narrate(self, narrative_id: str) -> str:
        """The card's text for an id from `dlc/change`, told in the present state; "" if none."""
        wanted = _text(narrative_id, "narrative_id")
        return await self._look(lambda table, _: table.narrate(wanted))

    async def state(self) -> dict[str, dict[str, Any]]:
        """From each entity's id to its `channels` and `flags`."""
        return await self._look(lambda table, _: table.game.entities(table.state))

    async def reset(self) -> None:
        """Resets entities, cooldowns and inventory, after a backup. Memory stays."""
        await self._play("reset")

    async def inventory(self) -> list[OwnedItem]:
        return await self._look(lambda table, _: table.game.inventory(table.state))

    async def give(self, item: str, quantity: int = 1) -> None:
        """Gives up to the item's `max_quantity`."""
        await self._play("give", item=_text(item, "item"), quantity=_quantity(quantity))

    async def take(self, item: str, quantity: int = 1) -> None:
        await self._play("give", item=_text(item, "item"), quantity=-_quantity(quantity))

    async def use(self, item: str) -> CommandResult:
        return await self._play("use", item=_text(item, "item"))

    async def export_state(self) -> dict[str, Any]:
        return await self._look(lambda table, now: table.game.export(table.state, now))

    async def import_state(self, export: Mapping[str, Any]) -> None:
        """Takes all of an export, after a backup, or none of it."""
        document = dict(export) if isinstance(export, Mapping) else export
        check_storable(document, "the import")
        await self._play("import", document=json_values(document))

    async def backup(self) -> str:
        """Stores an export beside the state, and returns its name."""
        request = Request("dlc", "backup", {"card_id": self.id})
        name: str = await self._portal.call(self._life.ask, request)
        return name

    async def backups(self) -> list[str]:
        """The names of the backups, oldest first. Those of other engines count as older."""
        names = await self._read_store(lambda: self._life.store.names(self._backups))
        found = (name for name in names if name.endswith(".dlc-state"))
        return sorted(found, key=lambda name: bool(BACKUP_NAME.fullmatch(name)))

    async def restore(self, name: str | None = None) -> str:
        """Imports a backup, by default the latest, and returns its name."""
        names = await self.backups()
        if not names:
            raise CardError(f"the card {self.id!r} has no backup")
        chosen = names[-1] if name is None else name
        if chosen not in names:
            raise CardError(f"there is no backup {chosen!r:.80}; the latest is {names[-1]}")
        store, path = self._life.store, f"{self._backups}/{chosen}"
        if (await self._read_store(lambda: store.size(path)) or 0) > limits.IMPORT_BYTES:
            raise CardError(f"{chosen} is larger than the limit of {limits.IMPORT_BYTES:,} bytes")
        data = await self._read_store(lambda: store.read(path))
        await self.import_state(parse_json(decode(data or b"", chosen), chosen))
        return chosen

    @property
    def _table(self) -> Instance:
        return instances_of(self._life)[card_id_of(self._life, self.id)]

    @property
    def _backups(self) -> str:
        return f"{home_of(self.id)}/{BACKUPS}"

    async def _play(self, action: str, **arguments: Any) -> CommandResult:
        request = Request("dlc", action, {"card_id": self.id} | arguments)
        result: CommandResult = await self._portal.call(self._life.ask, request)
        return result

    async def _look(self, show: Callable[[Instance, float], T]) -> T:
        def look(engine: Engine) -> T:
            engine.working("dlc")
            return show(self._table, engine.now)

        return await self._portal.call(self._life.read, look)

    async def _read_store(self, work: Callable[[], T]) -> T:
        return await self._portal.call(self._life.read_store, work)


CARD_PARAMS = ("intensity", "count", "input", "item", "item_id")


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {type(value).__name__}")
    check_storable(value, name)
    return value


def _quantity(value: object) -> int:
    if type(value) is not int or not 0 <= value <= 2**62:
        raise InputError(f"quantity must be a whole number that is not negative, not {value!r:.40}")
    return value
