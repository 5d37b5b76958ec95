"""A being's memory, and forgetting a speaker."""

from typing import Annotated

import msgspec
from litestar import delete, get, post
from litestar.params import FromPath, FromQuery, PathParameter, QueryParameter

from vagus.api.memory import Memory
from vagus.bus import limits
from vagus.server import bodies
from vagus.server.errors import refusal
from vagus.server.routes.cards import card_of
from vagus.server.routes.common import BEING, Id, Key, request_key
from vagus.server.service import Answer, HttpRequest, answer, being_of, body_of, name_in

Day = Annotated[str, QueryParameter(description="A day in the being's zone, which is included.")]
Owner = Annotated[str, QueryParameter(description="A card's id, for that card's memory.")]
Speaker = Annotated[
    str, PathParameter(description="URL-escaped. `-?speaker=` stands for the one unnamed user.")
]


@get(f"{BEING}/memories", gives=bodies.Memories)
async def search_memories(
    request: HttpRequest,
    id: Id,
    words: Annotated[str, QueryParameter(name="query")] = "",  # Litestar keeps `query` for itself
    speaker: FromQuery[str] = "",
    start: Day = "",
    end: Day = "",
    limit: Annotated[int, QueryParameter(ge=1, le=limits.RECALLED)] = 10,
    card: Owner = "",
) -> Answer:
    """The entries that fit `query` best or, with none, those that weigh most."""
    memory = await _memory(request, id, card)
    found = await memory.search(
        words or None, limit, speaker or None, start=start or None, end=end or None
    )
    return answer({"memories": found})


@post(f"{BEING}/memories", takes=bodies.NewMemory, gives=bodies.Memory)
async def record_memory(request: HttpRequest, id: Id, key: Key = None) -> Answer:
    """Stores an entry, and gives it back with its `id`."""
    new = await body_of(request, bodies.NewMemory, mend=True)
    once = request_key(key, msgspec.to_builtins(new))
    entry = await being_of(request, id).memory.record(
        new.role, new.content, speaker=new.speaker, salience=new.salience, key=once or new.key
    )
    return answer(entry)


@delete(f"{BEING}/memories/{{entry:str}}")
async def remove_memory(
    request: HttpRequest, id: Id, entry: FromPath[str], card: Owner = ""
) -> None:
    """Removes an entry, and leaves no stored byte of it."""
    wanted = name_in(request, "entry", entry)
    if not await (await _memory(request, id, card)).remove(wanted):
        raise refusal(404, f"entry: there is no memory {wanted!r:.60}")


@delete(f"{BEING}/speakers/{{speaker:str}}")
async def forget_speaker(request: HttpRequest, id: Id, speaker: Speaker) -> None:
    """Removes all that the being knows and feels of a speaker. An unknown one is no error."""
    await being_of(request, id).forget(name_in(request, "speaker", speaker) or None)


async def _memory(request: HttpRequest, id: str, card: str) -> Memory:
    return (await card_of(request, id, card) if card else being_of(request, id)).memory


ROUTES = (search_memories, record_memory, remove_memory, forget_speaker)
