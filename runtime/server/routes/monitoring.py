"""What a load balancer and Prometheus ask."""

import asyncio

from litestar import Response, get, head
from prometheus_client import CONTENT_TYPE_LATEST

from vagus.bus.errors import StoreError
from vagus.server import bodies
from vagus.server.errors import refusal
from vagus.server.service import (
    Answer,
    HttpRequest,
    answer,
    service_of,
)


@get("/healthz", gives=bodies.Health)
async def check_health(request: HttpRequest) -> Answer:
    """Whether the database takes writes. It needs no token, and answers HEAD too."""
    await _check(request)
    return answer(bodies.Health(ok=True))


@head("/healthz", include_in_schema=False)
async def check_health_by_head(request: HttpRequest) -> None:
    await _check(request)


@get("/metrics", gives=("text/plain",))
async def get_metrics(request: HttpRequest) -> Answer:
    """Prometheus metrics, added up over the workers."""
    text = await asyncio.to_thread(service_of(request).metrics.text)
    return Response(text, media_type=CONTENT_TYPE_LATEST.replace("; charset=utf-8", ""))


async def _check(request: HttpRequest) -> None:
    try:
        await service_of(request).habitat.check()
    except StoreError:  # whose words name the database, and anyone may ask here
        raise refusal(503, "the database takes no writes; the server's log says why") from None


ROUTES = (check_health, check_health_by_head, get_metrics)
