"""What is particular to one framework."""

import agents
import pydantic_ai
import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware, ModelRetryMiddleware
from langchain_core.messages import SystemMessage
from langgraph.errors import GraphRecursionError
from langgraph.types import Command
from pydantic_ai.messages import ModelRequest

from tests.runtime.hosts.frameworks import (
    BAD,
    GOOD,
    PAUSE,
    SYSTEM,
    BoomError,
    LangChain,
    OpenAIAgents,
    PydanticAI,
)
from tests.runtime.hosts.twins import PRAISE, lines, with_pair


@with_pair
async def test_pydantic_ai_hears_parts_and_a_message_at_the_end_of_the_history(pair):
    host = PydanticAI(pair.being)
    await host.agent.run([host.script(PRAISE), pydantic_ai.BinaryContent(b"", media_type="a/b")])
    await pair.expect(PRAISE, calls=1)
    await pair.agree()
    await host.agent.run(message_history=[ModelRequest.user_text_prompt(PRAISE)])
    await pair.expect(PRAISE, calls=1)
    assert host.sent[-1].messages == [("user", PRAISE), ("user", *lines(host.sent[-1]))]


@with_pair
async def test_openai_keeps_the_callers_hooks_filter_and_formatter(pair):
    host, heard = OpenAIAgents(pair.being), []

    class Hooks(agents.RunHooks):
        async def on_tool_end(self, context, agent, tool, result):
            heard.append(result)

        async def on_agent_end(self, context, agent, output):
            heard.append(output)

    config = agents.RunConfig(
        tool_error_formatter=lambda error: "their words",
        call_model_input_filter=lambda data: agents.run.ModelInputData(
            data.model_data.input, "Hi."
        ),
    )
    history = [{"role": "user", "content": host.script(PRAISE, BAD)}]
    await host.runner.run(host.agent, history, hooks=Hooks(), run_config=config)
    await pair.expect(PRAISE, False, calls=2)
    assert heard == ["their words", "done"]
    assert host.sent[0].system == f"Hi.\n\n{pair.being.instructions}"
    assert len(host.agent.tools) == 3


@with_pair
async def test_openai_sees_timeouts_and_errors_that_a_tool_formats(pair):
    host = OpenAIAgents(pair.being)
    work, _, pause = host.functions(ValueError)
    host.agent.tools = [
        agents.function_tool(work, failure_error_function=lambda *_: "their words"),
        agents.function_tool(pause, timeout=0.01),
    ]
    result = await host.runner.run(host.agent, host.script("build", BAD, PAUSE, GOOD))
    await pair.expect("build", False, False, True, calls=4)
    assert [text for role, text in host.sent[-1].messages if role == "tool"] == [
        "their words",
        "Tool 'pause' timed out after 0.01 seconds.",
        "it worked",
    ]
    again = await host.runner.run(result.last_agent, host.script("again", BAD))
    await pair.expect("again", False, calls=2)
    assert again.last_agent is result.last_agent


@with_pair
async def test_openai_sees_those_failures_after_a_handoff_too(pair):
    host = OpenAIAgents(pair.being)
    work, _, pause = host.functions(ValueError)
    host.agent.tools = [
        agents.function_tool(work, failure_error_function=lambda *_: "their words"),
        agents.function_tool(pause, timeout=0.01),
    ]
    desk = host.agent.clone(name="desk", handoffs=[host.agent], tools=[])
    await host.runner.run(desk, host.script("build", ("transfer_to_engineer", {}), BAD, PAUSE))
    await pair.expect("build", False, False, calls=4)
    assert host.sent[-1].tools == ["work", "pause"]


@with_pair
async def test_openai_keeps_one_turn_across_a_handoff_and_spares_an_agent_that_is_a_tool(pair):
    host = OpenAIAgents(pair.being)
    aide = host.agent.clone(name="aide").as_tool("aide", "Helps.")
    desk = host.agent.clone(name="desk", handoffs=[host.agent], tools=[aide])
    steps = ("aide", {"input": host.script("look it up")}), ("transfer_to_engineer", {}), GOOD
    await host.runner.run(desk, host.script(PRAISE, *steps))
    await pair.expect(PRAISE, True, True, calls=5)
    assert [sent.system == SYSTEM for sent in host.sent] == [False, True, False, False, False]


@with_pair
async def test_langchain_ends_a_turn_that_fails_between_steps(pair):
    host = LangChain(pair.being)
    question, config = host.asking(host.script("loop", *[BAD] * 9), "a")
    with pytest.raises(GraphRecursionError):
        await host.agent.ainvoke(question, config | {"recursion_limit": 3})
    await pair.expect("loop", False, calls=1)


@with_pair
async def test_langchain_keeps_one_turn_when_other_middleware_retries(pair):
    host = LangChain(pair.being)
    system = SystemMessage([{"type": "text", "text": SYSTEM, "cache_control": {"type": "x"}}])
    retry = ModelRetryMiddleware(initial_delay=0)
    host.agent = host.create(retry, host.middleware, system_prompt=system)
    await host.say("build", BAD, BoomError(), GOOD)
    await pair.expect("build", False, True, calls=3)
    assert host.sent[0].system == [
        *system.content,
        {"type": "text", "text": pair.being.instructions},
    ]


@with_pair
async def test_langchain_hears_a_message_once_across_an_interrupt(pair):
    host = LangChain(pair.being)
    host.agent = host.create(host.middleware, HumanInTheLoopMiddleware({"work": True}))
    await host.say(PRAISE, GOOD)
    await pair.expect(PRAISE, calls=1, end=False)
    approval = Command(resume={"decisions": [{"type": "approve"}]})
    await host.agent.ainvoke(approval, {"configurable": {"thread_id": "a"}})
    await pair.expect(None, True, calls=1)
