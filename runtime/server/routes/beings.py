"""Beings as a whole: listing, reading, configuring, moving and erasing them."""

from typing import Annotated
from urllib.parse import unquote

from litestar import Response, delete, get, patch, put
from litestar.params import FromPath, FromQuery, QueryParameter

from vagus.api.avatar import avatar
from vagus.api.being import runner_of
from vagus.bus import limits
from vagus.config.dates import parse_time
from vagus.core.snapshot import Snapshot
from vagus.history.explanation import Explanation
from vagus.ipc.operations import perform
from vagus.server import bodies
from vagus.server.routes.common import BEING, BYTES, ZIP, Id, Object
from vagus.server.service import (
    Answer,
    HttpRequest,
    answer,
    being_of,
    body_of,
    bytes_of,
    service_of,
    stored,
    up_to_date,
)


@get("/v1/beings", gives=bodies.Ids)
async def list_beings(
    request: HttpRequest,
    prefix: FromQuery[str] = "",
    after: FromQuery[str | None] = None,
    limit: Annotated[int, QueryParameter(ge=1, le=limits.PAGE_ITEMS)] = 1_000,
    containing: FromQuery[str] = "",
) -> Answer:
    """The ids of the stored beings, sorted, in pages. `containing` finds a part, in any case."""
    habitat = service_of(request).habitat
    ids = await habitat.ids(prefix, after or None, limit, containing)
    more = len(ids) == limit and await habitat.ids(prefix, ids[-1], 1, containing)
    return answer(bodies.Ids(ids, ids[-1] if more else None))


@get(BEING, gives=Snapshot)
async def get_snapshot(request: HttpRequest, id: Id) -> Answer:
    """Every reading, and each card's state. A being that was never written is a 404."""
    being = await up_to_date(await stored(request, being_of(request, id)))
    return answer(await perform(runner_of(being), "status", {}))


@patch(BEING, takes=Object, gives=Object)
async def configure(request: HttpRequest, id: Id) -> Answer:
    """Sets the being's own settings, of which null takes one away, and gives them all."""
    habitat, being = service_of(request).habitat, being_of(request, id)
    await habitat.configure(being.id, **await body_of(request, Object))
    return answer(await habitat.settings(being.id) or {})


@delete(BEING)
async def erase(request: HttpRequest, id: Id) -> None:
    """Deletes all that is stored of the being."""
    await service_of(request).habitat.erase(being_of(request, id).id)


@get(f"{BEING}/why/{{name:str}}", gives=Explanation)
async def explain(
    request: HttpRequest, id: Id, name: FromPath[str], at: FromQuery[str | None] = None
) -> Answer:
    """The causes of a value, or the reasons for a label, now or `at` an earlier time."""
    when = parse_time(at, "at") if at else None
    return answer(await being_of(request, id).why(unquote(name), when))


@get(f"{BEING}/avatar", gives=dict[str, float])
async def get_avatar(request: HttpRequest, id: Id) -> Answer:
    """Weights from 0 to 1 for the expression presets of VRM."""
    return answer(avatar(await being_of(request, id).snapshot()))


@get(f"{BEING}/export", gives=(BYTES, ZIP))
async def export_being(request: HttpRequest, id: Id) -> Answer:
    """A zip of the being, with its memory, its journal and its own settings."""
    being = await stored(request, being_of(request, id))
    return Response(await service_of(request).habitat.export(being.id), media_type=ZIP)


@put(f"{BEING}/export", takes=(BYTES,), status_code=204)
async def import_being(request: HttpRequest, id: Id) -> None:
    """Stores an export as this being, in place of any there is."""
    being = being_of(request, id)
    await service_of(request).habitat.import_(being.id, await bytes_of(request, limits.ZIP_BYTES))


ROUTES = (
    list_beings,
    get_snapshot,
    configure,
    erase,
    explain,
    get_avatar,
    export_being,
    import_being,
)
