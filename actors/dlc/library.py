"""Finds a being's cards among many, and holds the cards that come with Vagus."""

import json
from collections.abc import Iterable
from pathlib import Path

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.loading import is_safe_name, load_card
from vagus.actors.dlc.play.resolving import quoted
from vagus.bus.errors import CardError
from vagus.persistence.card_files import MODULES, SINGLE_FILE, character_files, plain, read_card
from vagus.persistence.character_files import is_character_file, read_character

# Resolved, as an install may link file by file, and a card's links must not lead out of it.
BUNDLED = Path(__file__).resolve().parent / "bundled"
_STARTER = Path(__file__).parent / "starter"
_STARTER_ID = '"starter"'


def load_cards(paths: Iterable[Path]) -> tuple[dict[str, tuple[Path, CardDefinition]], list[str]]:
    """The cards that load, by id and in order of id, and a message for each that is left out.

    Of two cards with one id, the one whose folder or file has that name wins, else the first. Ids
    that differ only in case count as one, since on some systems they would share a state folder.
    """
    chosen: dict[str, tuple[Path, CardDefinition]] = {}
    messages = []
    for path in paths:
        try:
            card = load_card(read_card(path))
        except CardError as error:
            messages.append(str(error))
            continue
        key, entry = card.id.casefold(), (path, card)
        if rival := chosen.get(key):
            entry, loser = (
                (entry, rival) if _named(*entry) and not _named(*rival) else (rival, entry)
            )
            message = f"The card at {loser[0]} is left out: {entry[0]} has its id, {card.id!r}."
            messages.append(plain(message))
        chosen[key] = entry
    return dict(sorted((card.id, (path, card)) for path, card in chosen.values())), messages


def new_card_files(card_id: str) -> dict[str, str]:
    """The files of a small working card, by relative path."""
    _check_id(card_id)
    # A safe name has no quote or backslash, so it needs no escaping.
    return {
        path.relative_to(_STARTER).as_posix(): path.read_text("utf-8").replace(
            _STARTER_ID, f'"{card_id}"'
        )
        for path in sorted(_STARTER.rglob("*.json"))
    }


def converted_files(path: Path, card_id: str) -> dict[str, str]:
    """The files of a card that plays as the Character Card at `path` does, and keeps all of it."""
    _check_id(card_id)
    if not is_character_file(path) or path.name.lower().endswith(SINGLE_FILE):
        cause = "is no Character Card file" if path.exists() else "does not exist"
        raise CardError(plain(f"{path} {cause}"))
    load_card(read_card(path))
    files = character_files(read_character(path), card_id)
    files |= {f"engine/{name}.json": {} for name in MODULES["engine"]}
    files |= {f"interaction/{name}.json": [] for name in MODULES["interaction"]}
    return {n: json.dumps(value, ensure_ascii=False, indent=2) + "\n" for n, value in files.items()}


def _check_id(card_id: str) -> None:
    if not is_safe_name(card_id) or card_id != plain(card_id):
        raise CardError(f"{quoted(card_id)} cannot be a card's id, which must name a folder.")


def _named(path: Path, card: CardDefinition) -> bool:
    return path.name.removesuffix(SINGLE_FILE) == card.id
