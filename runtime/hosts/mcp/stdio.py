"""The SDK's stdio transport, made to end in good order however the client leaves."""

from typing import Any

import anyio
import trio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from vagus.bus import limits

LAST_ANSWERS = 5.0  # seconds for the requests that are under way when the input ends


class Input(anyio.AsyncFile[str]):
    """The SDK's own reader cannot be cancelled, so a signal would wait for the next line."""

    async def readline(self) -> str:
        read = self.wrapped.readline
        return await trio.to_thread.run_sync(read, limits.REQUEST_BYTES, abandon_on_cancel=True)


async def serve_stdio(server: Server[Any]) -> None:
    """The SDK drops the requests in hand when its input ends, so that end is held back from it."""
    unanswered: set[object] = set()
    to_server, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
    answers, from_server = anyio.create_memory_object_stream[SessionMessage]()

    async def pass_requests() -> None:
        async with to_server:
            async for item in from_client:
                match getattr(item, "message", None):
                    case types.JSONRPCRequest() as asked if asked.method != "subscriptions/listen":
                        unanswered.add(asked.id)
                    case types.JSONRPCNotification(
                        method="notifications/cancelled", params={"requestId": int() | str() as key}
                    ):
                        unanswered.discard(key)
                await to_server.send(item)
            with trio.move_on_after(LAST_ANSWERS):
                while unanswered:
                    await trio.sleep(0.01)

    async def pass_answers() -> None:
        async with from_server, to_client:
            async for item in from_server:
                await to_client.send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    unanswered.discard(item.message.id)

    # Not `sys.stdin`, and never closed: a thread may still be reading it as Python exits.
    stdin = open(0, encoding="utf-8-sig", errors="replace", closefd=False)  # noqa: SIM115
    try:
        async with (
            stdio_server(Input(stdin)) as (from_client, to_client),
            trio.open_nursery() as nursery,
        ):
            nursery.start_soon(pass_requests)
            nursery.start_soon(pass_answers)
            await server.run(requests, answers, server.create_initialization_options())
    except* (BrokenPipeError, anyio.BrokenResourceError):
        pass  # the client has gone
