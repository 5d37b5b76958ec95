"""Adds a being to the OpenAI Agents SDK: `Runner(being)` stands in for its `Runner`.

The SDK's hooks miss a run that raises or is cancelled, so the run itself is wrapped.
"""

# ruff: noqa: E402
from vagus.config.extras import require

require("agents", "openai-agents")

import copy
import dataclasses
import inspect
from collections.abc import AsyncIterator, Awaitable, Iterable, Iterator
from contextlib import aclosing, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import agents
from agents import Agent, FunctionTool, RunConfig, RunContextWrapper, RunResult, RunResultStreaming
from agents import tool as sdk
from agents.run_config import CallModelData, ModelInputData, ToolErrorFormatterArgs

from vagus.api import tools as ours
from vagus.hosts.adapter import AnyBeing, Link, Turn, text_of

__all__ = ["Runner"]

Input = str | list[agents.TResponseInputItem] | agents.RunState[Any]
T = TypeVar("T")
_current: ContextVar["_Run"] = ContextVar("vagus_run")


class Runner:
    """Takes the arguments of `agents.Runner`. The caller's hooks and run config still apply.

    `tools` names those to offer, by default all. They go to a copy of the starting agent; give
    `runner.tools` to any agent that should have them after a handoff. Inputs are human if `source`
    is `user`.
    """

    def __init__(
        self, being: AnyBeing, *, tools: Iterable[str] | None = None, source: str = "user"
    ) -> None:
        self._link = Link(being, tools, source)
        self.tools = [self._tool(tool) for tool in self._link.tools]

    async def run(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        """Runs the agent as one turn. Returns and raises what `agents.Runner.run` does."""
        with _Run(self._link, input, options).starting() as run:
            result = await agents.Runner.run(self._equip(starting_agent), input, **run.options)
        run.end()
        return result

    def run_sync(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        """The blocking form of `run`."""
        with _Run(self._link, input, options).starting() as run:
            result = agents.Runner.run_sync(self._equip(starting_agent), input, **run.options)
        run.end()
        return result

    def run_streamed(
        self, starting_agent: Agent[Any], input: Input, **options: Any
    ) -> RunResultStreaming:
        """Starts the agent and returns its streaming result. The turn ends with the run."""
        with _Run(self._link, input, options).starting() as run:
            result = agents.Runner.run_streamed(self._equip(starting_agent), input, **run.options)
        task, events = result.run_loop_task, result.stream_events
        assert task
        task.add_done_callback(lambda _: run.end(None if task.cancelled() else task.exception()))

        # The stream can end a moment before its task does, and the reader may look at once.
        async def stream_events() -> AsyncIterator[agents.StreamEvent]:
            try:
                async with aclosing(events()) as stream:  # type: ignore[type-var]
                    async for event in stream:
                        yield event
            except Exception as error:
                run.end(error)
                raise
            run.end()

        result.stream_events = stream_events  # type: ignore[method-assign]
        return result

    def _equip(self, agent: Agent[Any]) -> Agent[Any]:
        names = {tool.name for tool in agent.tools}
        tools = [*map(_watched, agent.tools), *(t for t in self.tools if t.name not in names)]
        return agent if tools == agent.tools else agent.clone(tools=tools)

    def _tool(self, tool: ours.Tool) -> FunctionTool:
        async def answer(_: object, arguments: str) -> str:
            return await self._link.answer(tool.name, arguments)

        return FunctionTool(
            tool.name, tool.description, tool.parameters, answer, strict_json_schema=False
        )


class _Run(agents.RunHooks[Any]):
    """One run's hooks, input filter and error formatter. Each passes on to the caller's."""

    def __init__(self, link: Link, input: Input, options: dict[str, Any]) -> None:
        config = options.get("run_config") or RunConfig()
        self._config = RunConfig(**config) if isinstance(config, dict) else config
        self._hooks = options.get("hooks") or agents.RunHooks()
        for name in ("on_agent_end", "on_handoff", "on_llm_start"):
            setattr(self, name, getattr(self._hooks, name))
        config = dataclasses.replace(
            self._config, call_model_input_filter=self._filter, tool_error_formatter=self._format
        )
        self.options: dict[str, Any] = options | {"hooks": self, "run_config": config}
        self.failed: set[str | None] = set()
        self._running: list[str] = []
        self._link, self._agent = link, None
        stored = getattr(options.get("session"), "session_id", None)
        self._turn = Turn(link, stored or options.get("conversation_id") or config.group_id)
        if isinstance(input, str):
            self._turn.hear(input)
        elif isinstance(input, list) and input and _is_users(input[-1]):
            self._turn.hear(text_of(input[-1].get("content")))

    @contextmanager
    def starting(self) -> Iterator["_Run"]:
        token = _current.set(self)
        try:
            yield self
        except BaseException as error:
            self.end(error)
            raise
        finally:
            _current.reset(token)

    def end(self, error: BaseException | None = None) -> None:
        if isinstance(error, Exception) and self._running:  # a tool's error ended the run
            self._turn.tool_ended(self._running[0], ok=False)
        self._turn.end()

    async def on_agent_start(self, context: Any, agent: Any) -> None:
        self._agent = agent
        await self._hooks.on_agent_start(context, agent)

    async def on_llm_end(self, context: Any, agent: Any, response: agents.ModelResponse) -> None:
        usage = response.usage
        cached = usage.input_tokens_details.cached_tokens
        self._turn.used(usage.input_tokens, usage.output_tokens, cached)
        await self._hooks.on_llm_end(context, agent, response)

    async def on_tool_start(self, context: Any, agent: Any, tool: agents.Tool) -> None:
        self._running.append(tool.name)
        await self._hooks.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: Any, agent: Any, tool: agents.Tool, result: Any) -> None:
        call = getattr(context, "tool_call_id", "")
        if tool.name in self._running:
            self._running.remove(tool.name)
        self._turn.tool_ended(tool.name, ok=call not in self.failed)
        self.failed.discard(call)
        await self._hooks.on_tool_end(context, agent, tool, result)

    async def _filter(self, data: CallModelData[Any]) -> ModelInputData:
        theirs = self._config.call_model_input_filter
        given = await _result(theirs(data)) if theirs else data.model_data
        if data.agent is not self._agent:  # an agent that is a tool inherits the run's config
            return given
        await self._turn.fetch_line()
        items = self._turn.with_line(given.input, _is_users, _as_users)
        instructions = "\n\n".join(filter(None, [given.instructions, self._link.instructions]))
        return ModelInputData(items, instructions)

    async def _format(self, error: ToolErrorFormatterArgs[Any]) -> str | None:
        if error.kind == "tool_exception":
            self.failed.add(error.call_id)
        elif error.kind == "tool_not_found":
            self._turn.tool_ended(error.tool_name, ok=False)
        theirs = self._config.tool_error_formatter
        return await _result(theirs(error)) if theirs else None


def _watched(tool: agents.Tool) -> agents.Tool:
    """The run's formatter hears of no timeout, nor of an error that a tool formats for itself."""
    if not isinstance(tool, FunctionTool):
        return tool
    on_error = sdk.resolve_function_tool_failure_error_function(tool)
    if on_error and on_error is not sdk.default_tool_error_function and not _notes(on_error):
        tool = copy.copy(tool)
        sdk.set_function_tool_failure_error_function(tool, partial(_note_failure, on_error))
    if tool.timeout_seconds and not _notes(on_timeout := tool.timeout_error_function):
        tool = copy.copy(tool)
        tool.timeout_error_function = partial(_note_failure, on_timeout or (lambda _, e: str(e)))
    return tool


def _note_failure(theirs: Any, context: RunContextWrapper[Any], error: Exception) -> Any:
    if run := _current.get(None):
        run.failed.add(getattr(context, "tool_call_id", None))
    return theirs(context, error)


def _notes(function: object) -> bool:
    return isinstance(function, partial) and function.func is _note_failure


def _is_users(item: object) -> bool:
    return isinstance(item, dict) and item.get("role") == "user"


def _as_users(text: str) -> agents.TResponseInputItem:
    return {"role": "user", "content": text}


async def _result(value: Awaitable[T] | T) -> T:
    return await value if inspect.isawaitable(value) else value
