"""The same agent in each framework, with that framework's real client, on the strict model."""

import asyncio
import functools
import inspect

import agents
import openai
import pydantic_ai
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import vagus
from tests.strict_model import Call, serving
from vagus.hosts import langchain, openai_agents
from vagus.hosts import pydantic_ai as pydantic_host
from vagus.testing import World

SYSTEM = "You are a careful engineer."
PASS, FAIL = Call("check", {"passes": True}), Call("check", {"passes": False})
DEPLOY, HANG = Call("deploy", {}), Call("hang", {})


class Wired:
    """`say` runs the agent, and approves each call of `deploy` in a run of its own.

    `texts` gives what a chat's history has in the user's role.
    """

    def __init__(self, being, model, client, **options):
        self.hanging, self.approvals, self.chats = asyncio.Event(), 0, {}

        def check(passes: bool) -> dict:
            """Returns its failure as a value."""
            return {"exit_code": 0 if passes else 1}

        def deploy() -> str:
            """Needs an approval."""
            return "nothing changed"

        async def hang() -> str:
            """Never returns."""
            self.hanging.set()
            return await asyncio.Future()

        self.build(being, model, client, options, check, deploy, hang)


class PydanticAI(Wired):
    def build(self, being, model, client, options, check, deploy, hang):
        self.agent = pydantic_ai.Agent(
            OpenAIChatModel("strict", provider=OpenAIProvider(openai_client=client)),
            instructions=SYSTEM,
            output_type=[str, pydantic_ai.DeferredToolRequests],
            tools=[check, pydantic_ai.Tool(deploy, requires_approval=True), hang],
            capabilities=[pydantic_host.Vagus(being, **options)],
        )

    async def say(self, text, chat=None, stream=False):
        history, approved = self.chats.get(chat), None
        while True:
            given = {"message_history": history, "deferred_tool_results": approved}
            given["conversation_id"] = chat
            if stream:
                async with self.agent.run_stream(text, **given) as result:
                    output = await result.get_output()
            else:
                output = (result := await self.agent.run(text, **given)).output
            history = result.all_messages()
            if isinstance(output, str):
                self.chats |= {chat: history} if chat else {}
                return output
            self.approvals += 1
            approvals = {call.tool_call_id: True for call in output.approvals}
            text, approved = None, pydantic_ai.DeferredToolResults(approvals=approvals)

    async def texts(self, chat):
        parts = [part for message in self.chats[chat] for part in message.parts]
        return [part.content for part in parts if part.part_kind == "user-prompt"]


class OpenAIAgents(Wired):
    def build(self, being, model, client, options, check, deploy, hang):
        tool = agents.function_tool
        self.agent = agents.Agent(
            "engineer",
            instructions=SYSTEM,
            model=agents.OpenAIChatCompletionsModel("strict", client),
            tools=[tool(check), tool(deploy, needs_approval=True), tool(hang)],
        )
        self.runner = openai_agents.Runner(being, **options)

    async def say(self, input, chat=None, stream=False):
        if chat and chat not in self.chats:
            self.chats[chat] = agents.SQLiteSession(chat)
        given = {"session": self.chats.get(chat), "max_turns": 50}
        while True:
            if stream:
                result = self.runner.run_streamed(self.agent, input, **given)
                async for _ in result.stream_events():
                    pass
            else:
                result = await self.runner.run(self.agent, input, **given)
            if not result.interruptions:
                return result.final_output
            self.approvals += 1
            input = await agents.RunState.from_json(self.agent, result.to_state().to_json())
            input.approve(*input.get_interruptions())

    async def texts(self, chat):
        items = await self.chats[chat].get_items()
        return [item["content"] for item in items if item.get("role") == "user"]


class LangChain(Wired):
    def build(self, being, model, client, options, *tools):
        self.create = functools.partial(
            create_agent,
            ChatOpenAI(model="strict", base_url=model.url, api_key="none", max_retries=0),
            tools,
            system_prompt=SYSTEM,
            middleware=[
                langchain.Vagus(being, **options),
                HumanInTheLoopMiddleware({"deploy": True}),
            ],
        )
        self.agent, self.forgetful = self.create(checkpointer=InMemorySaver()), self.create()

    async def say(self, text, chat=None, stream=False):
        agent, input = self.agent if chat else self.forgetful, {"messages": [text]}
        config = {"configurable": {"thread_id": chat} if chat else {}}
        while True:
            modes = ["values", "messages"] if stream else ["values"]
            events = [one async for one in agent.astream(input, config, stream_mode=modes)]
            state = [value for mode, value in events if mode == "values"][-1]
            if "__interrupt__" not in state:
                self.chats[chat] = state["messages"]
                return state["messages"][-1].text
            self.approvals += 1
            input = Command(resume={"decisions": [{"type": "approve"}]})

    async def texts(self, chat):
        return [message.text for message in self.chats[chat] if message.type == "human"]


KINDS = [PydanticAI, OpenAIAgents, LangChain]


class Scene:
    def __init__(self, being, model, client):
        self.being, self.model, self._client = being, model, client

    def host(self, kind, being=None, **options):
        return kind(being or self.being, self.model, self._client, **options)

    async def hormone(self):
        return (await self.being.snapshot()).hormone


def with_scene(**settings):
    """Runs a test under asyncio, with a being and a strict model that must refuse nothing."""

    def decorate(test):
        @functools.wraps(test)
        def run(**parameters):
            async def main(model):
                async with (
                    asyncio.timeout(100),
                    World(config=vagus.Config(profile="dsh", **settings)).open_being() as being,
                    openai.AsyncOpenAI(base_url=model.url, api_key="none", max_retries=0) as client,
                ):
                    await test(Scene(being, model, client), **parameters)

            with serving() as model:
                asyncio.run(main(model))
            assert model.refused == []

        _, *others = inspect.signature(test).parameters.values()
        run.__signature__ = inspect.Signature(others)
        del run.__wrapped__
        return run

    return decorate
