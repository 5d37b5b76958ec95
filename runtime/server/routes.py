"""The routes. `takes` and `gives` name their bodies for the OpenAPI document."""

import asyncio
from importlib import import_module
from typing import Annotated, Any
from urllib.parse import unquote

from litestar import Response, delete, get, patch, post, put
from litestar.params import FromPath, FromQuery, HeaderParameter, PathParameter, QueryParameter
from litestar.types import ASGIApp, Receive, Scope, Send
from prometheus_client import CONTENT_TYPE_LATEST

from vagus.actors.nudge import Advice
from vagus.api.avatar import avatar
from vagus.api.being import runner_of
from vagus.api.telling import tell
from vagus.bus import limits
from vagus.bus.errors import InputError, StoreError
from vagus.bus.spelling import nearest
from vagus.config.dates import parse_time
from vagus.core import reports
from vagus.core.keys import key_of
from vagus.core.snapshot import Snapshot
from vagus.history.explanation import Explanation
from vagus.ipc.operations import perform
from vagus.server import bodies
from vagus.server.errors import refusal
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

BEING = "/v1/beings/{id:str}"
ZIP = "application/zip"
Id = Annotated[
    str, PathParameter(description="Printable text of up to 200 characters, URL-escaped.")
]
Key = Annotated[
    str | None,
    HeaderParameter(
        name="Idempotency-Key",
        description="A repeat within a day changes nothing, and gets the first answer.",
    ),
]
Object = dict[str, Any]


@post(f"{BEING}/events", takes=bodies.Events, gives=bodies.LineAnswer)
async def send_events(request: HttpRequest, id: Id, key: Key = None) -> Answer:
    """Tells the being what happened, all or nothing, and gives the line for the model."""
    body = await body_of(request, bodies.Events, mend=True)
    line = await tell(runner_of(being_of(request, id)), report_of(body, key))
    for event in body.events:
        service_of(request).metrics.events.labels(event["type"].lower()).inc()
    return answer(bodies.LineAnswer(line))


def report_of(body: bodies.Events, key: str | None) -> reports.Report:
    if body.prompt and body.nudge:
        raise InputError("ask for prompt or for nudge, not for both")
    line: reports.Line | None = "prompt" if body.prompt else "nudge" if body.nudge else None
    named = (event.get("session") for event in reversed(body.events))
    session = next(filter(None, named), None) if body.session is None else body.session
    return reports.of_json(body.events, line, session)._replace(key=key_of(key, "emit"))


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


@get("/v1/beings", gives=bodies.Ids)
async def list_beings(
    request: HttpRequest,
    prefix: FromQuery[str] = "",
    after: FromQuery[str | None] = None,
    limit: Annotated[int, QueryParameter(ge=1, le=limits.PAGE_ITEMS)] = 1_000,
) -> Answer:
    """The ids of the stored beings, sorted, in pages."""
    habitat = service_of(request).habitat
    ids = await habitat.ids(prefix, after or None, limit)
    more = len(ids) == limit and await habitat.ids(prefix, ids[-1], 1)
    return answer(bodies.Ids(ids, ids[-1] if more else None))


@get(f"{BEING}/tools", gives=bodies.Tools)
async def list_tools(request: HttpRequest, id: Id) -> Answer:
    """Text for the system prompt, and the tools to offer the model."""
    being = await up_to_date(being_of(request, id))
    return answer(bodies.Tools(being.instructions, being.tools))


@post(f"{BEING}/tools/{{name:str}}", takes=Object, gives=Any)
async def call_tool(
    request: HttpRequest,
    id: Id,
    name: FromPath[str],
    key: Key = None,
    session: FromQuery[str | None] = None,
) -> Answer:
    """Calls a tool, with its arguments as the body and its result as the answer."""
    arguments, tool = await body_of(request, Object), unquote(name)
    being = await up_to_date(being_of(request, id))
    if tool not in (names := [one.name for one in being.tools]):
        raise refusal(404, f"name: there is no tool {tool!r:.60}{nearest(tool, names)}")
    return answer(await being.call(tool, arguments, key=key, session=session))


@get(f"{BEING}/why/{{name:str}}", gives=Explanation)
async def explain(
    request: HttpRequest, id: Id, name: FromPath[str], at: FromQuery[str | None] = None
) -> Answer:
    """The causes of a value, or the rule behind a label, now or `at` an earlier time."""
    when = parse_time(at, "at") if at else None
    return answer(await being_of(request, id).why(unquote(name), when))


