"""Adds a being to a Pydantic AI agent: `Agent(model, capabilities=[Vagus(being)])`."""

# ruff: noqa: E402
from vagus.config.extras import require

require("pydantic_ai", "pydantic-ai")

import copy
from collections.abc import Iterable
from typing import Any, Self

from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, Tool, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler, WrapToolExecuteHandler
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred
from pydantic_ai.messages import (
    ModelRequest,
    ModelResponse,
    TextContent,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from vagus.api import tools as ours
from vagus.hosts.adapter import AnyBeing, Link, Turn, text_of

__all__ = ["Vagus"]


class Vagus(AbstractCapability[Any]):
    """`tools` names those to offer, by default all. Prompts are human if `source` is `user`."""

    _turn: Turn  # each run has its own copy of the capability

    def __init__(
        self, being: AnyBeing, *, tools: Iterable[str] | None = None, source: str = "user"
    ) -> None:
        self._link = Link(being, tools, source)
        self._toolset = FunctionToolset[Any]([self._tool(tool) for tool in self._link.tools])

    @classmethod
    def get_serialization_name(cls) -> None:
        """Returns None, because an open being cannot be written into an agent's spec."""
        return

    def get_instructions(self) -> str:
        """Returns the being's standing instructions to the model."""
        return self._link.instructions

    def get_toolset(self) -> FunctionToolset[Any]:
        """Returns the being's tools that this capability offers."""
        return self._toolset

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """Returns a copy for one run, so that concurrent runs keep their turns apart."""
        return copy.copy(self)

    async def wrap_run(
        self, ctx: RunContext[Any], *, handler: WrapRunHandler
    ) -> AgentRunResult[Any]:
        """Makes the run one turn, which ends even if the run raises. Returns the run's result."""
        self._turn = Turn(self._link, ctx.conversation_id)
        try:
            return await handler()
        finally:
            self._turn.end()

    async def before_run(self, ctx: RunContext[Any]) -> None:
        """Tells the being of the user's message, and queues the prompt line if there is one."""
        self._turn.hear(_message_of(ctx))
        await self._turn.fetch_line()
        if self._turn.line:
            ctx.enqueue(self._turn.line)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        """Counts the tokens of the response, and returns it unchanged."""
        usage = response.usage
        self._turn.used(usage.input_tokens, usage.output_tokens, usage.cache_read_tokens)
        return response

    async def on_tool_validate_error(
        self, ctx: RunContext[Any], *, call: ToolCallPart, error: Exception, **_: Any
    ) -> dict[str, Any]:
        """Reports a call with invalid arguments as a failed tool, and raises `error`."""
        self._turn.tool_ended(call.tool_name, ok=False)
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
        try:
            result = await handler(args)
        except (ApprovalRequired, CallDeferred):
            raise
        except Exception:
            self._turn.tool_ended(call.tool_name, ok=False)
            raise
        self._turn.tool_ended(call.tool_name, ok=True)
        return result

    def _tool(self, tool: ours.Tool) -> Tool[Any]:
        async def answer(**arguments: Any) -> str:
            return await self._link.answer(tool.name, arguments)

        return Tool.from_schema(answer, tool.name, tool.description, tool.parameters)


def _message_of(ctx: RunContext[Any]) -> str | None:
    """The prompt. Chat front ends give none, and end the history with the user's message."""
    prompt = ctx.prompt
    if prompt is None and ctx.messages and isinstance(last := ctx.messages[-1], ModelRequest):
        prompt = next((p.content for p in last.parts[::-1] if isinstance(p, UserPromptPart)), None)
    if prompt is None or isinstance(prompt, str):
        return prompt
    return text_of([part.content if isinstance(part, TextContent) else part for part in prompt])
