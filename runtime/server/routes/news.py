"""What a caller waits for: changes, readings and urges."""

from contextlib import AbstractAsyncContextManager
from typing import Annotated

from litestar import get, post
from litestar.params import FromQuery, HeaderParameter, QueryParameter
from litestar.types import ASGIApp, Receive, Scope, Send

from vagus.api.subscription import Subscription
from vagus.server import bodies
from vagus.server.payloads import CHANGES, READINGS
from vagus.server.routes.common import BEING, Id
from vagus.server.service import (
    Answer,
    HttpRequest,
    answer,
    being_of,
    body_of,
    service_of,
)

Topics = Annotated[str, QueryParameter(description="Topics or patterns, with commas between.")]


@get("/v1/changes", streams=CHANGES)
async def follow_changes(
    request: HttpRequest,
    topics: Topics = "",
    being: FromQuery[str | None] = None,
    after: Annotated[str | None, QueryParameter(description="The id of an event.")] = None,
    resume: Annotated[str | None, HeaderParameter(name="Last-Event-ID")] = None,
) -> ASGIApp:
    """Server-sent events: the changes of every being, or of one, from every worker."""
    subscription = service_of(request).habitat.subscribe(
        *_patterns(topics), after=resume or after or None, being=being or None, background=True
    )
    return _streaming(request, subscription)


@get(f"{BEING}/readings", streams=READINGS)
async def follow_readings(request: HttpRequest, id: Id, topics: Topics = "") -> ASGIApp:
    """Server-sent events: every reading of the being as it is now, and then each that changes."""
    being = being_of(request, id)
    return _streaming(request, being.subscribe(*_patterns(topics), current=True, background=True))


@post("/v1/urges/take", takes=bodies.Take, gives=bodies.Urges)
async def take_urges(request: HttpRequest) -> Answer:
    """Wakes the beings that are due, and takes their urges to speak first."""
    service, take = service_of(request), await body_of(request, bodies.Take)
    if take.wait:
        with service.streams.place():  # A caller who has left takes none, as it would be lost.
            taking = service.habitat.take_urges(take.limit, wait=take.wait, being=take.being)
            urges = await service.streams.while_wanted(taking, request.receive) or []
    else:
        urges = await service.habitat.take_urges(take.limit, being=take.being)
    service.metrics.urges.inc(len(urges))
    return answer(bodies.Urges(urges))


def _patterns(topics: str) -> list[str]:
    return [pattern.strip() for pattern in topics.split(",") if pattern.strip()]


def _streaming(
    request: HttpRequest, subscription: AbstractAsyncContextManager[Subscription]
) -> ASGIApp:
    streams = service_of(request).streams

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        with streams.place():
            async with subscription as messages:
                await streams.send_events(messages, receive, send)

    return respond


ROUTES = (follow_changes, follow_readings, take_urges)
