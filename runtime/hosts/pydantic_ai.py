"""Adds a being to a Pydantic AI agent: `Agent(model, capabilities=[Vagus(being)])`."""

# ruff: noqa: E402
from vagus.config.extras import require

require("pydantic_ai", "pydantic-ai")

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Self

from pydantic_ai import (
    AgentRunResult,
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
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    TextContent,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.usage import RequestUsage, RunUsage

from vagus.api import tools as ours
from vagus.hosts.adapter import AnyBeing, Binding, Link, MessageDetails, Tokens, Turn, text_of

__all__ = ["Vagus"]


class Vagus(AbstractCapability[Any]):
    """`tools` names those to offer, by default all. Prompts are human if `source` is `user`.

    `being` may be a function from a run's `RunContext` to its being. `message` is a function from
    the same to any of `speaker`, `addressed`, `tone`, `feeling` and `key`.
    """

    # Each run has its own copy of the capability.
    _link: Link
    _turn: Turn
    _gated = False  # whether the request under way has a lowered limit

    def __init__(
        self,
        being: AnyBeing | Callable[[RunContext[Any]], AnyBeing],
        *,
        tools: Iterable[str] | None = None,
        source: str = "user",
        message: Callable[[RunContext[Any]], MessageDetails] | None = None,
    ) -> None:
        self._binding = Binding(being, tools, source, message)
        self._instructions: str | None = None
        self._toolset: FunctionToolset[Any] | None = None
        if self._binding.fixed:
            self._use(self._binding.fixed)

    @classmethod
    def get_serialization_name(cls) -> None:
        """Returns None, because an open being cannot be written into an agent's spec."""
        return

    def get_instructions(self) -> str | None:
        """Returns the being's standing instructions to the model, once the being is known."""
        return self._instructions

    def get_toolset(self) -> FunctionToolset[Any] | None:
        """Returns the being's tools that this capability offers, once the being is known."""
        return self._toolset

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """Returns a copy for one run, so that concurrent runs keep their turns apart."""
        own = copy.copy(self)
        if not self._binding.fixed:
            own._use(await self._binding.link_awaited(ctx))
        return own

    async def wrap_run(
        self, ctx: RunContext[Any], *, handler: WrapRunHandler
    ) -> AgentRunResult[Any]:
        """Makes the run one turn, which ends even if the run raises. Returns the run's result."""
        self._turn = Turn(self._link, self._binding.source, ctx.conversation_id)
        self._turn.tally = ctx.usage
        try:
            result = await handler()
        except BaseException as error:
            self._turn.end(error)
            raise
        self._turn.end()
        return result

    async def before_run(self, ctx: RunContext[Any]) -> None:
        """Tells the being of the user's message, and queues the lines that are to follow it."""
        text, details, texts = _message_of(ctx), self._binding.details(ctx), _users_texts(ctx)
        for line in await self._turn.begin(text, details, texts, in_mid_turn=_in_mid_turn(ctx)):
            ctx.enqueue(line)

    async def before_node_run(self, ctx: RunContext[Any], *, node: Any) -> Any:
        """Queues a nudge for the request that carries the tools' results. Returns the node."""
        if isinstance(node, ModelRequestNode) and (line := await self._turn.nudge()):
            ctx.enqueue(line)
        return node

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Returns the request, with a lower `max_tokens` if gating calls for one."""
        given = request_context.model_settings or {}
        settings = {**(request_context.model.settings or {}), **given}
        # Structured output is of no use in part, and once it is streamed it cannot be asked again.
        at_risk = request_context.streaming and not _wants_prose(request_context)
        limit = None if at_risk else await self._turn.gate(settings.get("max_tokens"), settings)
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
        self._turn.used(_tokens(response.usage))
        is_prose = response.text and not response.tool_calls and _wants_prose(request_context)
        if self._gated and response.finish_reason == "length" and not is_prose:
            self._turn.lift_gate()
            if not (request_context.streaming and response.text):  # that may be the final answer
                raise RetryModelRequest
        return response

    async def on_tool_validate_error(
        self, ctx: RunContext[Any], *, call: ToolCallPart, error: Exception, **_: Any
    ) -> dict[str, Any]:
        """Reports a call with invalid arguments as a failed tool, and raises `error`."""
        self._turn.tool_ended(call.tool_name, call.args, str(error), ok=False)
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
        self._turn.tool_began(_tokens(ctx.usage))
        try:
            with self._turn.enclosing():
                result = await handler(args)
        except (ApprovalRequired, CallDeferred):
            raise
        except Exception as error:
            self._turn.tool_ended(call.tool_name, args, str(error), ok=False)
            raise
        finally:
            self._turn.tool_over(_tokens(ctx.usage))
        self._turn.tool_ended(call.tool_name, args, result, ok=True)
        return result

    def _use(self, link: Link) -> None:
        self._link, self._instructions = link, link.instructions
        self._toolset = FunctionToolset[Any]([_tool(link, tool) for tool in link.tools])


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
            texts.append(text_of(part.content))
    return texts


def _in_mid_turn(ctx: RunContext[Any]) -> bool:
    parts = [part for message in ctx.messages[-2:] for part in message.parts]
    before = parts[-2] if ctx.prompt is None and len(parts) > 1 else None
    return isinstance(before, UserPromptPart | ToolReturnPart | RetryPromptPart)


def _message_of(ctx: RunContext[Any]) -> str | None:
    """The prompt. Chat front ends give none, and end the history with the user's message."""
    prompt = ctx.prompt
    if prompt is None and ctx.messages and isinstance(last := ctx.messages[-1], ModelRequest):
        prompt = next((p.content for p in last.parts[::-1] if isinstance(p, UserPromptPart)), None)
    if prompt is None or isinstance(prompt, str):
        return prompt
    return text_of([part.content if isinstance(part, TextContent) else part for part in prompt])
