"""The mode `gate`, through each framework, over a model that notes its limit and may be cut."""

import asyncio

import agents
import pydantic_ai
import pytest
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import vagus
from vagus.hosts import langchain, openai_agents
from vagus.hosts import pydantic_ai as pydantic_host
from vagus.hosts.gating import gated
from vagus.testing import World

PROSE, CUT_PROSE, CUT_CALL = "prose", "cut prose", "cut call"
HALF_A_CALL = '{"text": "ab'


def write(text: str) -> str:
    """Writes a file."""
    raise AssertionError("a call that was cut short was carried out")


async def pydantic_limits(being, limit, replies):
    limits = []

    def respond(messages, info):
        limits.append((info.model_settings or {}).get("max_tokens"))
        reply = next(replies)
        part = ToolCallPart("write", HALF_A_CALL) if reply == CUT_CALL else TextPart("done")
        return ModelResponse([part], finish_reason="stop" if reply == PROSE else "length")

    agent = pydantic_ai.Agent(
        FunctionModel(respond), tools=[write], capabilities=[pydantic_host.Vagus(being)]
    )
    result = await agent.run("go", model_settings={"max_tokens": limit} if limit else None)
    return limits, len(result.all_messages())


async def openai_limits(being, limit, replies, stream=False):
    limits = []

    def respond(call):
        limits.append(call.model_settings.max_tokens)
        if (reply := next(replies)) == CUT_CALL:
            return ModelStep([function_call("write", HALF_A_CALL, call_id="1")])
        if isinstance(reply, Exception):
            raise reply
        used = limits[-1] if reply == CUT_PROSE else 1
        return ModelStep([assistant_message("done")], agents.Usage(1, output_tokens=used))

    agent = agents.Agent(
        "writer",
        model=ScriptedModel([ModelStep.respond(respond)] * 3),
        model_settings=agents.ModelSettings(max_tokens=limit),
        tools=[agents.function_tool(write, failure_error_function=None)],
    )
    runner = openai_agents.Runner(being)
    result = runner.run_streamed(agent, "go") if stream else await runner.run(agent, "go")
    if stream:
        assert [event async for event in result.stream_events()]
    assert agent.model_settings.max_tokens == limit
    return limits, len(result.to_input_list())


async def openai_streamed_limits(being, limit, replies):
    return await openai_limits(being, limit, replies, stream=True)


async def langchain_limits(being, limit, replies):
    limits = []

    class Model(GenericFakeChatModel):
        max_tokens: int | None = None

        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *given, **named):
            limits.append(self.max_tokens)
            reply = next(replies)
            # Anthropic's half of a call is valid JSON.
            calls = [{"name": "write", "args": {"text": "ab"}, "id": "1"}] * (reply == CUT_CALL)
            ended = {"stop_reason": "end_turn" if reply == PROSE else "max_tokens"}
            answer = AIMessage("done", tool_calls=calls, response_metadata=ended)
            return GenericFakeChatModel(messages=iter([answer]))._generate(messages)

    model = Model(messages=iter([]), max_tokens=limit)
    agent = create_agent(model, [write], middleware=[langchain.Vagus(being)])
    result = await agent.ainvoke({"messages": [("user", "go")]})
    assert model.max_tokens == limit
    return limits, len(result["messages"])


def run(host, limit, replies, mode="gate", energy=0.1):
    async def main():
        config = vagus.Config(hormone={"mode": mode, "energy_start": energy})
        async with World(config=config).open_being() as being:
            await being.prompt_line()
            return await host(being, limit, iter(replies))

    return asyncio.run(main())


every_host = pytest.mark.parametrize(
    "host", [pydantic_limits, openai_limits, openai_streamed_limits, langchain_limits]
)


@every_host
@pytest.mark.parametrize(
    ("limit", "settings", "sent"),
    [
        (8_000, {}, 5_000),
        (8_000, {"energy": 0}, 2_000),
        (8_000, {"energy": 0.2}, 8_000),
        (8_000, {"mode": "inject"}, 8_000),
        (1_200, {}, 1_024),
        (500, {}, 500),
        (None, {}, None),
    ],
    ids=str,
)
def test_the_hosts_own_limit_is_lowered_down_to_the_floor(host, limit, settings, sent):
    assert run(host, limit, [PROSE], **settings)[0] == [sent]


@every_host
def test_a_call_that_was_cut_is_asked_for_again_and_leaves_no_trace(host, caplog):
    _, messages = run(host, 8_000, [PROSE])
    assert run(host, 8_000, [CUT_CALL, PROSE]) == ([5_000, 8_000], messages)
    assert "gating cut a response short" in caplog.text


@every_host
def test_prose_that_was_cut_stands(host):
    assert run(host, 8_000, [CUT_PROSE])[0] == [5_000]


@pytest.mark.parametrize("host", [openai_limits, openai_streamed_limits])
def test_the_error_that_openai_makes_of_a_cut_does_not_end_the_run(host):
    incomplete = agents.ModelBehaviorError("response.incomplete")
    assert run(host, 8_000, [incomplete, PROSE])[0] == [5_000, 8_000]


@pytest.mark.parametrize(
    ("settings", "limit"),
    [
        ({"anthropic_thinking": {"type": "enabled", "budget_tokens": 12_000}}, 14_000),
        ({"extra_args": {"thinking": {"type": "enabled", "budget_tokens": 19_500}}}, 20_000),
        ({"google_thinking_config": {"thinking_budget": 4_000}}, 8_000),
        ({"thinking_budget": 0}, 5_000),
        ({"thinking_budget": -1}, 20_000),
        ({"thinking": {"type": "adaptive"}}, 20_000),
        ({"thinking": {"type": "disabled"}}, 5_000),
        ({"thinking": True}, 20_000),
        ({"reasoning": {"effort": "high"}}, 20_000),
        ({"reasoning": {"effort": "none", "summary": None}, "thinking_budget": None}, 5_000),
    ],
    ids=str,
)
def test_thinking_keeps_all_its_room(settings, limit):
    assert gated(20_000, 0.25, 1_024, settings) == limit
