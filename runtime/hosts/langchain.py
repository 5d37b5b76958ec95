"""Adds a being to a LangChain agent: `create_agent(model, tools, middleware=[Vagus(being)])`."""

# ruff: noqa: E402
from vagus.config.extras import require

require("langchain.agents", "langchain")

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar
from uuid import UUID

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.tools import StructuredTool
from langchain_core.tracers.context import register_configure_hook
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime, get_runtime

from vagus.api import tools as ours
from vagus.hosts.adapter import (
    AnyBeing,
    Binding,
    Link,
    MessageDetails,
    Tokens,
    Turn,
    enclosing_turn,
    text_of,
)
from vagus.live.bridge import finish

__all__ = ["Vagus"]

T = TypeVar("T")
Request = ModelRequest[Any]
Response = ModelResponse[Any]
# Each provider's integration has its own words for the limit, and for having reached it.
LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")
STOP_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
CUT_SHORT = ("length", "max_tokens", "incomplete")


class Vagus(AgentMiddleware[Any, Any]):
    """`tools` names those to offer, by default all. Messages are human if `source` is `user`.

    `being` may be a function from a run's `Runtime` to its being. `message` is a function from the
    same to any of `speaker`, `addressed`, `tone`, `feeling` and `key`.
    """

    def __init__(
        self,
        being: AnyBeing | Callable[[Runtime[Any]], AnyBeing],
        *,
        tools: Iterable[str] | None = None,
        source: str = "user",
        message: Callable[[Runtime[Any]], MessageDetails] | None = None,
    ) -> None:
        self._binding = Binding(being, tools, source, message)
        self._runs = _runs()
        link = self._binding.fixed
        self.tools = [_tool(link, tool) for tool in link.tools] if link else []

    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """Tells the being of a human's last message. Returns the lines to add after it."""
        return finish(self._begin(state, runtime, blocking=True))

    async def abefore_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """The asynchronous form of `before_agent`."""
        return await self._begin(state, runtime, blocking=False)

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        """Adds instructions and any nudge, gates, and counts the tokens. Returns the response."""

        async def ask(request: Request) -> Response:
            return handler(request)

        return finish(self._turn().ask(request, ask, blocking=True))

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """The asynchronous form of `wrap_model_call`."""
        return await self._turn().ask(request, handler, blocking=False)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], T]
    ) -> T:
        """Runs the tool and reports how it ended. Its result or error passes through."""
        with (turn := self._turn()).tool_call(request) as judged:
            return judged(handler(turn.with_tool(request)))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[T]]
    ) -> T:
        """The asynchronous form of `wrap_tool_call`."""
        with (turn := self._turn()).tool_call(request) as judged:
            return judged(await handler(turn.with_tool(request)))

    async def _begin(self, state: Any, runtime: Any, blocking: bool) -> dict[str, Any] | None:
        messages = state["messages"]
        if not (messages and isinstance(messages[-1], HumanMessage)):
            return None
        texts = [text_of(one.content) for one in messages if isinstance(one, HumanMessage)]
        turn = self._turn(None if blocking else await self._binding.link_awaited(runtime))
        details = self._binding.details(runtime)
        in_mid_turn = len(messages) > 1 and isinstance(messages[-2], HumanMessage | ToolMessage)
        lines = await turn.begin(texts[-1], details, texts, blocking, in_mid_turn=in_mid_turn)
        return {"messages": [HumanMessage(line) for line in lines]} if lines else None

    def _turn(self, link: Link | None = None) -> "_GraphTurn":
        config = get_config()
        turns = self._runs.turns_around(getattr(config["callbacks"], "parent_run_id", None))
        if turns is None or self not in turns:
            link = link or self._binding.link(get_runtime())
            turn = _GraphTurn(self._binding, link, config["configurable"].get("thread_id"))
            if turns is None:  # A tool's thread can outlive a cancelled run.
                turn.end()
                return turn
            if turns.setdefault(self, turn) is not turn:  # tools that resume in parallel threads
                turn.end()
        return turns[self]


