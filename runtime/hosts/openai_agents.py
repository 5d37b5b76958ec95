"""Adds a being to the OpenAI Agents SDK: `Runner(being)` stands in for its `Runner`.

The SDK's hooks miss a run that raises or is cancelled, so the run itself is wrapped.
"""

# ruff: noqa: E402
from vagus.config.extras import require

require("agents", "openai-agents")

import asyncio
import copy
import dataclasses
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import aclosing, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import agents
from agents import (
    Agent,
    FunctionTool,
    RunConfig,
    RunContextWrapper,
    RunResult,
    RunResultStreaming,
    RunState,
)
from agents import tool as sdk
from agents.run_config import CallModelData, ModelInputData, ToolErrorFormatterArgs

from vagus.api import tools as ours
from vagus.api.blocking import AnyBeing
from vagus.hosts.adapter import (
    Binding,
    Link,
    Message,
    MessageDetails,
    Run,
    text_of,
)
from vagus.hosts.joining import joined, with_text
from vagus.hosts.openai_gating import GatedModel, tokens_of
from vagus.hosts.retries import id_of
from vagus.live.waiters import finish

__all__ = ["Runner"]

Input = str | list[agents.TResponseInputItem] | RunState[Any]
SERVER_MANAGED = ("conversation_id", "previous_response_id", "auto_previous_response_id")
T = TypeVar("T")
_current: ContextVar["_Hooks"] = ContextVar("vagus_hooks")


