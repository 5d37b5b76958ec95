"""Adds a being to a Pydantic AI agent: `Agent(model, capabilities=[Vagus(being)])`."""

# ruff: noqa: E402
from vagus.config.extras import require

require("pydantic_ai", "pydantic-ai")

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby
from typing import Any, Self

from pydantic_ai import (
    AgentRunResult,
    DeferredToolRequests,
    FunctionToolset,
    ModelRequestNode,
    RunContext,
    Tool,
    ToolDefinition,
)
from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler, WrapToolExecuteHandler
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, RetryModelRequest
from pydantic_ai.messages import (
    CompactionPart,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    TextContent,
    TextPart,
    ToolCallPart,
    ToolReturn,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.usage import RequestUsage, RunUsage

from vagus.api import tools as ours
from vagus.api.blocking import AnyBeing
from vagus.hosts.adapter import (
    Binding,
    Link,
    Message,
    MessageDetails,
    Run,
    Tokens,
    text_of,
)
from vagus.hosts.joining import GAP, joined, with_text
from vagus.hosts.retries import id_of, uuid_version

__all__ = ["Vagus"]


class Vagus(AbstractCapability[Any]):
    """`tools` names those to offer, by default all. Prompts are human if `source` is `user`.

    `being` may be a function from a run's `RunContext` to its being. `message` is a function from
    the same to any of `speaker`, `addressed`, `tone`, `feeling` and `key`. `failed` says whether
    what a tool returned is a failure.
    """

    # Each run has its own copy of the capability.
    _run: Run
    _gated = False  # whether the request under way has a lowered limit

    def __init__(
        self,
        being: AnyBeing | Callable[[RunContext[Any]], AnyBeing],
        *,
        tools: Iterable[str] | None = None,
        source: str = "user",
        message: Callable[[RunContext[Any]], MessageDetails] | None = None,
        failed: Callable[[Any], object] | None = None,
    ) -> None:
        self._binding = Binding(being, tools, source, message, failed)
        self.link = self._binding.fixed

    @classmethod
    def get_serialization_name(cls) -> None:
        """Returns None, because an open being cannot be written into an agent's spec."""
        return

    def get_instructions(self) -> str | None:
        """Returns the being's standing instructions to the model, once the being is known."""
        return self.link.instructions if self.link else None

    def get_toolset(self) -> FunctionToolset[Any] | None:
        """Returns the being's tools that this capability offers, once the being is known."""
        link = self.link
        return FunctionToolset[Any]([_tool(link, tool) for tool in link.tools]) if link else None

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """Returns a copy for one run, so that concurrent runs keep their turns apart."""
        own = copy.copy(self)
        own.link = await self._binding.link(ctx)
        return own

    async def wrap_run(
        self, ctx: RunContext[Any], *, handler: WrapRunHandler
    ) -> AgentRunResult[Any]:
        """Makes the run one turn, which ends even if the run raises. Returns the run's result."""
        assert self.link
        self._run = Run(self._binding, self.link, ctx.conversation_id)
        self._run.tally = ctx.usage
        try:
            result = await handler()
        except BaseException:
            self._run.end(ok=False)
            raise
        self._run.end(paused=isinstance(result.output, DeferredToolRequests))
        return result

    async def before_run(self, ctx: RunContext[Any]) -> None:
        """Tells the being of the user's message, and queues the lines that are to follow it."""
        details = self._binding.details(ctx)
        said = [
            (isinstance(part, UserPromptPart), _text(part.content))
            for message in ctx.messages
            for part in message.parts
            if isinstance(part, UserPromptPart | TextPart)
        ]
        for line in await self._run.start(_message_of(ctx), details, _users_texts(ctx), said):
            ctx.enqueue(line)

    async def before_node_run(self, ctx: RunContext[Any], *, node: Any) -> Any:
        """Queues a nudge for the request that carries the tools' results. Returns the node."""
        if isinstance(node, ModelRequestNode) and (line := await self._run.nudge()):
            ctx.enqueue(line)
        return node

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Returns the request in a form that strict templates take, and gated if need be."""
        request_context = _with_one_system_message(request_context, self._run.link.instructions)
        messages = _with_lines_joined(request_context.messages, self._run.link.being.is_line)
        request_context = replace(request_context, messages=messages)
        given = request_context.model_settings or {}
        settings = {**(request_context.model.settings or {}), **given}
        # Structured output is of no use in part, and once it is streamed it cannot be asked again.
        at_risk = request_context.streaming and not _wants_prose(request_context)
        limit = None if at_risk else await self._run.gate(settings.get("max_tokens"), settings)
        self._gated = limit is not None
        if limit is None:
            return request_context
        return replace(request_context, model_settings={**given, "max_tokens": limit})

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        """Counts the response's tokens, and returns it unchanged.

        If gating cut off more than prose, it has the request made again with the full limit.
        """
        self._run.used(_tokens(response.usage))
        is_prose = response.text and not response.tool_calls and _wants_prose(request_context)
        if self._gated and response.finish_reason == "length" and not is_prose:
            self._run.lift_gate()
            if not (request_context.streaming and response.text):  # that may be the final answer
                raise RetryModelRequest
        return response

    async def on_tool_validate_error(
        self, ctx: RunContext[Any], *, call: ToolCallPart, error: Exception, **_: Any
    ) -> dict[str, Any]:
        """Reports a call with invalid arguments as a failed tool, and raises `error`."""
        self._run.tool_ended(call.tool_name, call.args, str(error), ok=False)
        raise error

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        """Runs the tool and reports how it ended. Its result or error passes through.

        A call that is deferred or awaits approval is not reported.
        """
        self._run.tool_began(_tokens(ctx.usage))
        try:
            with self._run.calling(call.tool_name, args, ApprovalRequired, CallDeferred):
                result = await handler(args)
        finally:
            self._run.tool_over(_tokens(ctx.usage))
        value = result.return_value if isinstance(result, ToolReturn) else result
        self._run.tool_ended(call.tool_name, args, value, ok=True)
        return result


def _tool(link: Link, tool: ours.Tool) -> Tool[Any]:
    async def answer(**arguments: Any) -> str:
        return await link.answer(tool.name, arguments)

    return Tool.from_schema(answer, tool.name, tool.description, tool.parameters)


def _tokens(usage: RequestUsage | RunUsage) -> Tokens:
    return Tokens(usage.input_tokens, usage.output_tokens, usage.cache_read_tokens)


def _wants_prose(request: ModelRequestContext) -> bool:
    return request.model_request_parameters.output_mode == "text"


def _users_texts(ctx: RunContext[Any]) -> list[str]:
    """Those that the model still sees, which a provider's compaction puts an end to."""
    texts: list[str] = []
    for part in (part for message in ctx.messages for part in message.parts):
        if isinstance(part, CompactionPart):
            texts.clear()
        elif isinstance(part, UserPromptPart):
            texts.append(_text(part.content))
    return texts


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return text_of([part.content if isinstance(part, TextContent) else part for part in content])


def _message_of(ctx: RunContext[Any]) -> Message | None:
    """The prompt. Chat front ends give none, and end the history with the user's message."""
    prompt, id, in_mid_turn = ctx.prompt, ctx.run_id, False
    if prompt is None:
        last = ctx.messages[-1].parts if ctx.messages else ()
        if not (said := next((p for p in last[::-1] if isinstance(p, UserPromptPart)), None)):
            return None
        if ctx.messages[-1].run_id and any(isinstance(part, ToolReturnPart) for part in last):
            return None  # An earlier run stopped here, after a tool that returned content.
        *before, _ = (part for message in ctx.messages[-2:] for part in message.parts)
        in_mid_turn = bool(before) and isinstance(before[-1], UserPromptPart | ToolReturnPart)
        prompt, id = said.content, id_of(said.timestamp.isoformat())
    # A conversation that the caller did not name has a UUID7, which is new with each try.
    is_named = uuid_version(ctx.conversation_id) != 7
    if answered := next((m for m in ctx.messages[::-1] if isinstance(m, ModelResponse)), None):
        id = id_of(answered.run_id, is_named and ctx.conversation_id) if answered.run_id else id
    return Message(_text(prompt), id, in_mid_turn, is_named or bool(answered and answered.run_id))


def _with_lines_joined(
    messages: list[ModelMessage], is_line: Callable[[str], bool]
) -> list[ModelMessage]:
    def users_text(part: ModelRequestPart) -> str:
        return _text(part.content) if isinstance(part, UserPromptPart) else ""

    kept: list[ModelMessage] = []
    for _, group in groupby(messages, type):
        row = list(group)
        parts = [part for one in row if isinstance(one, ModelRequest) for part in one.parts]
        fewer = joined(parts, users_text, is_line, _extended)
        kept += row if len(fewer) == len(parts) else [replace(row[-1], parts=fewer)]  # type: ignore[arg-type]
    return kept


def _extended(part: Any, line: str) -> ModelRequestPart | None:
    if isinstance(part, UserPromptPart):
        return replace(part, content=with_text(part.content, line))
    if type(part) is ToolReturnPart:  # The content of a subclass has a fixed shape.
        text = with_text(part.model_response_str(wrap_if_error=False), line)
        return replace(part, content=[text, *part.files] if part.files else text)
    return None


def _with_one_system_message(request: ModelRequestContext, ours: str) -> ModelRequestContext:
    """Each part of the instructions goes out as a system message, and some templates take one."""
    parameters, messages = request.model_request_parameters, list(request.messages)
    parts = [part for part in parameters.instruction_parts or () if part.content != ours.strip()]
    if len(parts) == len(parameters.instruction_parts or ()):
        return request
    if parts and parts[0].on_change == "rewrite":
        parts[0] = replace(parts[0], content=parts[0].content + GAP + ours)
    elif isinstance(first := messages[0].parts[0], SystemPromptPart):
        longer = replace(first, content=first.content + GAP + ours)
        messages[0] = replace(messages[0], parts=[longer, *messages[0].parts[1:]])  # type: ignore[arg-type]
    else:
        return request
    parameters = replace(parameters, instruction_parts=parts)
    return replace(request, messages=messages, model_request_parameters=parameters)
