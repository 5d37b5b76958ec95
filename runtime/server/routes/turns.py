"""What an agent does in a turn: it tells of events, and calls tools."""

import asyncio
from importlib import import_module
from typing import Any
from urllib.parse import unquote

from litestar import get, post
from litestar.params import FromPath, FromQuery
from litestar.types import ASGIApp

from vagus.actors.nudge import Advice
from vagus.api.being import runner_of
from vagus.api.telling import tell
from vagus.bus.errors import InputError
from vagus.bus.spelling import nearest
from vagus.core import reports
from vagus.core.keys import key_of
from vagus.server import bodies
from vagus.server.errors import refusal
from vagus.server.routes.common import BEING, Id, Key, Object, request_key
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


@post(f"{BEING}/events", takes=bodies.Events, gives=bodies.LineAnswer)
async def send_events(request: HttpRequest, id: Id, key: Key = None) -> Answer:
    """Tells the being what happened, all or nothing, and gives the line for the model."""
    body = await body_of(request, bodies.Events, mend=True)
    line = await tell(runner_of(being_of(request, id)), report_of(body, key))
    for event in body.events:
        service_of(request).metrics.events.labels(event["type"].lower()).inc()
    return answer(bodies.LineAnswer(line))


def report_of(body: bodies.Events, key: str | None) -> reports.Report:
    if (body.prompt or body.whole) and body.nudge:
        raise InputError("ask for prompt or for nudge, not for both")
    wanted: dict[reports.Line, bool] = {
        "whole": body.whole,
        "prompt": body.prompt,
        "nudge": body.nudge,
    }
    line = next((line for line in wanted if wanted[line]), None)
    named = (event.get("session") for event in reversed(body.events))
    session = next(filter(None, named), None) if body.session is None else body.session
    report = reports.of_json(body.events, line, session)
    return report._replace(key=key_of(request_key(key, [body.events, line, session]), "emit"))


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
    once = request_key(key, [arguments, session])
    return answer(await being.call(tool, arguments, key=once, session=session))


@get(f"{BEING}/advice", gives=Advice)
async def get_advice(request: HttpRequest, id: Id, session: FromQuery[str | None] = None) -> Answer:
    """How much to let the agent write, and whether the session is stuck."""
    return answer(await being_of(request, id).advice(session))


@post(f"{BEING}/mcp", include_in_schema=False)  # MCP has a specification of its own
async def speak_mcp(request: HttpRequest, id: Id) -> ASGIApp:
    being, body = await up_to_date(being_of(request, id)), await bytes_of(request)
    # The SDK takes a second to import, which neither the start nor other calls should wait for.
    mcp = await asyncio.to_thread(import_module, "vagus.server.mcp")
    responder: ASGIApp = mcp.responder(being, body)
    return responder


ROUTES = (send_events, list_tools, call_tool, get_advice, speak_mcp)
