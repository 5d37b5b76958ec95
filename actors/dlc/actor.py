"""The `dlc` actor: it runs every card, and turns each move into one commit."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import attrs
from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.dlc.format.card import Card
from vagus.actors.dlc.format.loading import load_card
from vagus.actors.dlc.format.narratives import split_level
from vagus.actors.dlc.play import memory
from vagus.actors.dlc.play.documents import GAME_FILE
from vagus.actors.dlc.play.game import CardState, Game, Played
from vagus.actors.dlc.play.narrator import Narrator, Scene
from vagus.actors.dlc.play.state import Dice
from vagus.actors.locale import Locale, Phrase
from vagus.actors.rules import Answer, Deferred, Rules, Step, instant_of
from vagus.actors.settings import Period, Within
from vagus.bus.errors import CardError
from vagus.bus.messages import Request
from vagus.persistence.card_files import CardSource
from vagus.persistence.commit import Commit, Document
from vagus.persistence.documents import FORMAT_VERSION

BACKUPS = "state/.backups"
BACKUP_NAME = re.compile(r"\d{8}T\d{6}\.\d{3}Z\.dlc-state")


@attrs.frozen
class DlcSettings:
    cards_dir: str | None = None
    default_card: str | None = None
    tick: Period | Literal["command"] = 300
    seed: Annotated[int, Within(0, 2**63 - 1)] | None = None
    in_place: bool = False


class Instance(Struct, frozen=True, gc=False):
    """A card in play. Its ticks have passed up to `at`.

    `backed_up` is the epoch millisecond in its last backup's name. It only ever rises, so that
    the names sort in the order in which they were made, whatever the clock does.
    """

    game: Game
    state: CardState
    at: float
    backed_up: int = 0

    def narrate(self, narrative_id: str) -> str:
        """Its draws are not kept, so looking changes nothing."""
        card, entities = self.game.card, self.state.entities
        narrator, scene = Narrator(card, Dice(self.state)), Scene(entities, entities)
        for rule in card.thresholds.values():
            if rule.narrative_id == narrative_id:
                return narrator.tell_threshold(rule, scene)
        level = split_level(narrative_id)[1]
        return narrator.tell(card.narratives.by_id(narrative_id), replace(scene, level=level))


class Cards(Struct, frozen=True, gc=False):
    instances: dict[str, Instance] = {}


def home_of(card_id: str) -> str:
    return f"cards/{card_id}"


class Dlc(Rules[Cards, Cards, Any]):
    name = "dlc"
    about = Phrase("The Digital Life Cards in play.", "正在运行的数字生命卡。")
    settings_type = DlcSettings
    state_type = Cards
    neutral = Cards()
    settings: DlcSettings

    def __init__(self, settings: DlcSettings, locale: Locale) -> None:
        self.settings, self.locale = settings, locale
        self.period = None if settings.tick == "command" else settings.tick

    @property
    def topic(self) -> None:
        return None

    def tick(self, state: Cards, now: float, seen: Any) -> Step[Cards]:
        tables, news, period = {}, [], self.period
        for card_id, table in state.instances.items():
            tables[card_id] = table
            if period and (ticks := int(now // period - table.at // period)) > 0:
                played = table.game.advance(table.state, ticks, now)
                tables[card_id] = Instance(table.game, played.state, now, table.backed_up)
                if played.state is not table.state:
                    news.append(_changes_of(played))
        return Cards(tables), news

    def view(self, state: Cards, now: float, seen: Any) -> Cards:
        return state

    def answer(self, state: Cards, request: Request, now: float, seen: Any) -> Answer[Cards]:
        asked = request.arguments
        if request.action == "load":
            return self._load(state, asked["cards"], now)
        card_id: str = asked["card_id"]
        if card_id not in state.instances:
            raise CardError(f"the card {card_id!r} is not in play")
        table, home, at = state.instances[card_id], home_of(card_id), self.locale.local(now)
        match request.action:
            case "record":
                line = memory.chat_line(home, at, asked["role"], asked["content"], asked["extras"])
                return Answer(state, commit=Commit(lines=[line]))
            case "summarize":
                slot = memory.timeline_slot(
                    home, at, asked["summary"], asked["hour"], asked["extras"]
                )
                return Answer(state, commit=Commit(slots=[slot]))
            case "backup":
                after, name, created = _backup(table, now)
                commit = Commit(self.documents(after), created)
                return Answer(Cards(state.instances | {card_id: after}), name, commit=commit)
        played = _play(table, request, now)
        result = played.result
        if played.state is table.state and (played.command is None or result.error):
            return Answer(state, result)
        backup: dict[str, Document] = {}
        if played.backup:
            table, _, backup = _backup(table, now)
        after = Instance(table.game, played.state, now, table.backed_up)
        commit = Commit(self.documents(after), backup)
        if played.command:
            commit.lines.append(memory.state_line(home, at, played.command, result))
        if table.game.card.remembers and (asked.get("command") or played.memories):
            lines, slot = memory.exchange(
                home, at, asked.get("command", ""), played.memories, result.text
            )
            commit.lines.extend(lines)
            commit.slots.append(slot)
        return Answer(
            Cards(state.instances | {card_id: after}), result, [_changes_of(played)], commit
        )

    def _load(self, state: Cards, cards: Mapping[str, Document], now: float) -> Answer[Cards]:
        """Puts exactly these cards in play. One that was in play before keeps its state."""
        tables, commit = {}, Commit()
        for card_id, entry in cards.items():
            table = state.instances.get(card_id)
            if "card" in entry:
                card = load_card(CardSource(card_id, entry["card"]))
                seated = self.seat(card, entry.get("documents", {}), now, now)
                if table:
                    unchanged = replace(
                        table.state, entities=seated.state.entities | table.state.entities
                    )
                    adopted = seated.game.adopt(unchanged, now)
                    seated = Instance(seated.game, adopted, now, table.backed_up)
                table = seated
                commit.created.update(self.documents(table))
            if table:
                tables[card_id] = table
        return Answer(Cards(tables), commit=commit)

    def shift(self, state: Cards, seconds: float) -> Cards:
        return Cards(
            {
                card_id: replace(
                    table, state=table.game.shift(table.state, seconds), at=table.at + seconds
                )
                for card_id, table in state.instances.items()
            }
        )

    # Each card has files of its own, so the runtime loads and saves them table by table.

    def game(self, card: Card) -> Game:
        s = self.settings
        return Game(card, tick=s.tick, seed=s.seed, language=self.locale.language)

    def seat(
        self, card: Card, documents: Mapping[str, Document], now: float, stopped: float
    ) -> Instance:
        """A card with its stored state. Files that carry no time are taken as of `stopped`."""
        game, prefix = self.game(card), f"{home_of(card.id)}/"
        stored = {path.removeprefix(prefix): document for path, document in documents.items()}
        times = stored.get(GAME_FILE, {})
        at = instant_of(times.get("saved_at", stopped if stored else now))
        backed_up = round(instant_of(times.get("backed_up", 0) / 1000) * 1000)
        return Instance(game, game.load(stored, now), at, backed_up)

    def documents(self, table: Instance) -> dict[str, Document]:
        files = table.game.dump(table.state)
        files[GAME_FILE] |= {"saved_at": table.at, "backed_up": table.backed_up}
        home = home_of(table.game.card.id)
        return {f"{home}/{path}": {"version": FORMAT_VERSION} | doc for path, doc in files.items()}

    @property
    def paths(self) -> tuple[str, ...]:
        return ()

    def exact(self, state: Cards) -> Any:
        return {
            card_id: {"card": table.game.card.source.files, "documents": self.documents(table)}
            for card_id, table in state.instances.items()
        }

    def from_exact(self, exact: Any) -> Cards:
        tables = {}
        for card_id, entry in exact.items():
            at = entry["documents"][f"{home_of(card_id)}/{GAME_FILE}"]["saved_at"]
            card = load_card(CardSource(card_id, entry["card"]))
            tables[card_id] = self.seat(card, entry["documents"], at, at)
        return Cards(tables)


def _play(table: Instance, request: Request, now: float) -> Played:
    game, state, asked = table.game, table.state, request.arguments
    match request.action:
        case "execute":
            return game.execute(state, asked["command"], asked.get("params"), now)
        case "modify":
            return game.apply_modifier(state, asked["modifier_id"], asked["intensity"], now)
        case "give":
            return game.give(state, asked["item"], asked["quantity"], now)
        case "use":
            return game.use(state, asked["item"], now)
        case "reset":
            return game.reset(state, now)
        case "import":
            return game.import_state(state, asked["document"], now)
    raise CardError(f"a card cannot {request.action}")


def _changes_of(played: Played) -> Deferred:
    return Deferred("dlc/change", lambda: played.changes)


def _backup(table: Instance, now: float) -> tuple[Instance, str, dict[str, Document]]:
    """The table once it is backed up, the backup's name, and the file to create."""
    stamp = max(int(now * 1000), table.backed_up + 1)
    when = datetime.fromtimestamp(stamp // 1000, UTC)
    name = f"{when:%Y%m%dT%H%M%S}.{stamp % 1000:03}Z.dlc-state"
    path = f"{home_of(table.game.card.id)}/{BACKUPS}/{name}"
    return replace(table, backed_up=stamp), name, {path: table.game.export(table.state, now)}
