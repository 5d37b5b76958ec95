"""A being's MCP server over streamable HTTP. It keeps no session, so any worker can answer."""

from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from vagus.api.being import runner_of
from vagus.bus import limits
from vagus.habitat.api import HabitatBeing
from vagus.hosts.mcp.server import Handlers
from vagus.ipc.operations import perform


def responder(being: HabitatBeing, body: bytes) -> Any:
    """The ASGI application that answers one request, whose `body` has been read."""

    async def request(operation: str, **arguments: Any) -> Any:
        return await perform(runner_of(being), operation, arguments)

    async def respond(scope: Any, receive: Any, send: Any) -> None:
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Any:
            return unread.pop() if unread else await receive()

        manager = StreamableHTTPSessionManager(
            Handlers(request).server(being.instructions),
            json_response=True,
            stateless=True,
            max_request_body_size=limits.BODY_BYTES,
        )
        async with manager.run():
            await manager.handle_request(scope, replay, send)

    return respond