class Runner:
    """Takes the arguments of `agents.Runner`. The caller's hooks and run config still apply.

    `tools` names those to offer, by default all. They go to the starting agent; give `runner.tools`
    to any other agent that should have them. Inputs are human if `source` is `user`.

    `being` may be a function from a run's `RunContextWrapper` to its being. `message` is a function
    from the same to any of `speaker`, `addressed`, `tone`, `feeling` and `key`. `failed` says
    whether what a tool returned is a failure.
    """

    def __init__(
        self,
        being: AnyBeing | Callable[[RunContextWrapper[Any]], AnyBeing],
        *,
        tools: Iterable[str] | None = None,
        source: str = "user",
        message: Callable[[RunContextWrapper[Any]], MessageDetails] | None = None,
        failed: Callable[[Any], object] | None = None,
    ) -> None:
        self._binding = Binding(being, tools, source, message, failed)
        self.tools = _tools(self._binding.fixed) if self._binding.fixed else []

    async def run(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        """Runs the agent as one turn. Returns and raises what `agents.Runner.run` does."""
        with (await self._start(input, options)).under_way(starting_agent) as (hooks, agent):
            result = await agents.Runner.run(agent, hooks.input, **hooks.options)
        hooks.end(result)
        return result

    def run_sync(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        """The blocking form of `run`."""
        with finish(self._start(input, options)).under_way(starting_agent) as (hooks, agent):
            result = agents.Runner.run_sync(agent, hooks.input, **hooks.options)
        hooks.end(result)
        return result

    def run_streamed(
        self, starting_agent: Agent[Any], input: Input, **options: Any
    ) -> RunResultStreaming:
        """Starts the agent and returns its streaming result. The turn ends with the run."""
        with finish(self._start(input, options)).under_way(starting_agent) as (hooks, agent):
            result = agents.Runner.run_streamed(agent, hooks.input, **hooks.options)
        task, events = result.run_loop_task, result.stream_events
        assert task
        task.add_done_callback(
            lambda _: hooks.end(result if task.cancelled() else task.exception() or result)
        )

        # The stream can end a moment before its task does, and the reader may look at once.
        async def stream_events() -> AsyncIterator[agents.StreamEvent]:
            try:
                async with aclosing(events()) as stream:  # type: ignore[type-var]
                    async for event in stream:
                        yield event
            except (Exception, asyncio.CancelledError) as error:
                hooks.end(error)
                raise
            hooks.end(result)

        result.stream_events = stream_events  # type: ignore[method-assign]
        return result

    async def _start(self, input: Input, options: dict[str, Any]) -> "_Hooks":
        binding, given = self._binding, options.get("context")
        context = given if isinstance(given, RunContextWrapper) else RunContextWrapper(given)
        link = await binding.link(context)
        hooks = _Hooks(binding, link, self.tools if binding.fixed else _tools(link), input, options)
        hooks.run.tally = context.usage
        await hooks.start(binding.details(context))
        return hooks


def _kept_by_server(input: Input, options: dict[str, Any]) -> dict[str, Any]:
    """The options by which the server keeps the history. A run's state remembers its own."""
    state = input.to_json(context_serializer=lambda _: {}) if isinstance(input, RunState) else {}
    return {
        name: value for name in SERVER_MANAGED if (value := options.get(name) or state.get(name))
    }


class _Hooks(agents.RunHooks[Any]):
    """One run's hooks, input filter and error formatter. Each passes on to the caller's.

    Lines enter the run as its input, first and live, so the SDK itself keeps them in its history.
    """

    def __init__(
        self,
        binding: Binding[RunContextWrapper[Any]],
        link: Link,
        tools: list[FunctionTool],
        input: Input,
        options: dict[str, Any],
    ) -> None:
        config = options.get("run_config") or RunConfig()
        self._config = RunConfig(**config) if isinstance(config, dict) else config
        self._hooks = options.get("hooks") or agents.RunHooks()
        for name in ("on_agent_end", "on_handoff", "on_llm_start"):
            setattr(self, name, getattr(self._hooks, name))
        self.tools, self.input = tools, input
        self.options: dict[str, Any] = options | {"hooks": self}
        self.failed: set[str | None] = set()
        self.text: str | None = None  # the caller's input, if it was text and lines were added
        self.lines: list[str] = []
        self._calls_left = 0  # of the latest response
        self._running: list[tuple[str, Any]] = []  # each tool's name and context
        self.agent: Agent[Any] | None = None  # the one that has the word
        self.first: Agent[Any] | None = None  # the caller's, which is lent the being's tools
        self._queue = self._config.input_queue or agents.RunInputQueue()
        session, kept = options.get("session"), _kept_by_server(input, options)
        self._sees_history = not kept
        # Where OpenAI keeps or compacts the history, the SDK must send just what it has stored.
        self._joins = not (kept or agents.is_openai_responses_compaction_aware_session(session))
        stored = getattr(session, "session_id", None)
        conversation = stored or kept.get("conversation_id") or self._config.group_id
        self.run = Run(binding, link, conversation)

    async def start(self, details: MessageDetails) -> None:
        """Starts the turn, and adds its lines to the input."""
        given = self.input
        items = [_as_users(given)] if isinstance(given, str) else given
        if not (isinstance(items, list) and items and _is_users(items[-1])):
            await self.run.start()
            return
        is_whole = self._sees_history and not self.options.get("session")
        self._sees_history = self._sees_history and not is_whole
        in_mid_turn = len(items) > 1 and (_is_users(items[-2]) or _is_tools(items[-2]))
        message = Message(_users_text(items[-1]), self._id_of(items, is_whole), in_mid_turn)
        history, said = (_users_texts(items), _said(items)) if is_whole else (None, None)
        if lines := await self.run.start(message, details, history, said):
            self.text, self.lines = given if isinstance(given, str) else None, lines
            self.input = [*items, *map(_as_users, lines)]

    @contextmanager
    def under_way(self, agent: Agent[Any]) -> Iterator[tuple["_Hooks", Agent[Any]]]:
        """Yields itself, and the agent with the being's tools. An error ends the turn."""
        token, config = _current.set(self), self._config
        try:
            self.options["run_config"] = dataclasses.replace(
                config,
                call_model_input_filter=self._filter,
                tool_error_formatter=self._format,
                input_queue=self._queue,
                input_guardrails=config.input_guardrails
                and _sparing_lines(config.input_guardrails),
                model=config.model and self._gated(agent, config.model),
            )
            with self.run.enclosing():
                yield self, self._equip(agent, resumed=isinstance(self.input, RunState))
        except BaseException as error:
            self.end(error)
            raise
        finally:
            _current.reset(token)

    def _id_of(self, items: list[Any], is_whole: bool) -> str | None:
        """The last message's own id, or that of the response before it, or that of the workflow."""
        if id := items[-1].get("id"):
            return str(id)
        if response := self.options.get("previous_response_id"):
            return id_of(response)
        if any(isinstance(item, dict) and item.get("id") for item in items):
            return id_of(items)  # as a whole, since Chat Completions gives all items one id
        trace = self._config.trace_id or getattr(agents.get_current_trace(), "trace_id", "no-op")
        return id_of(trace, items) if is_whole and trace != "no-op" else None

    def end(self, outcome: RunResult | RunResultStreaming | BaseException) -> None:
        for _, context in self._running:
            self.run.tool_over(tokens_of(context.usage))
        if isinstance(outcome, Exception) and self._running:  # a tool's error ended the run
            self.run.tool_ended(self._running[0][0], None, None, ok=False)
        if isinstance(outcome, BaseException):
            self.run.end(ok=False)
        elif outcome.interruptions or outcome.checkpoint_reason:
            self.run.end(paused=True)
        else:  # A stream that was cancelled just ends.
            self.run.end(ok=isinstance(outcome, RunResult) or outcome.final_output is not None)

    async def on_agent_start(self, context: Any, agent: Any) -> None:
        if agent is not self.agent:
            _lend_tools(agent)
        self.agent = agent
        _watch_servers(agent)
        await self._hooks.on_agent_start(context, agent)

    async def on_llm_end(self, context: Any, agent: Any, response: agents.ModelResponse) -> None:
        self.run.used(tokens_of(response.usage))
        self._calls_left = sum(item.type == "function_call" for item in response.output)
        await self._hooks.on_llm_end(context, agent, response)

    async def on_tool_start(self, context: Any, agent: Any, tool: agents.Tool) -> None:
        self._running.append((tool.name, context))
        self.run.tally = context.usage
        self.run.tool_began(tokens_of(context.usage))
        await self._hooks.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: Any, agent: Any, tool: agents.Tool, result: Any) -> None:
        call, arguments = (
            getattr(context, name, None) for name in ("tool_call_id", "tool_arguments")
        )
        if started := next((one for one in self._running if one[0] == tool.name), None):
            self._running.remove(started)
            self.run.tool_over(tokens_of(context.usage))
        # A computer's or a shell's hook has no arguments, and like results do not make a loop.
        compared = (None, None) if arguments is None else (arguments, result)
        self.run.tool_ended(tool.name, *compared, ok=call not in self.failed)
        self.failed.discard(call)
        await self._nudge(agent)
        await self._hooks.on_tool_end(context, agent, tool, result)

    async def _nudge(self, agent: Agent[Any] | None) -> None:
        """It follows the last of a response's calls, as a pause for one of them would lose it.

        Where a tool's result may end the run, live input would prolong it.
        """
        self._calls_left -= 1
        goes_on = agent is not None and agent.tool_use_behavior == "run_llm_again"
        if goes_on and self._calls_left <= 0 and (line := await self.run.nudge()):
            self.lines.append(line)
            with suppress(agents.UserError):  # the caller has filled the queue
                self._queue.add_input(line)

    def _equip(self, agent: Agent[Any], resumed: bool) -> Agent[Any]:
        self.agent = self.first = agent
        _watch_servers(agent)
        if resumed or agent.handoffs:
            _lend_tools(agent)
        names = {tool.name for tool in agent.tools}
        fields = {
            "tools": [*map(_watched, agent.tools), *(t for t in self.tools if t.name not in names)],
            "input_guardrails": _sparing_lines(agent.input_guardrails),
            "model": agent.model if self._config.model else self._gated(agent, agent.model),
        }
        changed = {name: new for name, new in fields.items() if new != getattr(agent, name)}
        return agent.clone(**changed) if changed else agent

    def _gated(self, agent: Agent[Any], model: str | agents.Model | None) -> Any:
        limit = agent.model_settings.resolve(self._config.model_settings).max_tokens
        if not (limit and self.run.gates) or isinstance(model, GatedModel):
            return model
        if not isinstance(model, agents.Model):
            model = self._config.model_provider.get_model(model)
        return GatedModel(model)

    async def _filter(self, data: CallModelData[Any]) -> ModelInputData:
        theirs = self._config.call_model_input_filter
        given = await _result(theirs(data)) if theirs else data.model_data
        if data.agent is not self.agent:  # an agent that is a tool inherits the run's config
            return given
        if self._sees_history and self.run.turn:  # a session's history is first seen here
            self._sees_history = False
            self.run.turn.saw(_users_texts(given.input))
        link = self.run.link
        has_tools = (data.agent is self.first and _is_ours(data.agent.get_all_tools)) or any(
            t.name in link.own for t in data.agent.tools
        )
        instructions = [
            given.instructions,
            link.instructions if has_tools else link.bare_instructions,
        ]
        items = given.input
        if self._joins:
            items = joined(items, _users_text, link.being.is_line, _extended)
        return ModelInputData(items, "\n\n".join(filter(None, instructions)))

    async def _format(self, error: ToolErrorFormatterArgs[Any]) -> str | None:
        if error.kind == "tool_exception":
            self.failed.add(error.call_id)
        elif error.kind == "tool_not_found":
            self.run.tool_ended(error.tool_name, None, None, ok=False)
            await self._nudge(self.agent)
        theirs = self._config.tool_error_formatter
        return await _result(theirs(error)) if theirs else None


def _tools(link: Link) -> list[FunctionTool]:
    def tool_of(tool: ours.Tool) -> FunctionTool:
        async def answer(_: object, arguments: str) -> str:
            # A result's `last_agent` keeps its tools, and may next be run for another being.
            hooks = _current.get(None)
            return await (hooks.run.link if hooks else link).answer(tool.name, arguments)

        return FunctionTool(tool.name, tool.description, tool.strict_parameters, answer)

    return [tool_of(tool) for tool in link.tools]


def _lend_tools(agent: Agent[Any]) -> None:
    """A handoff back, or a state from JSON, leads to the caller's own agent and not to our copy.

    So that agent lists the being's tools too, but only while it has the word in a run of ours.
    Any other agent that is handed the word only has its own tools watched.
    """
    if not _is_ours(agent.get_all_tools):
        agent.get_all_tools = partial(_with_run_tools, agent, agent.get_all_tools)  # type: ignore[method-assign]


async def _with_run_tools(agent: Agent[Any], theirs: Any, *given: Any, **named: Any) -> Any:
    tools, hooks = await theirs(*given, **named), _current.get(None)
    if hooks is None or hooks.agent is not agent:
        return tools
    names, lent = {tool.name for tool in tools}, hooks.tools if agent is hooks.first else ()
    return [*map(_watched, tools), *(tool for tool in lent if tool.name not in names)]


def _sparing_lines(guardrails: list[agents.InputGuardrail[Any]]) -> list[Any]:
    """Guardrails that judge what the user wrote, as if the being had added nothing."""
    return [
        one
        if _is_ours(one.guardrail_function)
        else dataclasses.replace(
            one, guardrail_function=partial(_judge, one.guardrail_function), name=one.get_name()
        )
        for one in guardrails
    ]


async def _judge(theirs: Any, context: Any, agent: Any, input: Any) -> Any:
    if (hooks := _current.get(None)) and isinstance(input, list):
        # Only what this run added is hidden, as a user can type a line's prefix too.
        kept = [
            item for item in input if not (_is_users(item) and item.get("content") in hooks.lines)
        ]
        if not kept:
            return agents.GuardrailFunctionOutput(None, tripwire_triggered=False)
        input = hooks.text if hooks.text is not None and kept == [_as_users(hooks.text)] else kept
    return await _result(theirs(context, agent, input))


def _watched(tool: agents.Tool) -> agents.Tool:
    """The run's formatter hears of no timeout, nor of an error that a tool formats for itself."""
    if not isinstance(tool, FunctionTool):
        return tool
    on_error = sdk.resolve_function_tool_failure_error_function(tool)
    if on_error and on_error is not sdk.default_tool_error_function and not _is_ours(on_error):
        tool = copy.copy(tool)
        sdk.set_function_tool_failure_error_function(tool, partial(_note_failure, on_error))
    if tool.timeout_seconds and not _is_ours(on_timeout := tool.timeout_error_function):
        tool = copy.copy(tool)
        tool.timeout_error_function = partial(_note_failure, on_timeout or (lambda _, e: str(e)))
    return tool


def _note_failure(theirs: Any, context: RunContextWrapper[Any], error: Exception) -> Any:
    if hooks := _current.get(None):
        hooks.failed.add(getattr(context, "tool_call_id", None))
    return theirs(context, error)


def _watch_servers(agent: Agent[Any]) -> None:
    """The SDK shows an MCP result's `isError` only to its server's extractor of custom data."""
    for server in agent.mcp_servers:
        if not _is_ours(theirs := getattr(server, "custom_data_extractor", None)):
            server.custom_data_extractor = partial(_note_mcp_result, theirs)


def _note_mcp_result(theirs: Any, result: Any) -> Any:
    if result.is_error and (hooks := _current.get(None)):
        hooks.failed.add(getattr(result.run_context, "tool_call_id", None))
    return theirs(result) if theirs else None


def _is_ours(function: object) -> bool:
    return isinstance(function, partial) and function.func.__module__ == __name__


def _users_texts(items: Iterable[Any]) -> list[str]:
    """Those that the model still sees, which a compaction puts an end to."""
    texts: list[str] = []
    for item in items:
        if _is_users(item):
            texts.append(_users_text(item))
        elif isinstance(item, dict) and item.get("type") == "compaction":
            texts.clear()
    return texts


def _said(items: Iterable[Any]) -> list[tuple[bool, str]]:
    spoken = (i for i in items if isinstance(i, dict) and i.get("role") in ("user", "assistant"))
    return [(_is_users(item), text_of(item.get("content"))) for item in spoken]


def _users_text(item: Any) -> str:
    return text_of(item.get("content")) if _is_users(item) else ""


def _extended(item: Any, line: str) -> Any:
    if _is_users(item):
        return item | {"content": with_text(item["content"], line, "input_text")}
    if _is_tools(item) and item["type"] in ("function_call_output", "custom_tool_call_output"):
        return item | {"output": with_text(item["output"], line, "input_text")}
    return None


def _is_users(item: object) -> bool:
    return isinstance(item, dict) and item.get("role") == "user"


def _is_tools(item: object) -> bool:
    return isinstance(item, dict) and str(item.get("type")).endswith("_output")


def _as_users(text: str) -> agents.TResponseInputItem:
    return {"role": "user", "content": text}


async def _result(value: Awaitable[T] | T) -> T:
    return await value if inspect.isawaitable(value) else value
