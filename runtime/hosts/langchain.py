"""Adds a being to a LangChain agent: `create_agent(model, tools, middleware=[Vagus(being)])`."""

# ruff: noqa: E402
from vagus.config.extras import require

require("langchain.agents", "langchain")

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar
from uuid import UUID

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langchain_core.tracers.context import register_configure_hook
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp

from vagus.api import tools as ours
from vagus.hosts.adapter import AnyBeing, Link, Turn, text_of

__all__ = ["Vagus"]

T = TypeVar("T")
Request = ModelRequest[Any]
Response = ModelResponse[Any]


class Vagus(AgentMiddleware[Any, Any]):
    """`tools` names those to offer, by default all. Messages are human if `source` is `user`."""

    def __init__(
        self, being: AnyBeing, *, tools: Iterable[str] | None = None, source: str = "user"
    ) -> None:
        self._link = Link(being, tools, source)
        self._runs = _runs()
        self.tools = [self._tool(tool) for tool in self._link.tools]

    def before_agent(self, state: Any, runtime: Any) -> None:
        """Tells the being of the last message, if a human wrote it."""
        if state["messages"] and isinstance(last := state["messages"][-1], HumanMessage):
            self._turn().hear(text_of(last.content))

    async def abefore_agent(self, state: Any, runtime: Any) -> None:
        """The asynchronous form of `before_agent`."""
        self.before_agent(state, runtime)

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        """Adds the prompt line to the request, counts the tokens, and returns the response."""
        turn = self._turn()
        turn.fetch_line_blocking()
        return _counted(turn, handler(self._amended(turn, request)))

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """The asynchronous form of `wrap_model_call`."""
        turn = self._turn()
        await turn.fetch_line()
        return _counted(turn, await handler(self._amended(turn, request)))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], T]
    ) -> T:
        """Runs the tool and reports how it ended. Its result or error passes through."""
        with self._tool_call(request) as judged:
            return judged(handler(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[T]]
    ) -> T:
        """The asynchronous form of `wrap_tool_call`."""
        with self._tool_call(request) as judged:
            return judged(await handler(request))

    @contextmanager
    def _tool_call(self, request: ToolCallRequest) -> Iterator[Callable[[T], T]]:
        turn, name = self._turn(), request.tool_call["name"]

        def judged(result: T) -> T:
            failed = isinstance(result, ToolMessage) and result.status == "error"
            turn.tool_ended(name, ok=not failed)
            return result

        try:
            yield judged
        except GraphBubbleUp:  # an interrupt or a handoff
            raise
        except Exception:
            turn.tool_ended(name, ok=False)
            raise

    def _turn(self) -> Turn:
        config = get_config()
        turns = self._runs.turns_around(getattr(config["callbacks"], "parent_run_id", None))
        if self not in turns:
            turns[self] = Turn(self._link, config["configurable"].get("thread_id"))
        return turns[self]

    def _amended(self, turn: Turn, request: Request) -> Request:
        system, added = request.system_message or SystemMessage(""), self._link.instructions
        content: str | list[Any]
        if isinstance(system.content, str):
            content = "\n\n".join(filter(None, [system.content, added]))
        else:  # blocks, which may carry cache marks
            content = [*system.content, {"type": "text", "text": added}]
        messages: list[AnyMessage] = turn.with_line(
            request.messages, lambda message: isinstance(message, HumanMessage), HumanMessage
        )
        system = system.model_copy(update={"content": content})
        return request.override(system_message=system, messages=messages)

    def _tool(self, tool: ours.Tool) -> StructuredTool:
        async def answer(**arguments: Any) -> str:
            return await self._link.answer(tool.name, arguments)

        return StructuredTool(
            name=tool.name,
            description=tool.description,
            args_schema=tool.parameters,
            func=lambda **arguments: self._link.answer_blocking(tool.name, arguments),
            coroutine=answer,
        )


def _counted(turn: Turn, response: Response) -> Response:
    for message in response.result:
        if isinstance(message, AIMessage) and (usage := message.usage_metadata):
            cached = usage.get("input_token_details", {}).get("cache_read")
            turn.used(usage["input_tokens"], usage["output_tokens"], cached)
    return response


class _Runs(BaseCallbackHandler):
    """Ends a turn when its graph's run ends, however that happens.

    Middleware is not told of a run that raises, is cancelled or is interrupted. A callback is, but
    middleware cannot add one to its own run, so this one hears every run, and keeps only ids.
    """

    run_inline = True
    ignore_llm = ignore_chat_model = ignore_retriever = ignore_agent = True
    ignore_retry = ignore_custom_event = True

    def __init__(self) -> None:
        self._parents: dict[UUID | None, UUID | None] = {}
        self._turns: dict[UUID | None, dict[Vagus, Turn]] = {}

    def turns_around(self, node: UUID | None) -> dict[Vagus, Turn]:
        """The open turns of the graph run that this node is a step of."""
        graph = self._parents.get(node)
        # A tool's thread can outlive a cancelled run.
        return self._turns.setdefault(graph, {}) if graph in self._parents else {}

    def on_chain_start(
        self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **__: Any
    ) -> None:
        self._parents[run_id] = parent_run_id

    def on_chain_end(self, *_: Any, run_id: UUID, **__: Any) -> None:
        self._parents.pop(run_id, None)
        for turn in self._turns.pop(run_id, {}).values():
            turn.end()

    on_chain_error = on_chain_end


@cache
def _runs() -> _Runs:
    runs = _Runs()
    register_configure_hook(ContextVar("vagus_runs", default=runs), inheritable=True)
    return runs
