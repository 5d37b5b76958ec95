"""What the adapters do for a working agent: nudges, history, sub-agents and many beings."""

import asyncio
import json
import sys
from itertools import pairwise

import agents
import pydantic_ai
import pytest
from agents.mcp import MCPServerStdio
from agents.strict_schema import ensure_strict_json_schema
from langchain.agents import create_agent

import vagus
from tests.runtime.hosts.frameworks import (
    BAD,
    GOOD,
    BoomError,
    LangChain,
    OpenAIAgents,
    PydanticAI,
)
from tests.runtime.hosts.twins import PRAISE, lines, with_pair
from vagus.testing import World

every_host = pytest.mark.parametrize("kind", [PydanticAI, OpenAIAgents, LangChain])


def unchanged(requests):
    return all(later[: len(earlier)] == earlier for earlier, later in pairwise(requests))


def with_being(test, **settings):
    async def main():
        async with World(config=vagus.Config(**settings)).open_being() as being:
            await test(being)

    asyncio.run(main())


@every_host
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("profile", ["dsh", "coder", None])
def test_thirty_failures_bring_a_line_by_the_fifth_call_and_history_stays(kind, stream, profile):
    async def test(being):
        host = kind(being)
        await host.say("deploy", *[BAD] * 30, stream=stream)
        assert len(host.sent) == 31
        assert [len(lines(sent)) for sent in host.sent[:5]] == [0, 0, 0, 0, 1]
        (role, _), nudge = host.sent[4].messages[-2:]
        assert role == "tool"
        assert nudge == (
            "user",
            '[hormone] "work" gave the same result 4 times: try another approach',
        )
        assert 2 <= len(lines(host.sent[-1])) <= 4
        await host.say("and now?", GOOD, stream=stream)
        assert host.sent[-2].messages[-1][1].startswith("[hormone] cortisol")
        await host.say("bye", stream=stream)
        assert unchanged(host.requests)
        assert len({sent.system for sent in host.sent}) == 1

    with_being(test, profile=profile, prompt={"style": "tagged"})


@every_host
@with_pair
async def test_a_run_that_raises_earns_no_reward(pair, kind):
    with pytest.raises(BoomError):
        await kind(pair.being).say("deploy", GOOD, BoomError())
    await pair.expect("deploy", True, calls=1, end=False)
    await pair.twin.emit(vagus.TurnEnd(ok=False))
    assert (await pair.agree()).dopamine == 0.1


@every_host
def test_each_conversation_is_told_once_and_again_if_its_history_is_lost(kind):
    async def test(being):
        host = kind(being)
        for text, chat in [("one", "a"), ("two", "a"), ("three", "b")]:
            await host.say(text, chat=chat)
        assert [len(lines(sent)) for sent in host.sent] == [1, 1, 1]
        host = kind(being)
        await host.say("one", chat="a")
        await host.say("two", chat="a")
        assert len(lines(host.sent[-1])) == 1

    with_being(test, hormone={"energy_start": 0.1})


@every_host
@with_pair
async def test_the_instructions_name_only_the_tools_on_offer(pair, kind):
    for offered in ([], ["dlc_execute"]):
        await (host := kind(pair.being, tools=offered, source="test")).say("hello")
        named = [
            name
            for name in ("sense_", "dlc_execute", "dlc_re", "dlc_get")
            if name in host.sent[0].system
        ]
        assert named == offered
        assert "hint on style" in host.sent[0].system


def delegating(host, delegate):
    """Gives the host's agent the tool `ask`."""

    async def ask() -> str:
        """Asks a sub-agent."""
        return await delegate()

    if isinstance(host, PydanticAI):
        host.agent.tool_plain(ask)
    elif isinstance(host, OpenAIAgents):
        host.agent.tools.append(agents.function_tool(ask))
    else:
        host.tools.append(ask)
        host.agent = host.create(host.middleware)


@every_host
@pytest.mark.parametrize("inner", [PydanticAI, OpenAIAgents, LangChain])
@with_pair
async def test_a_sub_agent_with_the_same_being_costs_tokens_and_is_no_human(pair, kind, inner):
    host, aide = kind(pair.being), inner(pair.being)
    delegating(host, lambda: aide.say(PRAISE, GOOD, chat=None))
    await host.say("build", ("ask", {}))
    await pair.expect("build", True, calls=4)
    assert len(aide.sent) == 2


