"""What the routes share: the habitat of their worker, and the reading and writing of JSON."""

from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec
from litestar import Request, Response

from vagus.api.being import runner_of
from vagus.bus import limits
from vagus.bus.errors import ClosedError, InputError
from vagus.habitat.api import Habitat, HabitatBeing
from vagus.habitat.manual_clock import ManualClock
from vagus.persistence.text import decode, parse_json
from vagus.server.errors import JSON, refusal
from vagus.server.metrics import Metrics
from vagus.server.streams import Streams

HttpRequest = Request[Any, Any, Any]
Answer = Response[bytes]
T = TypeVar("T")


class Service:
    def __init__(self, max_streams: int, clock: ManualClock | None) -> None:
        self.clock = clock
        self.metrics = Metrics()
        self.streams = Streams(max_streams, self.metrics.streams)
        self.opened: Habitat | None = None
        self.upstream: Any = None  # the proxy's `Client`, whose package imports this module

    @property
    def habitat(self) -> Habitat:
        if self.opened is None:
            raise ClosedError("the habitat is not open; a mounted app needs its running()")
        return self.opened


def service_of(request: HttpRequest) -> Service:
    service: Service = request.app.state.service
    return service


def name_in(request: HttpRequest, name: str, segment: str) -> str:
    """What a segment of the path stands for. In it, `/` and `%` are still escaped.

    Clients take `.` and `..` out of a path, even escaped, so `-` leaves a name to the query.
    """
    given: str = request.query_params.get(name, "-") if segment == "-" else unquote(segment)
    return given


def being_of(request: HttpRequest, id: str) -> HabitatBeing:
    return service_of(request).habitat.being(name_in(request, "id", id))


async def stored(request: HttpRequest, being: HabitatBeing) -> HabitatBeing:
    if await service_of(request).habitat.settings(being.id) is None:
        raise refusal(404, f"id: there is no being {being.id!r}")
    return being


async def up_to_date(being: HabitatBeing) -> HabitatBeing:
    """Its tools follow its settings, which another worker may have changed."""
    await runner_of(being).read(lambda _: None)
    return being


async def bytes_of(request: HttpRequest, most: int = limits.BODY_BYTES) -> bytes:
    too_large = refusal(413, f"the body is larger than {most:,} bytes")
    if (request.content_length or 0) > most:
        raise too_large
    body, more = bytearray(), True
    while more:
        if (message := await request.receive())["type"] != "http.request":
            raise InputError("the body broke off")
        body += message.get("body", b"")
        if len(body) > most:
            raise too_large
        more = message.get("more_body", False)
    return bytes(body)


async def body_of(request: HttpRequest, kind: type[T], mend: bool = False) -> T:
    """It is JSON whatever its Content-Type, as `curl -d` calls it a form. None counts as `{}`.

    With `mend`, half of an emoji is not refused. JavaScript leaves one where it cuts a text short.
    """
    text = decode(await bytes_of(request), "the body").rstrip() or "{}"
    return converted(parse_json(text, "the body", mend=mend), kind)


def converted(body: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(body, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"the body: {error!s:.300}") from None


def answer(value: object) -> Answer:
    return Response(msgspec.json.encode(value), media_type=JSON, status_code=200)
