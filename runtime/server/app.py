"""The ASGI application: checks the caller, finds the route, and counts the answer."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, MutableMapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import parse_qsl, unquote

from litestar import Litestar
from litestar.datastructures import State

from vagus.bus import limits
from vagus.config.clock import Clock
from vagus.config.setup import Config, Setup, StrPath
from vagus.habitat.api import Habitat, opened
from vagus.server import access
from vagus.server.console import routes as console
from vagus.server.errors import JSON, answer_to, error_body
from vagus.server.openapi import get_document
from vagus.server.routes import ROUTES
from vagus.server.service import Service

Message = MutableMapping[str, Any]
Send = Callable[[Message], Awaitable[None]]
HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]


class App:
    """The routes and the console of `vagus serve`, for any ASGI server that runs on asyncio.

    `url`, `config` and `clock` are those of `open_habitat`. With a `token`, callers must send it.
    With none, only programs on this machine are answered, unless `check_access` is false because
    the host has checks of its own. A host that mounts it enters `running()` in its lifespan.
    """

    def __init__(
        self,
        url: StrPath = "beings.db",
        *,
        config: Config | Setup | StrPath | None = None,
        clock: Clock | None = None,
        token: str | None = None,
        check_access: bool = True,
        max_streams: int = limits.STREAMS,
    ) -> None:
        self._opening = url, config, clock
        self._token, self._check_access = access.checked_token(token), check_access
        self._service = Service(max_streams)
        self._routes: Any = Litestar(
            [*ROUTES, get_document, console.ROUTER],
            state=State({"service": self._service}),
            lifespan=[lambda _: self.running()],
            exception_handlers={Exception: answer_to},
            openapi_config=None,
            logging_config=None,
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Habitat]:
        """Opens the habitat for the routes, and gives it to the host as well."""
        async with opened(*self._opening) as habitat:
            self._service.opened = habitat
            try:
                yield habitat
            finally:
                self._service.opened = None

    def end_streams(self) -> None:
        """Ends streams and waits for urges, for which a server that is stopping would wait."""
        self._service.streams.end()

    async def __call__(self, scope: Message, receive: Any, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._routes(scope, receive, send)
        elif scope["type"] == "http":
            await self._answer(scope, receive, send)

    async def _answer(self, given: Message, receive: Any, send: Send) -> None:
        began, path = time.perf_counter(), _own_path(given)
        # A copy, so that nothing of a host's own routing is taken for ours, or overwritten.
        scope = {**given, "path": path, "root_path": "", "state": {}, "path_template": ""}
        scope["vagus.root"] = given.get("root_path")

        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
                route, took = scope["path_template"] or "none", time.perf_counter() - began
                self._service.metrics.answered(scope["method"], route, message["status"], took)
            await send(message)

        if refused := self._refusal(path, dict(scope["headers"])):
            await _refuse(scope, counting, *refused)
        else:
            await self._routes(scope, receive, counting)

    def _refusal(self, path: str, headers: dict[bytes, bytes]) -> access.Refusal | None:
        refused = None
        if self._token:
            refused = None if path == "/healthz" else access.without_token(headers, self._token)
        elif self._check_access:
            refused = access.from_elsewhere(headers)
        if not refused and "//" in path:  # The router would take the next segment for the id.
            return 400, "the path has an empty segment; is the being's id missing?"
        return refused


async def _refuse(scope: Message, send: Send, status: int, reason: str) -> None:
    kind, body, asked = JSON, error_body(reason), dict(scope["headers"])
    if status == 401 and scope["path"] == "/" and b"text/html" in asked.get(b"accept", b""):
        wanted = dict(parse_qsl(scope["query_string"].decode("latin-1"))).get("lang", "")
        language = console.language_of(wanted, asked.get(b"accept-language", b"").decode("latin-1"))
        kind, body = "text/html; charset=utf-8", console.page(language)  # which asks for the token
    headers = [(b"content-type", kind.encode())]
    headers += [(b"www-authenticate", b"Bearer")] * (status == 401)
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def _own_path(scope: Message) -> str:
    """The path below any mount, with `/` and `%` within a segment escaped, as in an id."""
    path: str = scope["path"].removeprefix(scope.get("root_path", ""))
    path = "/" + path.removeprefix("/").removesuffix("/")
    raw = scope.get("raw_path") or b""
    if b"%" not in raw:
        return path.replace("%", "%25")
    segments, left = [], len(path.rstrip("/"))
    for escaped in reversed(raw.partition(b"?")[0].rstrip(b"/").split(b"/")):
        if left > 0:
            left -= len(unquote(escaped)) + 1
            segment = unquote(escaped, errors="surrogateescape")  # which no id may hold
            segments.append(segment.replace("%", "%25").replace("/", "%2F"))
    return "/" + "/".join(reversed(segments))
