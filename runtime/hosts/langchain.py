"""Adds a being to a LangChain agent: `create_agent(model, tools, middleware=[Vagus(being)])`."""

# ruff: noqa: E402
from vagus.config.extras import require

require("langchain.agents", "langchain")

import json
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import Any, Self, TypeVar
from uuid import UUID

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.tools import StructuredTool
from langchain_core.tracers.context import register_configure_hook
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.runtime import Runtime, get_runtime

from vagus.api import tools as ours
from vagus.api.blocking import AnyBeing
from vagus.hosts.adapter import (
    Binding,
    Link,
    Message,
    MessageDetails,
    Run,
    Tokens,
    enclosing_run,
    text_of,
)
from vagus.hosts.joining import joined, with_text
from vagus.live.waiters import finish, until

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
    same to any of `speaker`, `addressed`, `tone`, `feeling` and `key`. `failed` says whether what a
    tool returned is a failure.
    """

    def __init__(
        self,
        being: AnyBeing | Callable[[Runtime[Any]], AnyBeing],
        *,
        tools: Iterable[str] | None = None,
        source: str = "user",
        message: Callable[[Runtime[Any]], MessageDetails] | None = None,
        failed: Callable[[Any], object] | None = None,
    ) -> None:
        self._binding = Binding(being, tools, source, message, failed)
        self._runs = _runs()
        link = self._binding.fixed
        self.tools = [_tool(link, tool) for tool in link.tools] if link else []

    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """Tells the being of a human's last message. Returns the lines to add after it."""
        return finish(self._begin(state, runtime))

    async def abefore_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """The asynchronous form of `before_agent`."""
        return await self._begin(state, runtime)

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        """Adds instructions and any nudge, gates, and counts the tokens. Returns the response."""

        async def ask(request: Request) -> Response:
            return handler(request)

        return finish(finish(self._run()).ask(request, ask))

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """The asynchronous form of `wrap_model_call`."""
        return await (await self._run()).ask(request, handler)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], T]
    ) -> T:
        """Runs the tool and reports how it ended. Its result or error passes through."""
        with (run := finish(self._run())).tool_call(request) as judged:
            return judged(handler(run.with_tool(request)))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[T]]
    ) -> T:
        """The asynchronous form of `wrap_tool_call`."""
        with (run := await self._run()).tool_call(request) as judged:
            return judged(await handler(run.with_tool(request)))

    async def _begin(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        messages = state["messages"]
        if not (messages and isinstance(messages[-1], HumanMessage)):
            return None
        texts = [text_of(one.content) for one in messages if isinstance(one, HumanMessage)]
        in_mid_turn = len(messages) > 1 and isinstance(messages[-2], HumanMessage | ToolMessage)
        message = Message(texts[-1], messages[-1].id, in_mid_turn)
        run = await self._run(resume=False)
        spoken = (one for one in messages if one.type in ("human", "ai"))
        said = [(one.type == "human", text_of(one.content)) for one in spoken]
        lines = await run.start(message, self._binding.details(runtime), texts, said)
        return {"messages": [HumanMessage(line) for line in lines]} if lines else None

    async def _run(self, resume: bool = True) -> "_GraphRun":
        """A graph that is resumed skips `before_agent`, so any hook may be its first."""
        config, binding = get_config(), self._binding
        runs = self._runs.around(getattr(config["callbacks"], "parent_run_id", None))
        if runs and self in runs:
            return await runs[self].ready()
        link = await binding.link(get_runtime())
        run = _GraphRun(binding, link, config["configurable"].get("thread_id"))
        if runs is None:  # A tool's thread can outlive a cancelled run.
            return run
        if runs.setdefault(self, run) is not run:  # Tools resume in parallel.
            return await runs[self].ready()
        try:
            if resume:
                await run.start()
        finally:
            run.started.set_result(None)
        return run


class _GraphRun(Run):
    """One run of a graph."""

    def __init__(self, binding: Binding[Runtime[Any]], link: Link, thread_id: object) -> None:
        super().__init__(binding, link, thread_id)
        self.interrupted = False
        self.started: Future[None] = Future()
        # A fixed being's tools were registered when the agent was made.
        self._tools = {} if binding.fixed else {t.name: _tool(link, t) for t in link.tools}
        self._unsaved: list[HumanMessage] = []  # outlasts a failed request, which may be retried

    async def ready(self) -> Self:
        if not self.started.done():
            await until(self.started)
        return self

    async def ask(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """A nudge enters the agent's state as part of the response's messages, ahead of them.

        A `before_model` hook would be a step of the graph, and use up the host's recursion limit.
        """
        if line := await self.nudge():
            self._unsaved.append(HumanMessage(line))
        request = self._amended(request)
        lowered = await self._lowered(request)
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
                self.tool_ended(name, arguments, _value_of(result), ok=result.status != "error")
            else:
                self.tool_ended(name, arguments, result, ok=True)
            return result

        with self.calling(name, arguments, GraphBubbleUp):  # an interrupt or a handoff
            yield judged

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
        messages = [*request.messages, *self._unsaved]
        return request.override(
            system_message=system.model_copy(update={"content": content}),
            messages=joined(messages, _users_text, self.link.being.is_line, _extended),
            tools=[*request.tools, *(t for t in self._tools.values() if t.name not in taken)],
        )

    async def _lowered(self, request: Request) -> Request | None:
        """The request with its limit lowered where the host set it. None if it is not gated."""
        if not self.gates or request.response_format:  # a cut would fail in the handler
            return None
        fields, given = dict(request.model), request.model_settings
        for settings in (given, fields):
            if name := next((name for name in LIMITS if settings.get(name)), None):
                if (limit := await self.gate(settings[name], fields | given)) is None:
                    return None
                if settings is given:
                    return request.override(model_settings=given | {name: limit})
                return request.override(model=request.model.model_copy(update={name: limit}))
        return None

    def _counted(self, response: Response) -> Response:
        if not (self.part_of and self.part_of is enclosing_run()):  # or the callback counts them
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
        func=lambda **arguments: finish(link.answer(tool.name, arguments)),
        coroutine=answer,
    )


def _users_text(message: AnyMessage) -> str:
    return text_of(message.content) if isinstance(message, HumanMessage) else ""


def _extended(message: AnyMessage, line: str) -> AnyMessage | None:
    if not isinstance(message, HumanMessage | ToolMessage):
        return None
    return message.model_copy(update={"content": with_text(message.content, line, "text")})


def _value_of(result: ToolMessage) -> object:
    """LangChain has already written a tool's dict or list as JSON."""
    if isinstance(result.content, str) and result.content.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(result.content)
    return result.content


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
        self._runs: dict[UUID | None, dict[Vagus, _GraphRun]] = {}

    def around(self, node: UUID | None) -> dict[Vagus, _GraphRun] | None:
        """Each middleware's part in the graph run that has this node. None if that is over."""
        graph = self._parents.get(node)
        return self._runs.setdefault(graph, {}) if graph in self._parents else None

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        if run := enclosing_run():
            for candidates in filter(None, response.generations):
                run.used(_tokens(getattr(candidates[0], "message", None)))

    def on_chain_start(
        self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **__: Any
    ) -> None:
        self._parents[run_id] = parent_run_id

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        self._parents.pop(run_id, None)
        for run in self._runs.pop(run_id, {}).values():
            run.end(paused=run.interrupted or _awaits_tools(outputs))

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        # The outermost graph ends as usual after an interrupt, so it is noted as its node raises.
        parent, paused = self._parents.pop(run_id, None), isinstance(error, GraphInterrupt)
        for run in self._runs.get(parent, {}).values():
            run.interrupted |= paused
        for run in self._runs.pop(run_id, {}).values():
            run.end(ok=isinstance(error, GraphBubbleUp), paused=paused)


def _awaits_tools(state: Any) -> bool:
    """As at a breakpoint, where no node raises."""
    messages = state.get("messages") if isinstance(state, dict) else None
    return bool(messages and getattr(messages[-1], "tool_calls", None))


@cache
def _runs() -> _Runs:
    runs = _Runs()
    register_configure_hook(ContextVar("vagus_runs", default=runs), inheritable=True)
    return runs
