"""What a front end needs of a card, and a Character Card of a being's own."""

import asyncio
from typing import Annotated

from litestar import delete, get, post, put
from litestar.params import QueryParameter

from vagus.api.card import Card
from vagus.bus import limits
from vagus.bus.errors import CardError
from vagus.habitat.own_card import CARD_ID
from vagus.server import bodies
from vagus.server.errors import refusal
from vagus.server.routes.common import BEING, BYTES, Id
from vagus.server.service import (
    Answer,
    HttpRequest,
    answer,
    being_of,
    body_of,
    bytes_of,
    service_of,
    up_to_date,
)

CardId = Annotated[str, QueryParameter(description="A card's id; with none, the default card.")]


@get(f"{BEING}/card", gives=bodies.Card)
async def get_card(request: HttpRequest, id: Id, card: CardId = "") -> Answer:
    """A card's name, greetings and commands. It is a 404 if the being has no such card."""
    return answer(_described(await card_of(request, id, card)))


@post(f"{BEING}/card/lore", takes=bodies.Said, gives=bodies.Lore)
async def find_lore(request: HttpRequest, id: Id, card: CardId = "") -> Answer:
    """The lorebook's entries that a text calls up. It changes nothing."""
    said = await body_of(request, bodies.Said, mend=True)
    found = await card_of(request, id, card)
    lore = await asyncio.to_thread(found.lore, said.text, chat=said.chat, count=said.count)
    return answer(bodies.Lore(lore))


@put(f"{BEING}/card", takes=(BYTES,), gives=bodies.Card)
async def set_card(request: HttpRequest, id: Id) -> Answer:
    """Takes a Character Card's file, which this being plays in place of the habitat's cards."""
    being, data = being_of(request, id), await bytes_of(request, limits.CHARACTER_FILE_BYTES)
    await service_of(request).habitat.set_card(being.id, data)
    return answer(_described(await card_of(request, id, CARD_ID)))


@delete(f"{BEING}/card")
async def remove_card(request: HttpRequest, id: Id) -> None:
    """Takes the being's own card away, so that it plays the habitat's again."""
    await service_of(request).habitat.set_card(being_of(request, id).id, None)


async def card_of(request: HttpRequest, id: str, card: str) -> Card:
    being = await up_to_date(being_of(request, id))
    try:
        return being.card(card or None)
    except CardError as error:
        raise refusal(404, f"card: {error if being.cards else 'this being has no card'}") from None


def _described(card: Card) -> bodies.Card:
    return bodies.Card(card.id, card.name, card.greetings, card.commands)


ROUTES = (get_card, find_lore, set_card, remove_card)
