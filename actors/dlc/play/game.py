"""The rules of one card, as functions from a state and a time to the next state.

A command runs its effects, then its thresholds, and gathers ids and text on the way. Each method
that takes a state leaves that state as it was.
"""

import zlib
from collections.abc import Collection, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from msgspec.structs import replace

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.lorebook import Chat
from vagus.actors.dlc.format.model import LARGEST, Command
from vagus.actors.dlc.play import documents, resolving, wording
from vagus.actors.dlc.play.limits import ALONE, RefusalError, Surroundings, admitted
from vagus.actors.dlc.play.move import Fired, PendingMove
from vagus.actors.dlc.play.narrator import joined
from vagus.actors.dlc.play.played import Played, Ticked
from vagus.actors.dlc.play.resolving import END, HELP, INVENTORY, RESET, STATUS, USE, find_item
from vagus.actors.dlc.play.state import CardState, fitted, initial_state
from vagus.actors.dlc.play.ticks import Ticker
from vagus.actors.dlc.play.wording import OwnedItem
from vagus.actors.locale import Language
from vagus.actors.rules import shifted
from vagus.bus import limits
from vagus.bus.errors import CardError
from vagus.persistence.card_files import plain


class Game:
    """Plays one card. It holds no state, so any number of beings can share it."""

    def __init__(
        self,
        card: CardDefinition,
        *,
        tick: float | Literal["command"] = 300,
        seed: int | None = None,
        language: Language = "en",
        max_intensity: float | None = None,
        user_name: str = "User",
    ) -> None:
        self.card, self.tick = card, tick
        entity_files = map(documents.entity_file, card.entities)
        self.paths = (*entity_files, documents.INVENTORY_FILE, documents.GAME_FILE)
        self._seed = None if seed is None else seed % 2**64
        self._language, self._user = language, user_name
        self._most = LARGEST if max_intensity is None else max_intensity
        self._by_command = tick == "command"
        self._ticker = Ticker(card, fires=not self._by_command)

    @cached_property
    def _resolver(self) -> resolving.Resolver:
        return resolving.Resolver(self.card)

    def start(self, now: float) -> CardState:
        derived = zlib.crc32(f"{self.card.id} {float(now)}".encode())
        entities = {name: initial_state(entity) for name, entity in self.card.entities.items()}
        return CardState(entities, derived if self._seed is None else self._seed)

    def advance(self, state: CardState, ticks: int, now: float) -> Played:
        """Lets `ticks` pass. If nothing moved, the result holds the same state object."""
        fired: Fired = {}
        later = self._ticker.run(state, ticks, fired)
        return Ticked(self.card, state, later, later, now, fired=fired)

    def next_stop(self, state: CardState, ticks: int) -> int | None:
        """In how many ticks, up to `ticks`, a being that sleeps must be woken for this card."""
        return self._ticker.next_stop(state, ticks)

    def execute(
        self,
        state: CardState,
        text: str,
        params: Mapping[str, Any] | None,
        now: float,
        here: Surroundings = ALONE,
    ) -> Played:
        """Runs the command that `text` means. A refusal sets `result.error` and changes nothing."""
        command = None
        try:
            if len(text) > limits.TEXT_CHARS:
                raise CardError(f"The command is longer than {limits.TEXT_CHARS:,} characters.")
            command, arguments = self._resolver.require(text)
            return self._run(state, command, arguments, text, params or {}, now, here)
        except CardError as error:
            name, refusal = command.id if command else None, plain(str(error))
            told = refusal if isinstance(error, RefusalError) else ""
            played = Played(self.card, state, state, state, now, command=name, error=refusal)
            return replace(played, text=told)

    def apply_modifier(
        self,
        state: CardState,
        modifier_id: str,
        intensity: float,
        now: float,
        here: Surroundings = ALONE,
    ) -> Played:
        intensity = resolving.checked_intensity(intensity)
        move = PendingMove(self.card, state, now, intensity, here=here)
        move.modify(modifier_id, intensity)
        move.fire_thresholds()
        return self._finish(move, modifier_id, now)

    def give(self, state: CardState, item: str, quantity: int, now: float) -> Played:
        """Gives up to the item's `max_quantity`. A negative quantity takes."""
        if isinstance(quantity, bool) or not isinstance(quantity, int):
            raise CardError(f"A quantity is a whole number, not {resolving.quoted(quantity)}.")
        known = item if item in state.inventory.quantities else find_item(self.card, item).id
        move = PendingMove(self.card, state, now)
        move.give(known, max(quantity, -(2**63)))
        return Played(self.card, state, move.state, move.state, now, "give")

    def use(self, state: CardState, item: str, now: float, here: Surroundings = ALONE) -> Played:
        move = PendingMove(self.card, state, now, typed=plain(item), here=here)
        self._use(move, item)
        return self._finish(move, USE, now, ticks=True)

    def reset(self, state: CardState, now: float) -> Played:
        return self._reset(state, RESET, now)

    def import_state(self, state: CardState, document: object, now: float) -> Played:
        """Takes the state of an export, or refuses all of it."""
        after = self.adopt(documents.imported(self.card, document, state), now)
        return Played(self.card, state, after, after, now, "import", backup=True)

    def export(self, state: CardState, now: float) -> dict[str, Any]:
        return documents.export(self.card, state, now)

    def dump(self, state: CardState) -> dict[str, dict[str, Any]]:
        """A JSON object for each of `paths`."""
        return documents.dump(self.card, state)

    def load(self, stored: Mapping[str, Any], now: float) -> CardState:
        """The state in the documents at `paths`. A part that has none starts afresh."""
        return self.adopt(documents.load(self.card, stored, self.start(now)), now)

    def adopt(self, state: CardState, now: float) -> CardState:
        """Carries a state over from an earlier version of the card."""
        state = fitted(self.card, state, now, counts_ticks=self._by_command)
        return state if self._seed is None else replace(state, seed=self._seed)

    def shift(self, state: CardState, seconds: float) -> CardState:
        """Moves every stored wall time."""
        used_at = {name: shifted(at, seconds) for name, at in state.inventory.used_at.items()}
        return replace(
            state,
            inventory=replace(state.inventory, used_at=used_at),
            commanded_at={name: shifted(at, seconds) for name, at in state.commanded_at.items()},
        )

    def resolve(self, text: str) -> str | None:
        """The id of the command that `text` would run."""
        found = self._resolver.find(text) if len(text) <= limits.TEXT_CHARS else None
        return found.command.id if found else None

    def entities(self, state: CardState) -> dict[str, dict[str, Any]]:
        return {
            name: {"channels": dict(entity.channels), "flags": dict(entity.flags)}
            for name, entity in state.entities.items()
            if name in self.card.entities
        }

    def inventory(self, state: CardState) -> list[OwnedItem]:
        return wording.owned_items(self.card, state)

    def completions(self) -> list[str]:
        """Whole lines that a prompt can offer."""
        commands = self.card.commands.values()
        ids = [*self.card.commands, *wording.offered(self.card, self._resolver)]
        lines = [f"/{name.removeprefix('cmd_')}" for name in ids]
        lines += [f"/use {item.name}" for item in self.card.items.values()]
        lines += [trigger for command in commands for trigger in command.triggers]
        return list(dict.fromkeys(lines))

    def instructions(self, offered: Collection[str] | None = None) -> str:
        """Introduces the card to a model, in text that no state changes."""
        return wording.instructions(self.card, self._resolver, self._language, offered, self._user)

    def greetings(self, now: datetime | None = None) -> list[str]:
        return self.card.character.greetings(self._user, now) if self.card.character else []

    def lore(self, chat: Chat) -> list[str]:
        character = self.card.character
        return character.lore(chat._replace(seed=self._seed or 0), self._user) if character else []

    def _run(
        self,
        state: CardState,
        command: Command,
        arguments: str,
        text: str,
        params: Mapping[str, Any],
        now: float,
        here: Surroundings,
    ) -> Played:
        own = bool(command.effects)
        admission = command, f"command.{command.id}", f"/{command.short_id}"
        listing = not own and not self.card.narratives.action(command.id, 1)
        if command.id == HELP and listing:
            shown = wording.help_text(self.card, self._resolver, self._language)
            return Played(self.card, state, state, state, now, text=shown)
        if command.id == INVENTORY and listing:
            shown = wording.inventory_text(self.card, state, self._language)
            return Played(self.card, state, state, state, now, text=shown)
        if command.id in (RESET, END) and not own:
            admitted(self.card, state, *admission, here)
            return self._reset(state, command.id, now)

        uses = command.id == USE and not own
        intensity = 1.0 if uses else resolving.intensity_of(command, params, arguments)
        intensity = min(intensity, command.max_intensity, self._most)
        typed = params["input"] if isinstance(params.get("input"), str) else text
        move = PendingMove(self.card, state, now, intensity, plain(typed), here)
        move.admit(*admission)
        cooling = move.cooldown_of(command)
        if not cooling:
            move.start_cooldown(command, counts_ticks=self._by_command)
        if command.id == STATUS:
            self._status(move, command, ready=not cooling)
        elif cooling:
            raise CardError(cooling)
        elif uses:
            self._use(move, arguments or str(params.get("item") or params.get("item_id") or ""))
        else:
            move.act(command.short_id, command.effects)
            move.fire_thresholds()
        return self._finish(move, command.id, now, ticks=True)

    def _status(self, move: PendingMove, command: Command, *, ready: bool) -> None:
        """A status is never refused for a cooldown, which holds back only the card's effects."""
        move.apply(command.short_id, command.effects if ready else ())
        move.texts += [
            move.tell_system("system.status"),
            wording.status_text(self.card, move.state),
        ]
        if move.state.entities != move.before.entities:
            move.fire_thresholds()

    def _use(self, move: PendingMove, name: str) -> None:
        if not name.strip():
            raise CardError("Say which item: /use <item>. /inventory lists them.")
        item = find_item(self.card, name)
        outcome = move.use(item)
        if not any(move.texts):
            move.texts.append(wording.WORDS[self._language][outcome].format(name=item.name))
        move.fire_thresholds()

    def _reset(self, state: CardState, command_id: str, now: float) -> Played:
        fresh = CardState(self.start(now).entities, state.seed, state.draws)
        move = PendingMove(self.card, fresh, now)
        default = wording.WORDS[self._language]["reset"].format(name=self.card.name)
        move.texts.append(move.tell_system("system.reset") or default)
        return replace(self._finish(move, command_id, now), before=state, backup=True)

    def _finish(self, move: PendingMove, name: str, now: float, *, ticks: bool = False) -> Played:
        after, memories = replace(move.state, memories=()), [*move.before.memories, *move.memories]
        state = self._ticker.run(after, 1, {}) if ticks and self._by_command else after
        return Played(
            self.card,
            move.before,
            after,
            state,
            now,
            label=name,
            command=name,
            ids=move.ids,
            text=joined(move.texts),
            memories=memories,
            fired=move.fired,
            action=move.action,
            feelings=move.feelings,
        )
