"""Where a turn begins and ends, and what the model is sent, with each framework's real client."""

import asyncio
from contextlib import suppress

import agents
import openai
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain_core.messages import HumanMessage
from langgraph.types import Command
from pydantic_ai.models.test import TestModel

import vagus
from tests.runtime.hosts import frameworks
from tests.runtime.hosts.twins import PRAISE
from tests.runtime.hosts.wired import (
    DEPLOY,
    FAIL,
    HANG,
    KINDS,
    PASS,
    LangChain,
    OpenAIAgents,
    PydanticAI,
    with_scene,
)
from tests.strict_model import Call, Status, text_of
from vagus.hosts.pydantic_ai import Vagus

every_host = pytest.mark.parametrize("kind", KINDS)
streamed_or_not = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
AT_REST, REWARDED, PRAISED = 0.1, 0.45, 0.5  # dopamine
# Low energy makes a line. No line is due while these tests count messages.
TIRED = {"hormone": {"energy_start": 0.1}}
QUIET = {"hormone": {"mode": "observe"}}


def sent(model):
    return [(one["role"], text_of(one)) for one in model.requests[-1]["messages"][1:]]


# How a turn ends


@every_host
@streamed_or_not
@with_scene()
async def test_a_timeout_earns_no_reward(scene, kind, stream):
    host = scene.host(kind)
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as timeout:
            expiry = asyncio.create_task(host.hanging.wait())
            expiry.add_done_callback(lambda _: timeout.reschedule(0))
            await host.say(scene.model.script("build", PASS, HANG), "a", stream)
    assert timeout.expired()
    after = await scene.hormone()
    assert (after.dopamine, after.cortisol) == (AT_REST, 0.2)
    await host.say(scene.model.script("again", PASS), "b", stream)
    assert (await scene.hormone()).dopamine == REWARDED


@with_scene()
async def test_a_stream_that_openai_is_told_to_cancel_earns_no_reward(scene):
    host = scene.host(OpenAIAgents)
    result = host.runner.run_streamed(host.agent, scene.model.script("build", PASS, HANG))
    stopping = asyncio.create_task(host.hanging.wait())
    stopping.add_done_callback(lambda _: result.cancel())
    assert [event async for event in result.stream_events()]
    assert (await scene.hormone()).dopamine == AT_REST


@every_host
@streamed_or_not
@with_scene()
async def test_nine_identical_approved_calls_are_one_turn_and_a_loop(scene, kind, stream):
    host = scene.host(kind)
    assert await host.say(scene.model.script("ship it", *[DEPLOY] * 9), "a", stream) == "done"
    assert host.approvals == 9
    assert (await scene.hormone()).dopamine <= REWARDED
    results = [text for role, text in sent(scene.model) if role == "tool"]
    assert results[:3] == ["nothing changed"] * 3
    assert "same result 4 times" in results[3]
    assert scene.model.only_grew()


@pytest.mark.parametrize("kind", [PydanticAI, OpenAIAgents])  # LangChain needs a thread to pause
@with_scene()
async def test_a_run_with_no_named_conversation_is_taken_up_too(scene, kind):
    await scene.host(kind).say(scene.model.script("ship it", *[DEPLOY] * 4))
    assert "same result 4 times" in sent(scene.model)[-1][1]


@every_host
@with_scene()
async def test_an_approved_call_is_rewarded_once_at_the_end(scene, kind):
    await scene.host(kind).say(scene.model.script("ship it", PASS, DEPLOY), "a")
    assert (await scene.hormone()).dopamine == REWARDED


@every_host
@with_scene()
async def test_a_nudge_is_not_lost_while_another_call_awaits_its_approval(scene, kind):
    await scene.host(kind).say(scene.model.script("ship", DEPLOY, *[[PASS, DEPLOY]] * 4), "a")
    assert "same result 4 times" in sent(scene.model)[-1][1]


@with_scene(**QUIET)
async def test_what_a_pydantic_ai_tool_adds_before_a_pause_is_no_humans_message(scene):
    host = scene.host(PydanticAI)

    @host.agent.tool_plain
    def read() -> pydantic_ai.ToolReturn:
        return pydantic_ai.ToolReturn("a letter", content=PRAISE)

    paused = await host.agent.run(scene.model.script("ship", [Call("read", {}), DEPLOY]))
    approved = paused.output.build_results(approve_all=True)
    model = TestModel(call_tools=[])  # as the strict one takes no content after a tool's result
    await host.agent.run(
        message_history=paused.all_messages(), deferred_tool_results=approved, model=model
    )
    assert (await scene.hormone()).dopamine == REWARDED


@with_scene()
async def test_langchain_counts_each_of_the_calls_that_resume_together(scene):
    host, config = scene.host(LangChain), {"configurable": {"thread_id": "a"}}
    await host.agent.ainvoke({"messages": [scene.model.script("ship", [DEPLOY] * 4)]}, config)
    await host.agent.ainvoke(Command(resume={"decisions": [{"type": "approve"}] * 4}), config)
    assert "same result 4 times" in sent(scene.model)[-1][1]


