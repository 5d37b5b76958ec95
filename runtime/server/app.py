"""The ASGI application: checks the caller, finds the route, and counts the answer."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, MutableMapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Literal
from urllib.parse import parse_qsl

from litestar import Litestar
from litestar.datastructures import State
from starlette.middleware.cors import CORSMiddleware

from vagus.bus import limits
from vagus.config.clock import Clock
from vagus.config.setup import Config, Setup, StrPath
from vagus.habitat.api import Habitat, opened
from vagus.habitat.manual_clock import ManualClock
from vagus.server import access, paths
from vagus.server.console import routes as console
from vagus.server.errors import JSON, answer_to, error_body
from vagus.server.openapi import get_document
from vagus.server.proxy import routes as proxy
from vagus.server.proxy.settings import Upstream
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
    the host has checks of its own. The other arguments are the options of `vagus serve`, and the
    secrets that it reads from its environment.

    A host that mounts it enters `running()` in its lifespan.
    """

    def __init__(
        self,
        url: StrPath = "beings.db",
        *,
        config: Config | Setup | StrPath | None = None,
        clock: Clock | Literal["manual"] | None = None,
        token: str | None = None,
        check_access: bool = True,
        max_streams: int = limits.STREAMS,
        allow_origins: Iterable[str] = (),
        webhook: str | None = None,
        webhook_secret: str | None = None,
        upstream: str | Upstream | None = None,
        upstream_key: str | None = None,
    ) -> None:
        clock = ManualClock() if clock == "manual" else clock
        self._opening = url, config, clock
        self._token, self._check_access = access.checked_token(token), check_access
        self._service = Service(max_streams, clock if isinstance(clock, ManualClock) else None)
        self._webhook = None
        if webhook is not None:
            from vagus.server.webhook import Webhook  # Its HTTP client is slow to import.

            self._webhook = Webhook(webhook, webhook_secret)
        self._upstream = Upstream(upstream) if isinstance(upstream, str) else upstream
        self._upstream_key = upstream_key
        self._http: Any = self._answer
        if origins := access.checked_origins(allow_origins, self._token):
            self._http = CORSMiddleware(
                self._answer,
                allow_origins=origins,
                allow_methods=["*"],
                allow_headers=["*"],
                allow_private_network=True,
                expose_headers=["Retry-After", "X-Vagus-Line", "X-Vagus-Counted"],
            )
        self._routes: Any = Litestar(
            [*ROUTES, *proxy.ROUTES, get_document, console.ROUTER],
            state=State({"service": self._service}),
            lifespan=[lambda _: self.running()],
            exception_handlers={Exception: answer_to},
            openapi_config=None,
            logging_config=None,
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Habitat]:
        """Opens the habitat for the routes, and gives it to the host as well."""
        service = self._service
        async with opened(*self._opening) as habitat, AsyncExitStack() as stack:
            if service.clock:
                await stack.enter_async_context(service.clock.kept_in(habitat))
            if self._webhook:
                await stack.enter_async_context(self._webhook.posting(habitat, service.metrics))
            if self._upstream:
                from vagus.server.proxy.client import Client

                client = Client(self._upstream, self._upstream_key, self._token)
                service.upstream = await stack.enter_async_context(client)
            service.opened = habitat
            try:
                yield habitat
            finally:
                service.opened = service.upstream = None

    def end_streams(self) -> None:
        """Ends streams and waits for urges, for which a server that is stopping would wait."""
        self._service.streams.end()

    async def __call__(self, scope: Message, receive: Any, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._routes(scope, receive, send)
        elif scope["type"] == "http":
            await self._http(scope, receive, send)

    async def _answer(self, given: Message, receive: Any, send: Send) -> None:
        began, path = time.perf_counter(), paths.own_path(given)
        # A copy, so that nothing of a host's own routing is taken for ours, or overwritten.
        scope = {**given, "path": path, "root_path": "", "state": {}, "path_template": ""}
        scope["vagus.root"] = given.get("root_path")

        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
                route, took = scope["path_template"] or "none", time.perf_counter() - began
                self._service.metrics.answered(scope["method"], route, message["status"], took)
            await send(message)

        if refused := self._refusal(scope["method"], path, dict(scope["headers"])):
            await _refuse(scope, counting, *refused)
        else:
            await self._routes(scope, receive, counting)

    def _refusal(
        self, method: str, path: str, headers: dict[bytes, bytes]
    ) -> access.Refusal | None:
        refused = None
        if self._token:
            refused = (
                None
                if path in ("/healthz", "/healthz/")
                else access.without_token(headers, self._token)
            )
        elif self._check_access:
            refused = access.from_elsewhere(headers)
        if not refused and (fault := paths.fault_in(method, path)):
            return 400, fault
        return refused


async def _refuse(scope: Message, send: Send, status: int, reason: str) -> None:
    kind, body, asked = JSON, error_body(reason), dict(scope["headers"])
    if proxy.is_chat_path(scope["path"]):  # A chat program shows only errors of OpenAI's shape.
        body = proxy.error_body(status, reason)
    if status == 401 and scope["path"] == "/" and b"text/html" in asked.get(b"accept", b""):
        wanted = dict(parse_qsl(scope["query_string"].decode("latin-1"))).get("lang", "")
        language = console.language_of(wanted, asked.get(b"accept-language", b"").decode("latin-1"))
        kind, body = "text/html; charset=utf-8", console.page(language)  # which asks for the token
    headers = [(b"content-type", kind.encode())]
    headers += [(b"www-authenticate", b"Bearer")] * (status == 401)
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