class _GraphTurn(Turn):
    """One run of a graph."""

    def __init__(self, binding: Binding[Runtime[Any]], link: Link, thread_id: object) -> None:
        super().__init__(link, binding.source, thread_id)
        # A fixed being's tools were registered when the agent was made.
        self._tools = {} if binding.fixed else {t.name: _tool(link, t) for t in link.tools}
        self._unsaved: list[HumanMessage] = []  # outlasts a failed request, which may be retried

    async def ask(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]], blocking: bool
    ) -> Response:
        """A nudge enters the agent's state as part of the response's messages, ahead of them.

        A `before_model` hook would be a step of the graph, and use up the host's recursion limit.
        """
        if line := await self.nudge(blocking):
            self._unsaved.append(HumanMessage(line))
        request = self._amended(request)
        lowered = await self._lowered(request, blocking)
        response = self._counted(await handler(lowered or request))
        if lowered and any(map(_lost_more_than_prose, response.result)):
            self.lift_gate()
            response = self._counted(await handler(request))
        lines, self._unsaved = self._unsaved, []
        return replace(response, result=[*lines, *response.result]) if lines else response

    @contextmanager
    def tool_call(self, request: ToolCallRequest) -> Iterator[Callable[[T], T]]:
        name, arguments = request.tool_call["name"], request.tool_call["args"]

        def judged(result: T) -> T:
            if isinstance(result, ToolMessage):
                self.tool_ended(name, arguments, result.content, ok=result.status != "error")
            else:
                self.tool_ended(name, arguments, result, ok=True)
            return result

        try:
            with self.enclosing():
                yield judged
        except GraphBubbleUp:  # an interrupt or a handoff
            raise
        except Exception as error:
            self.tool_ended(name, arguments, str(error), ok=False)
            raise

    def with_tool(self, request: ToolCallRequest) -> ToolCallRequest:
        tool = None if request.tool else self._tools.get(request.tool_call["name"])
        return request.override(tool=tool) if tool else request

    def _amended(self, request: Request) -> Request:
        system, added = request.system_message or SystemMessage(""), self.link.instructions
        content: str | list[Any]
        if isinstance(system.content, str):
            content = "\n\n".join(filter(None, [system.content, added]))
        else:  # blocks, which may carry cache marks
            content = [*system.content, {"type": "text", "text": added}]
        taken = {getattr(tool, "name", None) for tool in request.tools}
        return request.override(
            system_message=system.model_copy(update={"content": content}),
            messages=[*request.messages, *self._unsaved],
            tools=[*request.tools, *(t for t in self._tools.values() if t.name not in taken)],
        )

    async def _lowered(self, request: Request, blocking: bool) -> Request | None:
        """The request with its limit lowered where the host set it. None if it is not gated."""
        if not self.link.gates or request.response_format:  # a cut would fail in the handler
            return None
        fields, given = dict(request.model), request.model_settings
        for settings in (given, fields):
            if name := next((name for name in LIMITS if settings.get(name)), None):
                if (limit := await self.gate(settings[name], fields | given, blocking)) is None:
                    return None
                if settings is given:
                    return request.override(model_settings=given | {name: limit})
                return request.override(model=request.model.model_copy(update={name: limit}))
        return None

    def _counted(self, response: Response) -> Response:
        if not (self.is_part and self.outer is enclosing_turn()):  # or the callback counts them
            for message in response.result:
                self.used(_tokens(message))
        return response


def _tool(link: Link, tool: ours.Tool) -> StructuredTool:
    async def answer(**arguments: Any) -> str:
        return await link.answer(tool.name, arguments)

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.parameters,
        func=lambda **arguments: finish(link.answer(tool.name, arguments, blocking=True)),
        coroutine=answer,
    )


def _tokens(message: object) -> Tokens:
    if not (isinstance(message, AIMessage) and (usage := message.usage_metadata)):
        return Tokens(0, 0, 0)
    cached = usage.get("input_token_details", {}).get("cache_read")
    return Tokens(usage["input_tokens"], usage["output_tokens"], cached)


def _lost_more_than_prose(message: object) -> bool:
    if not isinstance(message, AIMessage):
        return False
    reasons = (str(message.response_metadata.get(field)).lower() for field in STOP_FIELDS)
    is_cut = any(reason in CUT_SHORT for reason in reasons)
    return bool(message.invalid_tool_calls or (is_cut and (message.tool_calls or not message.text)))


class _Runs(BaseCallbackHandler):
    """Ends a turn when its graph's run ends, however that happens, and counts sub-agents' tokens.

    Middleware is not told of a run that raises, is cancelled or is interrupted. A callback is, but
    middleware cannot add one to its own run, so this one hears every run, and keeps only ids.
    """

    run_inline = True
    ignore_chat_model = ignore_retriever = ignore_agent = True
    ignore_retry = ignore_custom_event = True

    def __init__(self) -> None:
        self._parents: dict[UUID | None, UUID | None] = {}
        self._turns: dict[UUID | None, dict[Vagus, _GraphTurn]] = {}

    def turns_around(self, node: UUID | None) -> dict[Vagus, _GraphTurn] | None:
        """The open turns of the graph run that this node is a step of. None if that has ended."""
        graph = self._parents.get(node)
        return self._turns.setdefault(graph, {}) if graph in self._parents else None

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        if turn := enclosing_turn():
            for candidates in filter(None, response.generations):
                turn.used(_tokens(getattr(candidates[0], "message", None)))

    def on_chain_start(
        self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **__: Any
    ) -> None:
        self._parents[run_id] = parent_run_id

    def on_chain_end(self, *_: Any, run_id: UUID, **__: Any) -> None:
        self._end(run_id, None)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, None if isinstance(error, GraphBubbleUp) else error)

    def _end(self, run_id: UUID, error: BaseException | None) -> None:
        self._parents.pop(run_id, None)
        for turn in self._turns.pop(run_id, {}).values():
            turn.end(error)


@cache
def _runs() -> _Runs:
    runs = _Runs()
    register_configure_hook(ContextVar("vagus_runs", default=runs), inheritable=True)
    return runs