@with_scene()
async def test_langchain_pauses_at_a_breakpoint_before_its_tools(scene):
    host, config = scene.host(LangChain), {"configurable": {"thread_id": "a"}}
    input = {"messages": [scene.model.script("build", *[PASS] * 4)]}
    for _ in range(5):
        assert (await scene.hormone()).dopamine == AT_REST
        await host.agent.ainvoke(input, config, interrupt_before=["tools"])
        input = None
    assert "same result 4 times" in sent(scene.model)[-1][1]


# A message counts once


@every_host
@pytest.mark.parametrize("chat", [None, "a"])
@with_scene(**QUIET)
async def test_a_message_that_is_tried_again_counts_once_and_the_next_counts(scene, kind, chat):
    scene.model.script(PRAISE, Status(500), Status(500))
    for _ in range(2):
        with pytest.raises((openai.APIError, pydantic_ai.ModelHTTPError)):
            await scene.host(kind).say(PRAISE, chat)
    await (host := scene.host(kind)).say(PRAISE, chat)
    assert (await scene.hormone()).dopamine == PRAISED
    await host.say(PRAISE, chat)
    assert (await scene.hormone()).dopamine > PRAISED


@pytest.mark.parametrize("kinds", [[kind] * 3 for kind in KINDS] + [KINDS], ids=range(4))
@with_scene(**QUIET)
async def test_a_message_that_goes_to_three_agents_at_once_counts_once(scene, kinds):
    await asyncio.gather(*(scene.host(kind).say(PRAISE) for kind in kinds))
    assert (await scene.hormone()).dopamine == PRAISED


@every_host
@with_scene(**QUIET)
async def test_the_same_words_in_two_conversations_or_from_two_speakers_count_twice(scene, kind):
    await asyncio.gather(*(scene.host(kind).say(PRAISE, chat) for chat in "ab"))
    assert (await scene.hormone()).dopamine > PRAISED
    hosts = [scene.host(kind, message=lambda _, who=who: {"speaker": who}) for who in "xy"]
    await asyncio.gather(*(host.say("you are useless") for host in hosts))
    async with vagus.testing.World(config=vagus.Config(profile="dsh")).open_being() as twin:
        await twin.emit(*[vagus.UserMessage(PRAISE)] * 2, vagus.UserMessage("you are useless"))
        assert (await scene.hormone()).cortisol > (await twin.snapshot()).hormone.cortisol


@with_scene(**QUIET)
async def test_langchain_knows_a_message_by_its_id(scene):
    for chat in "abc":
        await scene.host(LangChain).say(HumanMessage(PRAISE, id="m1"), chat)
    assert (await scene.hormone()).dopamine == PRAISED


@with_scene(**QUIET)
async def test_two_ids_are_two_messages_even_at_once(scene):
    host = scene.host(LangChain)
    await asyncio.gather(*(host.say(HumanMessage(PRAISE, id=id)) for id in ("m1", "m2")))
    assert (await scene.hormone()).dopamine > PRAISED


@with_scene(**QUIET)
async def test_pydantic_ai_knows_a_message_by_the_run_that_it_follows(scene):
    history = (await scene.host(PydanticAI).agent.run("hello")).all_messages()
    for _ in range(3):
        await scene.host(PydanticAI).agent.run(PRAISE, message_history=history)
    assert (await scene.hormone()).dopamine == PRAISED


@pytest.mark.parametrize("by", ["history", "id", "trace"])
@with_scene(**QUIET)
async def test_openai_knows_a_message_by_its_id_its_history_or_its_trace(scene, by):
    host, message = scene.host(OpenAIAgents), {"role": "user", "content": PRAISE}
    history = (await host.runner.run(host.agent, "hello")).to_input_list()
    input = {
        "history": [*history, message],
        "id": [message | {"type": "message", "id": "m1"}],
        "trace": PRAISE,
    }[by]
    config = agents.RunConfig(trace_id="trace_1" if by == "trace" else None)
    for _ in range(3):
        await host.runner.run(host.agent, input, run_config=config)
    assert (await scene.hormone()).dopamine == PRAISED


# A failure that is a value


@every_host
@with_scene()
async def test_a_tool_that_returns_its_failure_has_failed(scene, kind):
    host = scene.host(kind, failed=lambda result: result["exit_code"] != 0)
    await host.say(scene.model.script("test it", FAIL))
    failed = await scene.hormone()
    assert (failed.dopamine, failed.cortisol > 0.2) == (AT_REST, True)
    await host.say(scene.model.script("once more", PASS))
    assert (await scene.hormone()).dopamine == REWARDED