@get(f"{BEING}/advice", gives=Advice)
async def get_advice(request: HttpRequest, id: Id, session: FromQuery[str | None] = None) -> Answer:
    """How much to let the agent write, and whether the session is stuck."""
    return answer(await being_of(request, id).advice(session))


@get(f"{BEING}/avatar", gives=dict[str, float])
async def get_avatar(request: HttpRequest, id: Id) -> Answer:
    """Weights from 0 to 1 for the expression presets of VRM."""
    return answer(avatar(await being_of(request, id).snapshot()))


@get(f"{BEING}/export", gives=ZIP)
async def export_being(request: HttpRequest, id: Id) -> Answer:
    """A zip of the being, with its memory, its journal and its own settings."""
    being = await stored(request, being_of(request, id))
    return Response(await service_of(request).habitat.export(being.id), media_type=ZIP)


@put(f"{BEING}/export", takes="application/octet-stream", status_code=204)
async def import_being(request: HttpRequest, id: Id) -> None:
    """Stores an export as this being, in place of any there is."""
    being = being_of(request, id)
    await service_of(request).habitat.import_(being.id, await bytes_of(request, limits.ZIP_BYTES))


@post(f"{BEING}/mcp", include_in_schema=False)  # MCP has a specification of its own
async def speak_mcp(request: HttpRequest, id: Id) -> ASGIApp:
    being, body = await up_to_date(being_of(request, id)), await bytes_of(request)
    # The SDK takes a second to import, which neither the start nor other calls should wait for.
    mcp = await asyncio.to_thread(import_module, "vagus.server.mcp")
    responder: ASGIApp = mcp.responder(being, body)
    return responder


@get("/v1/changes", gives="text/event-stream")
async def follow_changes(
    request: HttpRequest,
    topics: Annotated[
        str, QueryParameter(description="Topics or patterns, with commas between.")
    ] = "",
    being: FromQuery[str | None] = None,
    after: Annotated[str | None, QueryParameter(description="The id of an event.")] = None,
    resume: Annotated[str | None, HeaderParameter(name="Last-Event-ID")] = None,
) -> ASGIApp:
    """Server-sent events: the changes of every being, or of one, from every worker."""
    service, patterns = service_of(request), filter(None, map(str.strip, topics.split(",")))
    subscription = service.habitat.subscribe(
        *patterns, after=resume or after or None, being=being or None, background=True
    )

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        with service.streams.place():
            async with subscription as changes:
                await service.streams.send_changes(changes, receive, send)

    return respond


@post("/v1/urges/take", takes=bodies.Take, gives=bodies.Urges)
async def take_urges(request: HttpRequest) -> Answer:
    """Wakes the beings that are due, and takes their urges to speak first."""
    service, take = service_of(request), await body_of(request, bodies.Take)
    if take.wait:
        with service.streams.place():  # A caller who has left takes none, as it would be lost.
            taking = service.habitat.take_urges(take.limit, wait=take.wait)
            urges = await service.streams.while_wanted(taking, request.receive) or []
    else:
        urges = await service.habitat.take_urges(take.limit)
    service.metrics.urges.inc(len(urges))
    return answer(bodies.Urges(urges))


@get("/healthz", gives=bodies.Health)
async def check_health(request: HttpRequest) -> Answer:
    """Whether the database answers. It needs no token."""
    try:
        await service_of(request).habitat.ids(limit=1)
    except StoreError:  # whose words name the database, and anyone may ask here
        raise refusal(503, "the database does not answer") from None
    return answer(bodies.Health(ok=True))


@get("/metrics", gives="text/plain")
async def get_metrics(request: HttpRequest) -> Answer:
    """Prometheus metrics, added up over the workers."""
    text = await asyncio.to_thread(service_of(request).metrics.text)
    return Response(text, media_type=CONTENT_TYPE_LATEST.replace("; charset=utf-8", ""))


ROUTES = (
    send_events, get_snapshot, configure, erase, list_beings, list_tools, call_tool, explain,
    get_advice, get_avatar, export_being, import_being, speak_mcp, follow_changes, take_urges,
    check_health, get_metrics,
)  # fmt: skip
