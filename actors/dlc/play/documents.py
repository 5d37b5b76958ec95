"""A card's state as JSON: the files under `state/`, and the export that holds them all.

The readers take what Vagus writes and what the earlier engines wrote. They check only shapes;
fitting a state to its card is left to `Game.adopt`.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.structuring import MOST_COUNT
from vagus.actors.dlc.play.resolving import quoted
from vagus.actors.dlc.play.state import CardState, EntityState, Inventory, Timed, Uses, flag_value
from vagus.bus.errors import CardError, InputError
from vagus.persistence.card_files import plain
from vagus.persistence.text import check_storable

PROTOCOL_VERSION = "3.0.0"
INVENTORY_FILE = "state/inventory.json"
GAME_FILE = "state/.card.json"

T = TypeVar("T")
Count = Annotated[int, Meta(ge=0, le=MOST_COUNT)]
Seconds = Annotated[float, Meta(ge=-1e15, le=1e15)]


class _TimedDocument(Struct):
    original: float
    remaining: float


class _MetaDocument(Struct):
    timed: dict[str, _TimedDocument] = msgspec.field(default={}, name="_state_set")
    modifier_waits: dict[str, float] = msgspec.field(default={}, name="_cooldowns")
    threshold_waits: dict[str, float] = msgspec.field(default={}, name="_threshold_cd")


class _EntityDocument(Struct):
    channels: dict[str, float]
    flags: dict[str, bool | float | str | dict[str, Any] | None] = {}
    meta: _MetaDocument | None = None


class _SlotDocument(Struct):
    quantity: Count = 1
    item_id: str = ""
    id: str = ""


class _InventoryDocument(Struct):
    quantities: dict[str, Count] = {}
    slots: dict[str, Count | _SlotDocument] | list[_SlotDocument] = {}
    equipped: list[str] | dict[str, bool] = []
    used_at: dict[str, Seconds] = {}
    last_used: dict[str, Seconds] = {}  # milliseconds


class _GameDocument(Struct):
    seed: int | None = None
    draws: Count = 0
    commanded_at: dict[str, Seconds] = {}
    command_waits: dict[str, Count] = {}
    uses: dict[str, tuple[Count, Count]] = {}
    memories: tuple[str, ...] = ()


class _ExportDocument(Struct):
    entities: dict[str, Any]
    card_id: str | None = None
    protocol_version: str | float = PROTOCOL_VERSION
    inventory: Any = None
    game: Any = None


def entity_file(entity_id: str) -> str:
    return f"state/{entity_id}.json"


def dump(card: CardDefinition, state: CardState) -> dict[str, dict[str, Any]]:
    files = {entity_file(name): _entity_document(name, state) for name in card.entities}
    return files | {INVENTORY_FILE: _inventory_document(state), GAME_FILE: _game_document(state)}


def load(card: CardDefinition, documents: Mapping[str, Any], state: CardState) -> CardState:
    """`state`, with each part replaced for which there is a document."""
    entities = {
        name: _read_entity(documents[file], file)
        for name in card.entities
        if (file := entity_file(name)) in documents
    }
    state = replace(state, entities=state.entities | entities)
    if INVENTORY_FILE in documents:
        state = _with_inventory(state, documents[INVENTORY_FILE], INVENTORY_FILE)
    if GAME_FILE in documents:
        state = _with_game(state, documents[GAME_FILE], GAME_FILE)
    return state


def export(card: CardDefinition, state: CardState, now: float) -> dict[str, Any]:
    return {
        "protocol_version": PROTOCOL_VERSION,
        "card_id": card.id,
        "exported_at": datetime.fromtimestamp(now, UTC).isoformat(timespec="seconds"),
        "entities": {name: _entity_document(name, state) for name in card.entities},
        "inventory": _inventory_document(state),
        "game": _game_document(state),
    }


def imported(card: CardDefinition, document: object, state: CardState) -> CardState:
    """`state` with the export's entities, and its inventory and chance if it has them."""
    found = _convert(document, _ExportDocument, "The import")
    if found.card_id not in (None, card.id):
        raise CardError(f"The import is for the card {quoted(found.card_id)}, not {card.id!r}.")
    if str(found.protocol_version).lstrip("v").partition(".")[0] not in ("0", "1", "2", "3"):
        raise CardError(f"The import has the unknown version {quoted(found.protocol_version)}.")
    documents = dict(found.entities)
    listed = documents.pop("inventory", None)  # an engine that exports every file under state/
    if card.entities and not documents:
        raise CardError("The import holds no entity.")
    entities = {}
    for name, value in documents.items():
        if name not in card.entities:
            raise CardError(f"The import has the entity {quoted(name)}, and {card.id!r} has not.")
        entities[name] = _read_entity(value, f"The import's entity {name!r}")
        ours, theirs = card.entities[name].channels, entities[name].channels
        if ours and ours.keys().isdisjoint(theirs):
            raise CardError(f"The import's entity {name!r} has none of the card's channels.")
    state = replace(state, entities=entities)
    if (inventory := listed if found.inventory is None else found.inventory) is not None:
        state = _with_inventory(state, inventory, "The import's inventory")
    return state if found.game is None else _with_game(state, found.game, "The import's game")


