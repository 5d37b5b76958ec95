"""A host's own `tone_of`, which may be slow, async or broken."""

import asyncio
import threading
from contextlib import asynccontextmanager

import anyio
import pytest

import vagus
import vagus.blocking
from tests.runtime.api.loops import on_every_loop
from tests.runtime.hosts.frameworks import LangChain, OpenAIAgents, PydanticAI
from vagus import UserMessage

NOON = 1_780_315_207.0
REST, PRAISED = 0.1, 0.5  # dopamine
everywhere = pytest.mark.parametrize("home", ["folder", "habitat"])


def options(tone_of):
    return {
        "config": vagus.Config(profile="dsh", timezone="UTC", tone_of=tone_of),
        "clock": lambda: NOON,
    }


@asynccontextmanager
async def two_beings(home, folder, tone_of):
    if home == "habitat":
        async with vagus.open_habitat(folder / "h.db", **options(tone_of)) as habitat:
            yield habitat.being("a"), habitat.being("b")
    else:
        (folder / "a").mkdir()
        (folder / "b").mkdir()
        async with (
            vagus.open_being(folder / "a", **options(tone_of)) as one,
            vagus.open_being(folder / "b", **options(tone_of)) as other,
        ):
            yield one, other


async def dopamine(being):
    return (await being.snapshot()).hormone.dopamine


async def kind_model(text):
    await anyio.sleep(0)
    return "praise"


@everywhere
@pytest.mark.parametrize("style", ["sync", "async", "lambda"])
@on_every_loop
async def test_only_the_caller_waits(tmp_path, home, style):
    asked, answer = threading.Event(), threading.Event()

    def slow(text):
        if text == "slow":
            asked.set()
            assert answer.wait(30)
        return "praise"

    async def slow_async(text):
        return await anyio.to_thread.run_sync(slow, text)

    tone_of = {"sync": slow, "async": slow_async, "lambda": lambda text: slow_async(text)}[style]
    async with two_beings(home, tmp_path, tone_of) as (one, other):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(one.emit, UserMessage("slow"))
            await anyio.to_thread.run_sync(asked.wait, 30)
            await other.emit(UserMessage("quick"))
            assert (await dopamine(one), await dopamine(other)) == (REST, PRAISED)
            answer.set()
        assert await dopamine(one) == PRAISED


@everywhere
@on_every_loop
async def test_a_call_that_is_cancelled_while_it_waits_has_no_effect(tmp_path, home):
    answer = threading.Event()
    async with two_beings(home, tmp_path, lambda _: answer.wait(30) and "praise") as (one, other):
        with anyio.move_on_after(0):
            await one.emit(UserMessage("hello"))
        answer.set()
        assert await one.snapshot() == await other.snapshot()


async def fails_later(text):
    raise TimeoutError(text)


@pytest.mark.parametrize("tone_of", [fails_later, int, str.upper, lambda _: None, lambda _: []])
@on_every_loop
async def test_without_a_verdict_the_message_counts_with_no_tone(tmp_path, tone_of, caplog):
    async with two_beings("folder", tmp_path, tone_of) as (one, other):
        await one.emit(UserMessage("thanks, secret"))
        await other.emit(UserMessage("", tone="neutral"))
        assert await one.snapshot() == await other.snapshot()
    assert ("has no tone" in caplog.text) == (tone_of in (fails_later, int))
    assert "secret" not in caplog.text


async def test_it_is_asked_once_in_order_and_only_when_a_verdict_is_needed(tmp_path):
    asked = []
    async with two_beings("habitat", tmp_path, asked.append) as (one, _):
        await one.emit(
            UserMessage("first"),
            UserMessage("judged", tone="blame"),
            UserMessage("overheard", addressed=False),
            UserMessage("timer", source="cron"),
            UserMessage(""),
            UserMessage("second"),
        )
    assert asked == ["first", "second"]


@pytest.mark.parametrize("tone_of", [kind_model, lambda _: "praise"], ids=["async", "sync"])
def test_blocking_code(tmp_path, tone_of):
    def praise(being):
        being.emit(UserMessage("hello"))
        return being.snapshot().hormone.dopamine

    async def within_a_loop(being):
        return praise(being)

    with vagus.blocking.open_being(tmp_path, **options(tone_of)) as being:
        assert praise(being) == PRAISED
    with vagus.blocking.open_habitat(tmp_path / "h.db", **options(tone_of)) as habitat:
        assert praise(habitat.being("a")) == PRAISED
        assert asyncio.run(within_a_loop(habitat.being("b"))) == PRAISED


@pytest.mark.parametrize("kind", [PydanticAI, OpenAIAgents, LangChain])
def test_adapters(tmp_path, kind):
    async def main():
        async with two_beings("folder", tmp_path, kind_model) as (one, _):
            await kind(one).say("hello")
            return await dopamine(one)

    assert asyncio.run(main()) == PRAISED
