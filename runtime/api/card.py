"""The typed way to one card."""

import copy
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from vagus.actors.dlc.actor import BACKUP_NAME, BACKUPS, Instance, home_of
from vagus.actors.dlc.format.lorebook import Chat
from vagus.actors.dlc.play.game import Game
from vagus.actors.dlc.play.played import CommandResult
from vagus.actors.dlc.play.wording import OwnedItem
from vagus.api import arguments as takes
from vagus.api.memory import CardMemory
from vagus.api.runner import Runner
from vagus.bus import limits, requests
from vagus.bus.errors import CardError, InputError
from vagus.bus.spelling import nearest
from vagus.core.engine import Engine
from vagus.core.snapshot import json_values
from vagus.persistence.sizes import check_not_vast, shown
from vagus.persistence.text import check_storable, decode, parse_json

T = TypeVar("T")


def card_id_of(runner: Runner, card_id: object) -> str:
    games = runner.games
    if not games:
        raise CardError("this being has no card; put one in the folder that dlc.cards_dir names")
    if card_id is None:
        card_id = runner.graph.setup.settings.default_card(games)
    if not isinstance(card_id, str) or card_id not in games:
        hint = nearest(card_id if isinstance(card_id, str) else "", games)
        raise CardError(f"there is no card {shown(card_id)}{hint}")
    return card_id


def local_time(runner: Runner) -> datetime:
    return runner.graph.locale.local(runner.clock())


def checked_texts(texts: Sequence[str], name: str, of: str) -> list[str]:
    is_list = isinstance(texts, Sequence) and not isinstance(texts, str)
    if not (is_list and all(isinstance(text, str) for text in texts)):
        raise InputError(f"{name} must be a list of the texts of {of}")
    return list(texts)


checked_chat = partial(checked_texts, name="chat", of="the earlier messages")
checked_history = partial(checked_texts, name="history", of="the user's messages")


class CardFacts:
    """The members of a card that need no waiting, and so are the same when blocking."""

    def __init__(self, runner: Runner, card_id: str) -> None:
        self.id = card_id
        self._runner = runner

    def __repr__(self) -> str:
        return f"<Card {self.id!r}>"

    @property
    def name(self) -> str:
        """The name that its author gave it."""
        return self._game.card.name

    @property
    def commands(self) -> dict[str, str]:
        """From each command's id to its description."""
        return {key: c.description for key, c in self._game.card.commands.items()}

    @property
    def identity(self) -> dict[str, Any]:
        """The author's JSON by file, as in `identity["profile"]`; so too `body` and `behavior`."""
        return copy.deepcopy(self._game.card.identity)

    @property
    def body(self) -> dict[str, Any]:
        """The author's JSON on the character's body, by file."""
        return copy.deepcopy(self._game.card.body)

    @property
    def behavior(self) -> dict[str, Any]:
        """The author's JSON on the character's behaviour, by file."""
        return copy.deepcopy(self._game.card.behavior)

    @property
    def greetings(self) -> list[str]:
        """A Character Card's opening messages, `first_mes` first. Other cards have none."""
        return self._game.greetings(local_time(self._runner))

    def lore(self, text: str, *, chat: Sequence[str] = (), count: int | None = None) -> list[str]:
        """The contents of the lorebook's entries that `text` calls up, in the card's order.

        `chat` has the earlier messages of both sides, oldest first, and `count` is how many there
        were if it lacks some. Raises `InputError` for arguments of the wrong type.
        """
        if not isinstance(text, str):
            raise InputError(f"text must be text, not {type(text).__name__}")
        messages = [*checked_chat(chat), text]
        if count is not None and (type(count) is not int or not 0 <= count < 2**53):
            raise InputError(f"count must be a whole number from 0 up, not {shown(count)}")
        count = len(messages) if count is None else count + 1
        return self._game.lore(Chat(messages, count, local_time(self._runner)))

    def resolve(self, text: str) -> str | None:
        """The id of the command that `text` would run, if any."""
        return self._game.resolve(_text(text, "text", limits.TEXT_CHARS))

    @property
    def _game(self) -> Game:
        return self._runner.games[card_id_of(self._runner, self.id)]