@every_host
@with_pair
async def test_an_agent_within_a_turn_made_by_hand_is_a_sub_agent(pair, kind):
    async with pair.being.turn("build"):
        await kind(pair.being).say(PRAISE, GOOD)
    await pair.expect("build", calls=2)


@pytest.mark.parametrize("has_being", [False, True])
@with_pair
async def test_pydantic_ai_counts_a_delegate_that_shares_its_usage_once(pair, has_being):
    host = PydanticAI(pair.being)
    aide = host.agent if has_being else pydantic_ai.Agent(host.agent.model)

    @host.agent.tool
    async def ask(ctx: pydantic_ai.RunContext) -> str:
        return (await aide.run(host.script(PRAISE), usage=ctx.usage)).output

    await host.say("build", ("ask", {}))
    await pair.expect("build", True, calls=3)


@with_pair
async def test_langchain_counts_a_sub_agent_that_has_no_being(pair):
    host = LangChain(pair.being)
    aide = create_agent(host.model, system_prompt="Help.")
    delegating(host, lambda: aide.ainvoke({"messages": [("user", host.script(PRAISE))]}))
    await host.say("build", ("ask", {}))
    await pair.expect("build", True, calls=3)


@every_host
def test_each_run_finds_its_being_in_a_habitat(kind, tmp_path):
    async def main():
        config = vagus.Config(profile="dsh", dlc={"cards_dir": "bundled"})
        async with vagus.open_habitat(
            tmp_path / "b.db", config=config, clock=lambda: 1.8e9
        ) as habitat:
            users = iter(["ann", "bob"])
            host = kind(lambda run: habitat.being(next(users)))
            await host.say(
                PRAISE, ("sense_hormone", {}), ("dlc_execute", {"command": "/pet"}), chat="a"
            )
            felt, played = (
                json.loads(text) for role, text in host.sent[-1].messages if role == "tool"
            )
            assert felt["reading"]["dopamine"] == 0.5
            assert not played.get("error")
            assert habitat.being("ann").instructions in host.sent[0].system
            await host.say("deploy", *[BAD] * 4, chat="b")
            assert len(lines(host.sent[-1])) == 1
            await kind(habitat.being("cy")).say(PRAISE, GOOD)
            found = [
                (await habitat.being(name).snapshot()).hormone for name in ("ann", "bob", "cy")
            ]
            assert [(h.dopamine, h.cortisol) for h in found] == [(0.5, 0.2), (0.1, 0.67), (0.85, 0)]

    asyncio.run(main())


@every_host
def test_a_message_has_a_speaker_a_tone_and_a_key(kind):
    async def test(being):
        details = {"speaker": "ann", "tone": "praise", "key": "message-1"}
        host = kind(being, message=lambda run: details)
        await host.say("hm", chat=None)
        once = await being.snapshot()
        await host.say("hm", chat=None)
        assert await being.snapshot() == once
        assert lines(host.sent[0]) == lines(host.sent[1]) != []
        assert (await being.call("sense_bond"))["reading"]["speaker"] == "ann"
        details = {"addressed": False}
        await host.say(PRAISE)
        assert (await being.snapshot()).hormone.dopamine == once.hormone.dopamine == 0.7

    with_being(test, profile="dsh", bond={"enabled": True}, hormone={"dopamine_start": 0.3})


@with_pair
async def test_every_schema_suits_strict_providers_and_the_old_arguments_still_work(pair):
    def objects(schema):
        found = [schema] if schema.get("type") == "object" else []
        inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
        return found + [one for part in inner for one in objects(part)]

    for tool in pair.being.tools:
        assert ensure_strict_json_schema(tool.strict_parameters) == tool.strict_parameters
        whole, *nested = objects(tool.parameters)
        assert all(one["additionalProperties"] is False for one in (whole, *nested))
        assert all(one["properties"] and "anyOf" not in one for one in nested)
    nulls = dict.fromkeys(["count", "input", "item", "item_id"])
    strictly = {"command": "/pet", "card_id": None, "params": nulls | {"intensity": 2}}
    freely = {"command": "/pet", "params": {"intensity": 2, "mood": "any"}}
    got, wanted = (
        await pair.being.call("dlc_execute", strictly),
        await pair.twin.call("dlc_execute", freely),
    )
    assert got["state_diff"] == wanted["state_diff"] != {}


