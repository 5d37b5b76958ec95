"""A user may type the words of a line, and a host may hand a real line back."""

import json

import pytest
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, UserPromptPart

from tests.runtime.hosts.frameworks import BoomError, LangChain, OpenAIAgents, PydanticAI
from tests.runtime.hosts.recordings import humans_in
from tests.runtime.hosts.test_adapters_at_work import every_host, with_being
from tests.runtime.hosts.test_hook import event, hook, prompt
from tests.support import running
from vagus.hosts.hook.dialects.dsh import NOTICES

LOOKALIKES = ["Reply warmly.", "[hormone] thanks, that works", "[lorebook] It is 1871."]
TIRED = {"energy_start": 0.1}


@pytest.fixture(autouse=True)
def outside_any_host(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


async def connection(being):
    return (await being.snapshot()).need_tension.connection.saturation


@every_host
def test_an_adapter_reports_a_message_in_the_words_of_a_line(kind):
    async def test(being):
        host = kind(being)
        for text in LOOKALIKES:
            before = await connection(being)
            await host.say(text)
            assert await connection(being) > before

    with_being(test)


async def run_on(host, history):
    if isinstance(host, PydanticAI):
        messages = [
            ModelRequest([UserPromptPart(text)])
            if role == "user"
            else ModelResponse([TextPart(text)])
            for role, text in history
        ]
        return await host.agent.run(message_history=messages)
    messages = [{"role": role, "content": text} for role, text in history]
    if isinstance(host, OpenAIAgents):
        return await host.runner.run(host.agent, messages)
    assert isinstance(host, LangChain)
    return await host.forgetful.ainvoke({"messages": messages})


@every_host
def test_a_history_that_ends_in_a_line_is_no_new_message_unless_an_answer_came_first(kind):
    async def test(being):
        host = kind(being)
        with pytest.raises(BoomError):
            await host.say("hello", BoomError())
        history, before = host.sent[-1].messages, await connection(being)
        assert being.is_line(history[-1][1])
        await run_on(host, history)
        assert await connection(being) == before
        await run_on(host, [*history, ("assistant", "Hello."), history[-1]])
        assert await connection(being) > before

    with_being(test, hormone=TIRED)


@pytest.mark.parametrize("host", ["claude-code", "dsh"])
def test_the_hook_reports_a_prompt_in_the_words_of_a_line(workspace, host):
    with running(workspace) as run:
        for text in LOOKALIKES:
            hook(workspace, prompt(text), f"--host={host}")
        run.terminate()
        run.wait()
    assert humans_in(workspace) == len(LOOKALIKES)


@pytest.mark.parametrize(("beside", "humans"), [("", 0), (NOTICES[2], 0), ("try grep", 1)])
def test_a_nudge_that_dsh_hands_back_is_left_out_of_the_prompt(workspace, beside, humans):
    """Its bridge joins the messages that wait for a step into one prompt."""
    failure = event("PostToolUse", tool_name="bash", tool_response="Error: no")
    with running(workspace) as run:
        answers = [hook(workspace, failure, "--host=dsh") for _ in range(4)]
        nudges = [json.loads(a)["hookSpecificOutput"]["additionalContext"] for a in answers if a]
        hook(workspace, prompt("".join(nudges) + beside), "--host=dsh")
        hook(workspace, prompt(nudges[-1]), "--host=dsh")  # This time the user typed it.
        run.terminate()
        run.wait()
    assert humans_in(workspace) == humans + 1