def _entity_document(entity_id: str, state: CardState) -> dict[str, Any]:
    entity = state.entities[entity_id]
    meta = {
        "_state_set": {name: asdict(held) for name, held in entity.timed.items()},
        "_cooldowns": dict(entity.modifier_waits),
        "_threshold_cd": dict(entity.threshold_waits),
    }
    return {
        "entity_id": entity_id,
        "channels": entity.channels | entity.dormant,
        "flags": dict(entity.flags),
        "meta": {key: value for key, value in meta.items() if value},
    }


def _inventory_document(state: CardState) -> dict[str, Any]:
    inventory = state.inventory
    return {
        "quantities": dict(inventory.quantities),
        "equipped": list(inventory.equipped),
        "last_used": {name: round(at * 1000) for name, at in inventory.used_at.items()},
        "used_at": dict(inventory.used_at),
    }


def _game_document(state: CardState) -> dict[str, Any]:
    rare = {
        "uses": {key: [uses.day, uses.count] for key, uses in state.uses.items()},
        "memories": list(state.memories),
    }
    return {
        "seed": state.seed,
        "draws": state.draws,
        "commanded_at": dict(state.commanded_at),
        "command_waits": dict(state.command_waits),
        **{key: value for key, value in rare.items() if value},
    }


def _convert(document: object, kind: type[T], name: str) -> T:
    try:
        check_storable(document, name)
        return msgspec.convert(document, kind)
    except InputError as error:
        raise CardError(plain(str(error))) from None
    except msgspec.ValidationError as error:
        raise CardError(plain(f"{name}: {error}")) from None


def _read_entity(document: object, name: str) -> EntityState:
    found = _convert(document, _EntityDocument, name)
    meta = found.meta or _MetaDocument()
    return EntityState(
        channels={plain(key): value for key, value in found.channels.items()},
        flags={plain(key): flag_value(on) for key, on in found.flags.items()},
        timed={
            key: Timed(held.original, int(min(max(held.remaining, 1), 2**53)))
            for key, held in meta.timed.items()
        },
        modifier_waits={key: int(wait) for key, wait in meta.modifier_waits.items()},
        threshold_waits={key: int(wait) for key, wait in meta.threshold_waits.items()},
    )


def _with_inventory(state: CardState, document: object, name: str) -> CardState:
    found = _convert(document, _InventoryDocument, name)
    if isinstance(found.slots, list):
        slots = {slot.item_id or slot.id: slot.quantity for slot in found.slots}
    else:
        slots = {key: n if isinstance(n, int) else n.quantity for key, n in found.slots.items()}
    quantities = {plain(key): n for key, n in (slots | found.quantities).items() if key and n}
    worn = found.equipped
    equipped = (key for key in dict.fromkeys(worn) if isinstance(worn, list) or worn[key])
    used_at = {key: at / 1000 for key, at in found.last_used.items()} | found.used_at
    inventory = Inventory(
        quantities,
        tuple(key for key in equipped if key in quantities),
        {plain(key): at for key, at in used_at.items()},
    )
    return replace(state, inventory=inventory)


def _with_game(state: CardState, document: object, name: str) -> CardState:
    found = _convert(document, _GameDocument, name)
    return replace(
        state,
        seed=state.seed if found.seed is None else found.seed % 2**64,
        draws=found.draws,
        commanded_at=found.commanded_at,
        command_waits=found.command_waits,
        uses={plain(key): Uses(*uses) for key, uses in found.uses.items()},
        memories=tuple(map(plain, found.memories)),
    )
