"""`vagus mcp`: a being's tools, instructions and snapshot, over the official SDK."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

import msgspec
import trio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated
from mcp.shared.exceptions import MCPError

from vagus.api.tools import refusal
from vagus.bus.errors import VagusError
from vagus.config.setup import Setup
from vagus.hosts.mcp.link import Tether
from vagus.hosts.mcp.stdio import serve_stdio
from vagus.ipc.homes import Home
from vagus.live.nurseries import side_tasks

SNAPSHOT = types.Resource(
    uri="vagus://snapshot",
    name="snapshot",
    description="Every reading of the inner state, by actor, and each card's channels and flags.",
    mime_type="application/json",
)
INSTRUCTIONS = types.Resource(
    uri="vagus://instructions",
    name="instructions",
    description="The server's instructions in full, with the card's whole introduction.",
    mime_type="text/plain",
)
INSTRUCTION_BYTES = 2_000  # Claude Code cuts what is longer, without a word.
THE_REST = f"\n\nThis is cut short. Before you first answer, read the resource {INSTRUCTIONS.uri}."
HARMLESS = ("sense_", "memory_record", "dlc_execute")  # They change a state, but erase none.
SESSION = "mcp"  # A call with none counts as the host's own, which may name any speaker.
NOTICE_GAP = 0.1  # one event changes several readings, which should make one notice
Context = ServerRequestContext[Any]


async def serve(home: Home, setup: Setup) -> None:
    """Returns when the client has gone. Raises if the being cannot be reached to begin with."""
    tether = Tether(home, setup)
    async with side_tasks() as nursery:
        await nursery.start(tether.hold)
        instructions = (await tether.request("describe"))["instructions"]
        handlers = AnnouncingHandlers(tether)
        nursery.start_soon(handlers.announce_changes)
        await serve_stdio(handlers.server(instructions))


class Handlers:
    def __init__(self, request: Callable[..., Awaitable[Any]]) -> None:
        """`request` performs one of `ipc.operations` on the being."""
        self._request = request
        self._resources = [SNAPSHOT]

    def server(self, instructions: str, **more: Any) -> Server[Any]:
        if len(instructions.encode()) > INSTRUCTION_BYTES:
            self._resources.append(INSTRUCTIONS)
            instructions = _cut(instructions, INSTRUCTION_BYTES - len(THE_REST)) + THE_REST
        return Server(
            "vagus",
            version=version("vagus"),
            instructions=instructions,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            **more,
        )

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[_tool(t) for t in (await self._ask("describe"))["tools"]]
        )

    async def _call_tool(
        self, _: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            result = await self._request(
                "call", tool=call.name, arguments=call.arguments, session=SESSION
            )
        except VagusError as error:  # as a result, so that the model reads it and can try again
            text = types.TextContent(text=refusal(error))
            return types.CallToolResult(content=[text], is_error=True)
        if isinstance(result, str):
            return types.CallToolResult(content=[types.TextContent(text=result)])
        text = types.TextContent(text=_json(result))
        return types.CallToolResult(content=[text], structured_content=result)

    async def _list_resources(self, *_: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=self._resources)

    async def _list_templates(self, *_: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def _read_resource(
        self, _: Context, read: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if read.uri == INSTRUCTIONS.uri:
            resource, text = INSTRUCTIONS, (await self._ask("describe"))["instructions"]
        else:
            _check_uri(read.uri)
            resource, text = SNAPSHOT, _json(await self._ask("status_for_model"))
        contents = types.TextResourceContents(
            uri=resource.uri, mime_type=resource.mime_type, text=text
        )
        return types.ReadResourceResult(contents=[contents])

    async def _ask(self, operation: str) -> Any:
        try:
            return await self._request(operation)
        except VagusError as error:
            raise MCPError(types.INTERNAL_ERROR, refusal(error)) from None


class AnnouncingHandlers(Handlers):
    """For a client that stays connected, and so can be told when the snapshot changes."""

    def __init__(self, tether: Tether) -> None:
        super().__init__(tether.request)
        self._tether = tether
        # Clients of protocol 2026-07-28 listen to a stream. Older ones subscribe.
        self._listeners = InMemorySubscriptionBus()
        self._subscriber: ServerSession | None = None

    def server(self, instructions: str, **more: Any) -> Server[Any]:
        return super().server(
            instructions,
            on_subscribe_resource=self._subscribe,
            on_unsubscribe_resource=self._unsubscribe,
            on_subscriptions_listen=ListenHandler(self._listeners),
            **more,
        )

    async def announce_changes(self) -> None:
        while True:
            await self._tether.change()
            await self._listeners.publish(ResourceUpdated(SNAPSHOT.uri))
            if self._subscriber:
                await self._subscriber.send_resource_updated(SNAPSHOT.uri)
            await trio.sleep(NOTICE_GAP)

    async def _subscribe(
        self, context: Context, wanted: types.SubscribeRequestParams
    ) -> types.EmptyResult:
        _check_uri(wanted.uri)
        self._subscriber = context.session
        return types.EmptyResult()

    async def _unsubscribe(
        self, _: Context, unwanted: types.UnsubscribeRequestParams
    ) -> types.EmptyResult:
        _check_uri(unwanted.uri)
        self._subscriber = None
        return types.EmptyResult()


def _tool(tool: dict[str, Any]) -> types.Tool:
    """Codex asks its user to approve each call of a tool that may be destructive."""
    is_harmless = tool["read_only"] or tool["name"].startswith(HARMLESS)
    return types.Tool(
        name=tool["name"],
        description=tool["description"],
        input_schema=tool["parameters"],
        annotations=types.ToolAnnotations(
            read_only_hint=tool["read_only"],
            destructive_hint=not is_harmless,
            open_world_hint=False,
        ),
    )


def _cut(text: str, size: int) -> str:
    """At most `size` bytes of `text`, up to the end of a line unless that loses much."""
    start = text.encode()[:size].decode(errors="ignore")
    lines = start.rpartition("\n")[0]
    return (lines if 4 * len(lines) > 3 * len(start) else start).rstrip()


def _check_uri(uri: str) -> None:
    if uri != SNAPSHOT.uri:
        message = f"there is no resource {uri!r:.60}; the state is at {SNAPSHOT.uri}"
        raise MCPError(types.INVALID_PARAMS, message)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
