"""What every adapter promises, with real agents."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import agents
import pytest
import trio

import vagus
import vagus.blocking
from tests.dsh import on_dsh
from tests.runtime.hosts.frameworks import (
    BAD,
    EXPLODE,
    GOOD,
    PAUSE,
    SYSTEM,
    BoomError,
    LangChain,
    OpenAIAgents,
    PydanticAI,
)
from tests.runtime.hosts.twins import PRAISE, lines, with_pair
from vagus.testing import World

every_host = pytest.mark.parametrize("kind", [PydanticAI, OpenAIAgents, LangChain])
streamed_or_not = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@every_host
@with_pair
async def test_praise_failures_a_clean_turn_and_a_run_that_raises(pair, kind):
    host = kind(pair.being)
    assert await host.say(PRAISE) == "done"
    await pair.expect(PRAISE, calls=1)
    assert (await pair.agree()).dopamine == 0.5

    await host.say("run the tests", BAD, BAD, BAD)
    await pair.expect("run the tests", False, False, False, calls=4)
    assert (await pair.agree()).cortisol == 0.59

    await host.say("try again", GOOD)
    await pair.expect("try again", True, calls=2)
    rested = await pair.agree()
    assert (rested.cortisol, rested.dopamine) == (0.39, 0.85)
    assert not any(map(lines, host.sent))

    with pytest.raises(BoomError):
        await host.say("deploy", BAD, BoomError())
    await pair.expect("deploy", False, calls=1)
    assert (await pair.agree()).energy < rested.energy
    for sent in host.sent[-2:]:
        (line,) = lines(sent)
        assert "dopamine 0.85" in line
        assert sent.messages[sent.messages.index(("user", "deploy")) + 1] == ("user", line)

    (system,) = {sent.system for sent in host.sent}
    assert system.startswith(SYSTEM)
    assert system.count(pair.being.instructions) == 1


@every_host
@with_pair
async def test_the_model_plays_a_card_and_that_is_not_work(pair, kind):
    host = kind(pair.being)
    await host.say("hello", ("dlc_execute", {"command": "/pet"}), ("dlc_execute", {"verb": 1}))
    await pair.expect("hello", calls=3)
    petted = await pair.twin.call("dlc_execute", {"command": "/pet"})
    played, refused = [json.loads(text) for role, text in host.sent[-1].messages if role == "tool"]
    assert played.keys() == petted.keys()
    assert not played.get("error")
    assert await pair.being.card().state() == await pair.twin.card().state()
    assert "unknown argument 'verb'" in refused["error"]
    assert {tool.name for tool in pair.being.tools} < set(host.sent[0].tools)


@every_host
@with_pair
async def test_a_chosen_few_tools(pair, kind):
    host = kind(pair.being, tools=["sense_summary"])
    await host.say("hello", ("sense_summary", {}))
    await pair.expect("hello", calls=2)
    assert sorted(host.sent[0].tools) == ["explode", "pause", "sense_summary", "work"]
    assert host.sent[-1].messages[-1] == ("tool", await pair.twin.call("sense_summary"))
    with pytest.raises(vagus.InputError, match="sense_summary"):
        kind(pair.being, tools=["sense_sumary"])


@every_host
@streamed_or_not
def test_a_run_reports_everything_and_ends_its_turn(kind, stream):
    async def main():
        async with World(config=vagus.Config(profile="dsh")).open_being() as being:
            host = kind(being)
            assert await host.say(PRAISE, GOOD, stream=stream) == "done"
            assert (await being.snapshot()).hormone.dopamine == 0.85
            before = (await being.snapshot()).affect_core
            with pytest.raises((BoomError, agents.UserError)):
                await host.say("go on", BAD, BAD, EXPLODE, stream=stream)
            assert (await being.snapshot()).hormone.cortisol == 0.39
            assert (await being.snapshot()).affect_core.valence < before.valence
            assert len(lines(host.sent[-1])) == 1

    asyncio.run(main())


@pytest.mark.parametrize("kind", [OpenAIAgents, LangChain])  # the third's fake streams no usage
@with_pair
async def test_a_streamed_run_costs_its_tokens_even_if_it_raises(pair, kind):
    host = kind(pair.being)
    await host.say("build", GOOD, stream=True)
    await pair.expect("build", True, calls=2)
    await pair.agree()
    with pytest.raises(BoomError):
        await host.say("deploy", BAD, BoomError(), stream=True)
    await pair.expect("deploy", False, calls=1)


@every_host
@pytest.mark.parametrize("chats", [("a", "b"), (None, None), ("a\n", "b" * 5000)], ids=range(3))
@with_pair
async def test_parallel_conversations_keep_their_own_turns(pair, kind, chats):
    host = kind(pair.being)
    slow = asyncio.create_task(host.say("first", BAD, PAUSE, chat=chats[0]))
    await host.paused.wait()
    await host.say("second", GOOD, chat=chats[1])
    await pair.expect("first", False, calls=2, session="a", end=False)
    await pair.expect("second", True, calls=2, session="b")
    assert (await pair.agree()).dopamine == 0.45
    host.resume.set()
    await slow
    await pair.expect(None, True, calls=1, session="a")


@every_host
@streamed_or_not
def test_a_cancelled_run_ends_its_turn_with_no_reward(kind, stream):
    async def main():
        async with World(config=vagus.Config(profile="dsh")).open_being() as being:
            host = kind(being)
            run = asyncio.create_task(host.say("build", GOOD, PAUSE, stream=stream))
            await host.paused.wait()
            run.cancel()
            with pytest.raises(asyncio.CancelledError):
                await run
            await being.emit(vagus.TurnEnd(session="a"))  # which would reward a turn left open
            assert (await being.snapshot()).hormone.dopamine == 0.1

    asyncio.run(main())


@every_host
@with_pair
async def test_only_a_humans_message_counts(pair, kind):
    await kind(pair.being, source="urge").say(PRAISE)
    assert (await pair.being.snapshot()).hormone.dopamine == 0.1


@every_host
@with_pair
async def test_wrong_arguments_are_a_failure(pair, kind):
    await kind(pair.being).say("build", ("work", {"ok": "perhaps"}))
    await pair.expect("build", False, calls=2)


@every_host
def test_the_run_goes_on_after_the_being_has_closed(kind, caplog):
    async def main():
        async with World().open_being() as being:
            host = kind(being)
        assert await host.say(PRAISE, GOOD, ("sense_summary", {})) == "done"
        assert json.loads(host.sent[-1].messages[-1][1]) == {"error": "the being has closed"}

    asyncio.run(main())
    warnings = [record.message for record in caplog.records if record.name == "vagus"]
    assert len(warnings) == 2  # one for the turn, one for the tool
    assert all("ClosedError" in warning for warning in warnings)


@every_host
def test_the_run_goes_on_when_the_being_fails(kind, workspace, caplog):
    async def main():
        times = [1.8e9]
        opening = vagus.open_being(workspace, clock=lambda: times[0], store=vagus.MemoryStore())
        async with opening as being:
            times.clear()
            assert await kind(being).say(PRAISE, GOOD) == "done"
            times.append(1.8e9)

    asyncio.run(main())
    assert "the agent goes on without its being" in caplog.text


@every_host
def test_a_synchronous_program(kind, workspace):
    on_dsh(workspace)
    with vagus.blocking.open_being(workspace) as being:
        host = kind(being)
        for text in (host.script(PRAISE, GOOD), host.script("go on", ("sense_hormone", {}))):
            with ThreadPoolExecutor(1) as thread:  # as `run_sync` leaves its thread a loop
                assert thread.submit(host.run_sync, text).result() == "done"
        assert being.snapshot().hormone.dopamine == pytest.approx(0.85, abs=0.02)
        assert len(lines(host.sent[-1])) == 1
        assert "dopamine" in host.sent[-1].messages[-1][1]


@every_host
async def test_a_being_under_trio_serves_an_agent_in_another_thread(kind):
    async with World(config=vagus.Config(profile="dsh")).open_being() as being:
        await trio.to_thread.run_sync(asyncio.run, kind(being).say(PRAISE, GOOD))
        assert (await being.snapshot()).hormone.dopamine == 0.85