def test_openai_keeps_its_lines_in_the_input_list_and_from_the_guardrails():
    async def test(being):
        host, judged = OpenAIAgents(being), []

        @agents.input_guardrail(run_in_parallel=False)
        def guard(context, agent, input):
            judged.append(input)
            return agents.GuardrailFunctionOutput(None, False)

        host.agent.input_guardrails = [guard]
        result = await host.runner.run(host.agent, host.script("deploy", *[BAD] * 4))
        assert judged == ["deploy"]
        more = {"role": "user", "content": host.script("more")}
        await host.runner.run(host.agent, [*result.to_input_list(), more])
        assert len(lines(host.sent[4])) == 2
        assert unchanged(host.requests)

    with_being(test, hormone={"energy_start": 0.1})


def test_openai_lets_a_tool_end_the_run_even_when_a_nudge_is_due():
    async def test(being):
        host = OpenAIAgents(being)
        host.agent.tool_use_behavior = "stop_on_first_tool"
        for _ in range(5):
            await host.say("deploy", BAD)
        assert len(host.sent) == 5

    with_being(test)


@with_pair
async def test_openai_keeps_its_tools_in_a_run_that_resumes_from_json(pair):
    host = OpenAIAgents(pair.being)
    host.agent.tools[0].needs_approval = True
    paused = await host.runner.run(host.agent, host.script("build", BAD, ("sense_summary", {})))
    state = await agents.RunState.from_json(host.agent, paused.to_state().to_json())
    state.approve(*state.get_interruptions())
    assert (await host.runner.run(host.agent, state)).final_output == "done"
    await pair.expect("build", False, calls=3)
    assert {(sent.system, *sent.tools) for sent in host.sent} == {
        (host.sent[0].system, *host.sent[0].tools)
    }


@with_pair
async def test_openai_keeps_its_tools_when_the_run_is_handed_back(pair):
    host = OpenAIAgents(pair.being)
    host.agent.handoffs = [host.agent.clone(name="aide", handoffs=[host.agent])]
    steps = ("transfer_to_aide", {}), ("transfer_to_engineer", {}), ("sense_summary", {})
    await host.runner.run(host.agent, host.script("build", *steps))
    await pair.expect("build", calls=4)
    await agents.Runner.run(host.agent, host.script("alone"))
    assert ["sense_summary" in sent.tools for sent in host.sent] == [True, False, True, True, False]
    assert ["sense_" in sent.system for sent in host.sent] == [True, False, True, True, False]


@with_pair
async def test_openai_counts_an_mcp_tools_error_as_a_failure(pair, workspace):
    folder = str(workspace)
    program = {"command": sys.executable, "args": ["-m", "vagus", "mcp", "--workspace", folder]}
    async with MCPServerStdio(program, name="other", client_session_timeout_seconds=50) as server:
        host = OpenAIAgents(pair.being, tools=[])
        host.agent.mcp_servers = [server]
        host.agent.mcp_config = {"include_server_in_tool_names": True}
        tool = "mcp_other__sense_unresolved_weight"
        await host.say("tidy", (tool, {"resolve": "nothing"}), (tool, {}))
    await pair.expect("tidy", False, True, calls=3)


def test_langchain_keeps_its_lines_in_the_messages_that_it_returns():
    async def test(being):
        host = LangChain(being)
        result = await host.forgetful.ainvoke(*host.asking(host.script("deploy", *[BAD] * 4), None))
        await host.forgetful.ainvoke(
            {"messages": [*result["messages"], ("user", host.script("more"))]}
        )
        assert len(lines(host.sent[4])) == 2
        assert unchanged(host.requests)

    with_being(test, hormone={"energy_start": 0.1})


@every_host
def test_the_first_run_in_a_new_worker_has_the_beings_own_settings(kind, tmp_path):
    async def main():
        async with vagus.open_habitat(tmp_path / "b.db") as habitat:
            await habitat.configure("ann", language="zh")
            chinese = habitat.being("ann").instructions
        async with vagus.open_habitat(tmp_path / "b.db") as habitat:
            host = kind(lambda run: habitat.being("ann"))
            await host.say(PRAISE)
            assert chinese in host.sent[0].system

    asyncio.run(main())
