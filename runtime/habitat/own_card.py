"""A Character Card that one being plays in place of the habitat's cards.

It is one of the being's files, so it is exported, imported, copied and erased with them. Its digest
lies among the being's settings, so a call reads the file only if its worker has not loaded it.
"""

import os
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec

from vagus.actors.dlc.actor import Dlc, home_of
from vagus.actors.dlc.format.loading import load_card
from vagus.bus import limits
from vagus.bus.errors import CardError, InputError
from vagus.persistence.card_files import CardSource, character_files
from vagus.persistence.character_files import character_from, without_assets
from vagus.persistence.store import MemoryStore
from vagus.storage.card_folder import CardFolder

CARD_ID = "own-card"
PATH = f"{home_of(CARD_ID)}/character.json"
DIGEST = "Card"  # No setting has a capital, so no caller can name another being's card.


class OwnCard(CardFolder):
    """Raises `InputError` if `data` is no Character Card's file that can be played."""

    def __init__(self, data: object, rules: Dlc) -> None:
        super().__init__(None, rules, MemoryStore())
        if not isinstance(data, bytes):
            raise InputError(f"a card must be the bytes of its file, not {type(data).__name__}")
        document = without_assets(character_from(data))
        card = load_card(CardSource("the upload", character_files(document, CARD_ID)))
        self._found = {CARD_ID: (Path(os.devnull), card)}
        self.data = msgspec.json.encode(document)  # what is stored: no pictures
        if len(self.data) > limits.CARD_BYTES:
            raise CardError(f"the card is larger than the limit of {limits.CARD_BYTES:,} bytes")
        self.digest = blake2b(self.data, digest_size=16).hexdigest()


def digest_in(own: str | None) -> str | None:
    """That of the card which a row's settings name, if they can be read and do."""
    if not own or f'"{DIGEST}"' not in own:  # which spares most calls the parsing
        return None
    try:
        return str(msgspec.json.decode(own)[DIGEST])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


def naming(own: str | None, digest: str | None) -> str | None:
    """Settings as a row holds them, from those that name no card."""
    if digest is None:
        return own
    settings: dict[str, Any] = msgspec.json.decode(own or "{}")
    return msgspec.json.encode(settings | {DIGEST: digest}, order="sorted").decode()
