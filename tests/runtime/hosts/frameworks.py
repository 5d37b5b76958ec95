"""The same small agent in each framework, over that framework's offline model."""

import asyncio
import json
from itertools import count
from typing import NamedTuple

import agents
import pydantic_ai
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.usage import RequestUsage

from vagus.actors.memory import without_memories
from vagus.actors.wording import PromptSettings, Wording
from vagus.hosts import langchain, openai_agents
from vagus.hosts import pydantic_ai as pydantic_host

WORDING = Wording(PromptSettings(), "en")  # It knows tagged lines too.
SYSTEM = "You are a careful engineer."
READ, WRITTEN, CACHED = 90_000, 10_000, 40_000
GOOD, BAD = ("work", {"ok": True}), ("work", {"ok": False})
EXPLODE, PAUSE = ("explode", {}), ("pause", {})
ids = (f"call-{number}" for number in count())


class BoomError(Exception):
    pass


class Sent(NamedTuple):
    system: str
    messages: list[tuple[str, str]]
    tools: list[str]


def apart(role, text):
    """A message, and then each line that was joined to it, as the history has them."""
    rest, _, last = text.rpartition("\n\n")
    line = without_memories(last)
    if rest and (WORDING.is_line(line) or (last and not line)):
        return [*apart(role, rest), ("user", last)]
    rest, joint, lore = text.partition("\n\n[lorebook]")
    return [(role, rest), ("user", f"[lorebook]{lore}")] if joint else [(role, text)]


class Host:
    """`say(text, *steps)`: the model takes each step, a tool call or an error, and answers."""

    def __init__(self, being, **options):
        self.sent, self._scripts = [], {}
        self.requests = []  # each one's messages, as they would go on the wire
        self.paused, self.resume = asyncio.Event(), asyncio.Event()
        self.build(being, options)

    def script(self, text, *steps):
        self._scripts[text] = list(steps)
        return text

    async def say(self, text, *steps, chat="a", stream=False):
        return await (self.stream if stream else self.run)(self.script(text, *steps), chat)

    def next_step(self, system, messages, tools):
        messages = [one for message in messages for one in apart(*message)]
        self.sent.append(sent := Sent(system, messages, tools))
        latest = next(text for _, text in reversed(sent.messages) if text in self._scripts)
        step = steps.pop(0) if (steps := self._scripts[latest]) else None
        if isinstance(step, Exception):
            raise step
        return step

    def functions(self, failure):
        def work(ok: bool) -> str:
            """Works, or fails in a way that the model is told of."""
            if not ok:
                raise failure("it failed")
            return "it worked"

        def explode() -> str:
            """Fails in a way that ends the run."""
            raise BoomError

        async def pause() -> str:
            """Waits for the test."""
            self.paused.set()
            await self.resume.wait()
            return "resumed"

        return work, explode, pause


class PydanticAI(Host):
    def build(self, being, options):
        self.histories = {}
        self.agent = pydantic_ai.Agent(
            FunctionModel(self._respond, stream_function=self._stream),
            instructions=SYSTEM,
            tools=self.functions(pydantic_ai.ModelRetry),
            retries=50,
            capabilities=[pydantic_host.Vagus(being, **options)],
        )

    def _step(self, messages, info):
        self.requests.append([repr(part) for message in messages for part in message.parts])
        roles = {"user-prompt": "user", "tool-return": "tool", "retry-prompt": "tool"}
        parts = [part for message in messages for part in message.parts]
        seen = [
            (roles.get(part.part_kind, "assistant"), getattr(part, "content", "")) for part in parts
        ]
        seen = [
            (role, "".join(part for part in text if isinstance(part, str))) for role, text in seen
        ]
        return self.next_step(info.instructions, seen, [tool.name for tool in info.function_tools])

    async def _respond(self, messages, info):
        step = self._step(messages, info)
        usage = RequestUsage(input_tokens=READ, output_tokens=WRITTEN, cache_read_tokens=CACHED)
        return ModelResponse([ToolCallPart(*step) if step else TextPart("done")], usage=usage)

    async def _stream(self, messages, info):
        step = self._step(messages, info)
        yield {0: DeltaToolCall(step[0], json.dumps(step[1]))} if step else "done"

    def _in(self, chat):
        return {"message_history": self.histories.get(chat), "conversation_id": chat}

    def _keep(self, result, chat):
        if chat:
            self.histories[chat] = result.all_messages()

    async def run(self, text, chat):
        self._keep(result := await self.agent.run(text, **self._in(chat)), chat)
        return result.output

    def run_sync(self, text):
        try:
            return self.agent.run_sync(text).output
        finally:
            asyncio.get_event_loop().close()

    async def stream(self, text, chat):
        async with self.agent.run_stream(text, **self._in(chat)) as result:
            pieces = [piece async for piece in result.stream_text(delta=True, debounce_by=None)]
        self._keep(result, chat)
        return "".join(pieces)