class Card(CardFacts):
    """From `being.card()`. When a method returns, what it changed outlasts a crash.

    `execute` gives a refusal as the result's `error`. The other methods raise `CardError`.
    """

    @property
    def memory(self) -> CardMemory:
        """The card's own memory, apart from the being's."""
        return CardMemory(self._runner, self.id)

    async def execute(self, command: str, params: Mapping[str, Any] | None = None) -> CommandResult:
        """Runs `/name`, a command's id or the user's own words, and returns what came of it.

        Raises `InputError` for arguments of the wrong type or size.
        """
        given = {
            "command": command,
            "params": dict(params) if isinstance(params, Mapping) else params,
        }
        asked = takes.checked(given, takes.ExecuteArguments, "execute")
        # Only these reach the card, so only these are worth a place in the journal.
        used = {k: v for k, v in (asked.params or {}).items() if k in takes.PARAMS["properties"]}
        if any(len(str(value)) > limits.TEXT_CHARS for value in used.values()):
            raise InputError(
                f"execute: a parameter is longer than {limits.TEXT_CHARS:,} characters"
            )
        return await self._play(requests.Execute(self.id, asked.command, used))

    async def apply_modifier(self, modifier_id: str, intensity: float = 1) -> CommandResult:
        """Applies one of the card's modifiers, as a command would, and returns what changed."""
        wanted = _text(modifier_id, "modifier_id")
        return await self._play(requests.ApplyModifier(self.id, wanted, intensity))

    async def narrate(self, narrative_id: str) -> str:
        """The card's text for an id from `dlc/change`, told in the present state; "" if none."""
        wanted = _text(narrative_id, "narrative_id")
        return await self._runner.read(
            lambda engine: self._instance(engine).narrate(wanted, engine.sense_reader())
        )

    async def state(self) -> dict[str, dict[str, Any]]:
        """From each entity's id to its `channels` and `flags`."""
        return await self._look(lambda one, _: one.game.entities(one.state))

    async def reset(self) -> None:
        """Resets entities, cooldowns and inventory, after a backup. Memory stays."""
        await self._play(requests.ResetCard(self.id))

    async def inventory(self) -> list[OwnedItem]:
        """The items that the character has."""
        return await self._look(lambda one, _: one.game.inventory(one.state))

    async def give(self, item: str, quantity: int = 1) -> None:
        """Gives up to the item's `max_quantity`."""
        await self._play(requests.GiveItem(self.id, _text(item, "item"), _quantity(quantity)))

    async def take(self, item: str, quantity: int = 1) -> None:
        """Takes away up to as many as there are."""
        await self._play(requests.GiveItem(self.id, _text(item, "item"), -_quantity(quantity)))

    async def use(self, item: str) -> CommandResult:
        """Uses an item, and returns what came of it."""
        return await self._play(requests.UseItem(self.id, _text(item, "item")))

    async def export_state(self) -> dict[str, Any]:
        """The state of play as JSON values, which `import_state` takes."""
        return await self._look(lambda one, now: one.game.export(one.state, now))

    async def import_state(self, export: Mapping[str, Any]) -> None:
        """Takes all of an export, after a backup, or none of it."""
        document = dict(export) if isinstance(export, Mapping) else export
        check_not_vast(document, "the import", limits.IMPORT_BYTES)
        check_storable(document, "the import")
        await self._play(requests.ImportCard(self.id, json_values(document)))

    async def backup(self) -> str:
        """Stores an export beside the state, and returns its name."""
        name: str = await self._runner.run(lambda engine: engine.ask(requests.BackUpCard(self.id)))
        return name

    async def backups(self) -> list[str]:
        """The names of the backups, oldest first. Those of other engines count as older."""
        names = await self._runner.read_store(lambda store: store.names(self._backups))
        found = (name for name in names if name.endswith(".dlc-state"))
        return sorted(found, key=lambda name: bool(BACKUP_NAME.fullmatch(name)))

    async def restore(self, name: str | None = None) -> str:
        """Imports a backup, by default the latest, and returns its name."""
        names = await self.backups()
        if not names:
            raise CardError(f"the card {self.id!r} has no backup")
        chosen = names[-1] if name is None else name
        if chosen not in names:
            raise CardError(f"there is no backup {shown(chosen)}; the latest is {names[-1]}")
        path = f"{self._backups}/{chosen}"
        if (
            await self._runner.read_store(lambda store: store.size(path)) or 0
        ) > limits.IMPORT_BYTES:
            raise CardError(f"{chosen} is larger than the limit of {limits.IMPORT_BYTES:,} bytes")
        data = await self._runner.read_store(lambda store: store.read(path))
        await self.import_state(parse_json(decode(data or b"", chosen), chosen))
        return chosen

    @property
    def _backups(self) -> str:
        return f"{home_of(self.id)}/{BACKUPS}"

    async def _play(self, request: requests.CardRequest) -> CommandResult:
        result: CommandResult = await self._runner.run(lambda engine: engine.ask(request))
        return result

    async def _look(self, show: Callable[[Instance, float], T]) -> T:
        return await self._runner.read(lambda engine: show(self._instance(engine), engine.now))

    def _instance(self, engine: Engine) -> Instance:
        instances: dict[str, Instance] = engine.working("dlc").state.instances
        return instances[card_id_of(self._runner, self.id)]


def _text(value: object, name: str, most: int = limits.NAME_CHARS) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {type(value).__name__}")
    if len(value) > most:
        raise InputError(f"{name} must be at most {most:,} characters")
    check_storable(value, name)
    return value


def _quantity(value: object) -> int:
    if type(value) is not int or not 0 <= value <= limits.QUANTITY:
        raise InputError(
            f"quantity must be a whole number from 0 to {limits.QUANTITY:,}, not {shown(value)}"
        )
    return value