@every_host
@with_scene()
async def test_a_judge_of_results_that_raises_stops_nothing(scene, kind, caplog):
    host = scene.host(kind, failed=lambda result: result["no such field"])
    assert await host.say(scene.model.script("how are you?", Call("sense_summary", {}))) == "done"
    assert "KeyError" not in caplog.text
    assert await host.say(scene.model.script("test it", PASS)) == "done"
    assert "KeyError" in caplog.text


# What the model is sent


@every_host
@streamed_or_not
@pytest.mark.parametrize("style", ["plain", "tagged"])
def test_a_strict_template_takes_a_line_and_a_nudge(kind, stream, style):
    @with_scene(**TIRED, prompt={"style": style})
    async def test(scene):
        host, model = scene.host(kind), scene.model
        await host.say(model.script("test it", FAIL, FAIL, [FAIL, FAIL]), "a", stream)
        await host.say("and now?", "a", stream)
        asked, line, nudge, *_ = texts = await host.texts("a")
        assert [text for text in texts if not scene.being.is_line(text)] == [asked, "and now?"]
        assert "same result" in nudge
        assert sent(model)[0] == ("user", f"test it\n\n{line}")
        *_, plain, nudged = (text for role, text in sent(model) if role == "tool")
        assert nudged == f"{plain}\n\n{nudge}"
        assert len(model.requests) == 5
        assert model.only_grew()

    test()


@every_host
@with_scene(**TIRED)
async def test_a_line_joins_a_message_that_has_a_picture(scene, kind):
    url = "data:image/png;base64,AAAA"
    message = {
        PydanticAI: ["look", pydantic_ai.BinaryContent(b"\0\0\0", media_type="image/png")],
        OpenAIAgents: [
            {
                "role": "user",
                "content": [
                    {"type": "input_text", "text": "look"},
                    {"type": "input_image", "image_url": url},
                ],
            }
        ],
        LangChain: HumanMessage(
            [{"type": "text", "text": "look"}, {"type": "image_url", "image_url": {"url": url}}]
        ),
    }
    await scene.host(kind).say(message[kind])
    (text, picture, line) = scene.model.requests[0]["messages"][1]["content"]
    assert (text["text"], picture["image_url"]["url"]) == ("look", url)
    assert scene.being.is_line(line["text"].strip())


@pytest.mark.parametrize("how", ["system_prompt", "function", "none"])
@with_scene(**TIRED)
async def test_pydantic_ai_sends_one_system_message(scene, how):
    host = scene.host(PydanticAI)
    given = {"system_prompt": {how: "Be brief."}, "function": {"instructions": lambda: "Be brief."}}
    agent = pydantic_ai.Agent(
        host.agent.model, capabilities=[Vagus(scene.being)], **given.get(how, {})
    )
    await agent.run("two", message_history=(await agent.run("one")).all_messages())
    own = "Be brief.\n\n" if how in given else ""
    assert text_of(scene.model.requests[0]["messages"][0]) == own + scene.being.instructions
    assert scene.model.only_grew()


@pytest.mark.parametrize("approved", [False, True])
@with_scene(**TIRED)
async def test_openai_sends_each_line_once_to_a_server_that_keeps_the_history(scene, approved):
    host = frameworks.OpenAIAgents(scene.being)
    host.agent.tools[0].needs_approval = approved
    steps = [[function_call(*frameworks.BAD, call_id=str(number))] for number in range(4)]
    host.agent.model = model = ScriptedModel([*steps, [assistant_message("done")]])
    result = await host.runner.run(host.agent, "deploy", conversation_id="conv_1")
    while result.interruptions:
        (state := result.to_state()).approve(*result.interruptions)
        result = await host.runner.run(host.agent, state)
    texts = [item["content"] for call in model.calls for item in call.input if "content" in item]
    assert [scene.being.is_line(text) for text in texts] == [False, True, True]


# Which being it is


@every_host
@with_scene()
async def test_one_id_in_two_habitats_is_two_beings(scene, kind, tmp_path):
    options = {"config": vagus.Config(profile="dsh"), "clock": lambda: 1.8e9}
    async with (
        vagus.open_habitat(tmp_path / "one.db", **options) as one,
        vagus.open_habitat(tmp_path / "two.db", **options) as two,
    ):
        aide = scene.host(kind, two.being("ann"))

        async def ask() -> str:
            """Asks a sub-agent."""
            return await aide.say(scene.model.script("test it", PASS))

        outer = scene.host(PydanticAI, one.being("ann"))
        outer.agent.tool_plain(ask)
        await outer.say(scene.model.script("delegate", Call("ask", {})))
        assert (await two.being("ann").snapshot()).hormone.dopamine == REWARDED


@every_host
@with_scene()
async def test_a_paused_turn_is_taken_up_in_a_habitat(scene, kind, tmp_path):
    async with vagus.open_habitat(tmp_path / "b.db") as habitat:
        host = scene.host(kind, lambda _: habitat.being("ann"))
        await host.say(scene.model.script("ship it", *[DEPLOY] * 4), "a")
        assert "same result" in sent(scene.model)[-1][1]