class OpenAIAgents(Host):
    def build(self, being, options):
        self.sessions = {}
        work, explode, pause = self.functions(ValueError)
        tools = [agents.function_tool(work), agents.function_tool(pause)]
        tools.append(agents.function_tool(explode, failure_error_function=None))
        model = ScriptedModel([ModelStep.respond(self._respond) for _ in range(100)])
        self.agent = agents.Agent("engineer", instructions=SYSTEM, model=model, tools=tools)
        self.runner = openai_agents.Runner(being, **options)

    def _respond(self, call):
        self.requests.append([json.dumps(item, sort_keys=True) for item in call.input])
        seen = [
            ("tool", str(item["output"]))
            if "output" in item
            else ("user", str(item["content"]))
            if item.get("role") == "user"
            else ("assistant", "")
            for item in call.input
        ]
        step = self.next_step(call.system_instructions, seen, [tool.name for tool in call.tools])
        usage = agents.Usage(requests=1, input_tokens=READ, output_tokens=WRITTEN)
        usage.input_tokens_details.cached_tokens = CACHED
        item = function_call(*step, call_id=next(ids)) if step else assistant_message("done")
        return ModelStep([item], usage)

    def _in(self, chat):
        if chat and chat not in self.sessions:
            self.sessions[chat] = agents.SQLiteSession(chat)
        return {"session": self.sessions.get(chat), "max_turns": 50}

    async def run(self, text, chat):
        return (await self.runner.run(self.agent, text, **self._in(chat))).final_output

    def run_sync(self, text):
        try:
            return self.runner.run_sync(self.agent, text).final_output
        finally:
            asyncio.get_event_loop().close()

    async def stream(self, text, chat):
        result = self.runner.run_streamed(self.agent, text, **self._in(chat))
        events = [e.data async for e in result.stream_events() if e.type == "raw_response_event"]
        return "".join(e.delta for e in events if e.type == "response.output_text.delta")


class LangChain(Host):
    def build(self, being, options):
        host, offered = self, []

        class Model(GenericFakeChatModel):
            def bind_tools(self, tools, **_):
                offered[:] = [tool.name for tool in tools]
                return self

            def _generate(self, messages, *given, **named):
                answer = iter([host._respond(messages, list(offered))])
                return GenericFakeChatModel(messages=answer)._generate(messages)

        work, explode, pause = self.functions(ToolException)
        self.tools = [StructuredTool.from_function(work, handle_tool_error=True), explode, pause]
        # The fake model's own streaming drops tool calls and usage.
        self.model = Model(messages=iter([]), disable_streaming=True)
        self.middleware = langchain.Vagus(being, **options)
        self.agent = self.create(self.middleware)
        self.forgetful = self.create(self.middleware, checkpointer=None)

    def create(self, *middleware, **options):
        options = {"system_prompt": SYSTEM, "checkpointer": InMemorySaver()} | options
        return create_agent(self.model, self.tools, middleware=middleware, **options)

    def _respond(self, messages, offered):
        self.requests.append([message.model_dump_json() for message in messages])
        roles = {"human": "user", "ai": "assistant", "tool": "tool"}
        seen = [(roles[message.type], message.text) for message in messages[1:]]
        step = self.next_step(messages[0].content, seen, offered)
        usage = {"input_tokens": READ, "output_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
        usage["input_token_details"] = {"cache_read": CACHED}
        calls = [{"name": step[0], "args": step[1], "id": next(ids)}] if step else []
        return AIMessage("" if step else "done", tool_calls=calls, usage_metadata=usage)

    def asking(self, text, chat):
        return {"messages": [("user", text)]}, {"configurable": {"thread_id": chat} if chat else {}}

    async def run(self, text, chat):
        agent = self.agent if chat else self.forgetful
        return (await agent.ainvoke(*self.asking(text, chat)))["messages"][-1].text

    def run_sync(self, text):
        return self.forgetful.invoke(*self.asking(text, None))["messages"][-1].text

    async def stream(self, text, chat):
        stream = self.agent.astream(*self.asking(text, chat), stream_mode="messages")
        return "".join([message.text async for message, _ in stream if message.type != "tool"])
