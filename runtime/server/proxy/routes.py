"""OpenAI's two routes, for one being and for many. Answers pass through as their bytes arrive."""

import asyncio
import json
import logging
import re
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from litestar import Response, get, post
from litestar.params import FromPath
from litestar.types import ASGIApp, Receive, Scope, Send

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.server.errors import JSON, answer_to, refusal
from vagus.server.proxy.exchange import Exchange
from vagus.server.proxy.naming import names_of
from vagus.server.proxy.prompt import Prompt
from vagus.server.proxy.reply import Reply
from vagus.server.service import HttpRequest, bytes_of, name_in, service_of

if TYPE_CHECKING:
    from vagus.server.proxy.client import Client

CHAT, MODELS = "/chat/completions", "/models"
BASES = ("/v1/beings/{id:str}", "/v1/beings/{id:str}/v1")  # Some programs add a /v1 of their own.
OTHER_APIS = ("/responses", "/completions")
CHAT_PATH = re.compile(rf"/v1(?:/beings/[^/]*(?:/v1)?)?(?:{CHAT}|{MODELS})")
KINDS = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
LINE_BYTES = 3_000  # of the header, as nginx takes only 4 kB of them all
log = logging.getLogger("vagus")


def is_chat_path(path: str) -> bool:
    return bool(CHAT_PATH.fullmatch(path))


def error_body(status: int, message: str) -> bytes:
    """In OpenAI's shape, which chat programs show to their users."""
    kind = KINDS.get(status, "invalid_request_error" if status < 500 else "server_error")
    error = {"message": f"Vagus: {message}", "type": kind, "param": None, "code": None}
    return json.dumps({"error": error}).encode()


def _refuse(request: HttpRequest, error: Exception) -> Response[bytes]:
    ours = answer_to(request, error)
    status, message = ours.status_code or 500, json.loads(ours.content)["error"]
    if status in (502, 504):
        log.warning("%s", message)
    body = error_body(status, message)
    return Response(body, status_code=status, media_type=JSON, headers=ours.headers)


# OpenAI's own specification describes them.
OPTIONS: dict[str, Any] = {"include_in_schema": False, "exception_handlers": {Exception: _refuse}}


@get([base + MODELS for base in ("/v1", *BASES)], **OPTIONS)
async def list_models(request: HttpRequest) -> ASGIApp:
    """It needs no being, as a program that names one in the body cannot do so here."""
    return _relay(request, MODELS, None)


@post(f"/v1{CHAT}", **OPTIONS)
async def chat(request: HttpRequest) -> ASGIApp:
    return await _chat(request, None)


@post([base + CHAT for base in BASES], **OPTIONS)
async def chat_with(request: HttpRequest, id: FromPath[str]) -> ASGIApp:
    return await _chat(request, name_in(request, "id", id))


@post([base + api for base in ("/v1", *BASES) for api in OTHER_APIS], **OPTIONS)
async def other_api() -> None:
    raise refusal(404, "only Chat Completions is served; choose that API in your chat program")


ROUTES = (list_models, chat, chat_with, other_api)


async def _chat(request: HttpRequest, id: str | None) -> ASGIApp:
    service, with_card = service_of(request), _client_of(request).upstream.with_card
    data = await bytes_of(request, limits.CHAT_BYTES)
    body = _object_in(data)
    is_named_in_body = "vagus" in body
    names = names_of(id, request.scope["headers"], body.pop("vagus", None))
    if names.task:
        return _relay(request, CHAT, _encoded(body) if is_named_in_body else data)
    exchange = Exchange(service.habitat.being(names.being), names, Prompt(body, names), with_card)

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        with service.streams.place():
            reply = Reply()
            try:
                await exchange.begin()
                service.metrics.events.labels("user_message").inc(exchange.messages)
                service.metrics.events.labels("tool_result").inc(exchange.results)
                sent = _encoded(body) if is_named_in_body or exchange.has_added else data
                await _until_gone(_pass(request, CHAT, sent, send, reply, exchange), receive)
            finally:
                exchange.end(reply)

    return respond


def _relay(request: HttpRequest, path: str, body: bytes | None) -> ASGIApp:
    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        with service_of(request).streams.place():
            await _until_gone(_pass(request, path, body, send, Reply()), receive)

    return respond


async def _pass(
    request: HttpRequest,
    path: str,
    body: bytes | None,
    send: Send,
    reply: Reply,
    exchange: Exchange | None = None,
) -> None:
    client = _client_of(request)
    # Leaving it before the end closes the connection, which tells the upstream to stop.
    async with await client.call(path, request.scope["headers"], body) as answer:
        if answer.status == 404 and not urlsplit(client.upstream.url).path.strip("/"):
            log.warning("the model server answered 404; should --upstream end in /v1?")
        headers = [*client.headers_of(answer), (b"x-accel-buffering", b"no")]
        headers += _headers_of(exchange) if exchange else []
        reply.begin(answer.status, answer.content_type)
        await send({"type": "http.response.start", "status": answer.status, "headers": headers})
        while (data := await client.read(answer)) is not None:
            reply.feed(data)
            if exchange and reply.is_over:  # before the client can know, and send its next
                await exchange.saved()
                exchange.end(reply)
            await send({"type": "http.response.body", "body": data, "more_body": bool(data)})
            if not data:
                return
    # The body is left unfinished, so that the client sees the cut too.
    log.warning("the model server's answer broke off, or fell silent for too long")


def _headers_of(exchange: Exchange) -> list[tuple[bytes, bytes]]:
    line = exchange.line[:LINE_BYTES]
    while len(escaped := quote(line, errors="replace")) > LINE_BYTES:
        line = line[: len(line) * 9 // 10] + "…"
    return [(b"x-vagus-line", escaped.encode()), (b"x-vagus-counted", b"%d" % exchange.messages)]


async def _until_gone(work: Coroutine[Any, Any, None], receive: Receive) -> None:
    """Cancels `work` if the client leaves. A server that is stopping lets it finish."""

    async def gone() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    task, watch = asyncio.create_task(work), asyncio.create_task(gone())
    try:
        await asyncio.wait([task, watch], return_when=asyncio.FIRST_COMPLETED)
    finally:
        task.cancel()
        watch.cancel()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()


def _client_of(request: HttpRequest) -> "Client":
    client: Client | None = service_of(request).upstream
    if client is None:
        raise refusal(404, "there is no model to chat with; start vagus serve with --upstream URL")
    return client


def _object_in(data: bytes) -> dict[str, Any]:
    """Unlike our own routes it takes whatever the upstream might, such as half of an emoji."""
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InputError("the body must be a JSON object, with `model` and `messages`")
    return body


def _encoded(body: dict[str, Any]) -> bytes:
    return json.dumps(body, separators=(",", ":")).encode()
