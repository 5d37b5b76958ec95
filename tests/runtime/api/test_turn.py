"""`being.turn`, on every kind of being."""

import asyncio
import logging
import threading
from contextlib import asynccontextmanager
from functools import partial

import anyio
import pytest

import vagus
from tests.runtime.api.cards.characters import as_json, drop, v2
from tests.runtime.habitat.support import Clock
from tests.support import vagus as command
from vagus import blocking
from vagus.bus import limits
from vagus.testing import World

THANKS, BLAME = "thanks, that works", "you broke it again"
AWAITED = ["trio", "asyncio", "habitat on trio", "habitat on asyncio"]


class Awaited:
    """A blocking being or turn, for a test that is written with `await`."""

    WAITS = ("start", "tool", "usage", "nudge", "advice", "snapshot", "emit", "prompt_line", "call")

    def __init__(self, inner):
        self.inner = inner

    def turn(self, text, within=None, **details):
        return Awaited(self.inner.turn(text, within=within and within.inner, **details))

    def __getattr__(self, name):
        async def call(*given, **named):
            return found(*given, **named)

        found = getattr(self.inner, name)
        return call if name in self.WAITS else found

    async def __aenter__(self):
        return Awaited(self.inner.__enter__())

    async def __aexit__(self, *error):
        return self.inner.__exit__(*error)


@asynccontextmanager
async def opened(way, folder, name="ann", **settings):
    """To open one `name` again is a restart."""
    options = {"config": vagus.Config(timezone="UTC", **settings), "clock": Clock()}
    (home := folder / name).mkdir(exist_ok=True)
    if way == "blocking":
        with blocking.open_being(home, **options) as being:
            yield Awaited(being)
    elif way == "blocking habitat":
        with blocking.open_habitat(home / "beings.db", **options) as habitat:
            yield Awaited(habitat.being("one"))
    elif "habitat" in way:
        async with vagus.open_habitat(home / "beings.db", **options) as habitat:
            yield habitat.being("one")
    else:
        async with vagus.open_being(home, **options) as being:
            yield being


def on(ways):
    def wrap(test):
        def run(way, tmp_path, caplog):
            backend = "trio" if "trio" in way else "asyncio"
            anyio.run(test, partial(opened, way, tmp_path), backend=backend)
            assert not [r for r in caplog.records if r.levelno >= logging.WARNING]

        return pytest.mark.parametrize("way", ways)(run)

    return wrap


everywhere = on([*AWAITED, "blocking", "blocking habitat"])


async def hormones(being):
    return (await being.snapshot()).hormone


async def after(being, *events):
    await being.emit(*events)
    return await hormones(being)


def work(ok, session=None):
    return vagus.UserMessage("go"), vagus.ToolResult(True, session), vagus.TurnEnd(0, session, ok)


@everywhere
async def test_a_turn_is_its_events_and_their_lines(open_):
    async with open_(profile="companion") as being, open_("twin", profile="companion") as twin:
        lines = []
        for text in (BLAME, "my dog died today", THANKS):
            async with being.turn(text, session="chat-7", speaker="ann", key=text) as turn:
                await twin.emit(vagus.UserMessage(text, session="chat-7", speaker="ann"))
                lines.append((turn.line, await twin.prompt_line("chat-7")))
                await turn.usage(900, cached=100)
                await twin.emit(vagus.Usage(900, 100, "chat-7"))
                for _ in range(4):
                    await twin.emit(vagus.ToolResult(True, "chat-7", "grep", {"q": 1}, "none"))
                    nudge = await turn.tool("grep", {"q": 1}, "none", ok=True)
                    lines.append((nudge, await twin.nudge("chat-7")))
                assert "grep" in nudge
                assert (await turn.advice()).stuck
            assert await hormones(being) == await after(twin, vagus.TurnEnd(session="chat-7"))
        assert all(ours == theirs for ours, theirs in lines)
        assert lines[5][0]


@everywhere
async def test_only_a_turn_that_is_left_without_an_error_is_rewarded(open_):
    async with open_() as being, open_("twin") as twin:
        for error in (TimeoutError, KeyboardInterrupt):
            with pytest.raises(error):
                async with being.turn("go") as turn:
                    await turn.tool("grep", "a", "b")
                    raise error
            assert (broken := await hormones(being)) == await after(twin, *work(ok=False))
        async with being.turn("go") as turn:
            await turn.tool("grep", "a", "b")
        assert (clean := await hormones(being)) == await after(twin, *work(ok=True))
        assert clean.dopamine > broken.dopamine


@on(AWAITED)
async def test_a_cancelled_turn_ends_unrewarded_though_the_being_closes_at_once(open_):
    async with open_("twin") as twin:
        expected = await after(twin, *work(ok=False))
    with anyio.CancelScope() as scope:
        async with open_() as being, being.turn("go") as turn:
            await turn.tool("grep", "a", "b")
            scope.cancel()
            await anyio.sleep_forever()
    assert scope.cancelled_caught
    async with open_() as being:
        assert await hormones(being) == expected
        assert await after(being, vagus.TurnEnd()) == expected  # so none was left open


@everywhere
async def test_a_paused_turn_keeps_its_loop_count_over_restarts(open_):
    nudges = []
    for text in ("deploy it", None, None, None):
        async with open_() as being, being.turn(text, session="s") as turn:
            assert text or turn.line == ""
            turn.pause()
            nudges.append(await turn.tool("deploy", {"to": "prod"}, "no change"))
    assert [bool(nudge) for nudge in nudges] == [False, False, False, True]
    async with open_() as being:
        assert (await hormones(being)).dopamine == 0.1


@everywhere
async def test_a_paused_turn_is_rewarded_once_when_it_ends_and_not_if_a_message_comes(open_):
    async with open_() as being, open_("twin") as twin:
        with pytest.raises(InterruptedError):  # as a framework may raise to pause
            async with being.turn("go") as turn:
                await turn.tool("grep", "a", "b")
                turn.pause()
                raise InterruptedError
        async with being.turn(None):
            pass
        assert await hormones(being) == await after(twin, *work(ok=True))
        async with being.turn("go") as turn:
            await turn.tool("grep", "a", "b")
            turn.pause()
        async with being.turn("go"):
            pass
        assert await hormones(being) == await after(twin, *work(ok=False), vagus.UserMessage("go"))


@everywhere
async def test_a_retried_key_counts_once_and_gets_the_same_line(open_):
    async def line(being, key, session="a"):
        async with being.turn("my dog died. You broke it again", session=session, key=key) as turn:
            return turn.line

    async with open_(profile="companion") as being:
        first, once = await line(being, "m42"), await hormones(being)
        assert first
        assert await line(being, "m42", "another") == first
    async with open_(profile="companion") as being:
        assert (await line(being, "m42"), await hormones(being)) == (first, once)
        await line(being, "m43")
        assert await hormones(being) != once


@everywhere
async def test_turns_that_share_a_session_count_apart(open_):
    async with open_() as being:
        async with being.turn("a", session="s") as one, being.turn("b", session="s") as two:
            assert (one.session, two.session, two.is_part) == ("s", "s#2", False)
            assert not any([await turn.tool("ls", ".", "x") for turn in (one, two) * 3])
            assert await two.tool("ls", ".", "x")
            assert [(await turn.advice()).stuck for turn in (one, two)] == [False, True]
        async with being.turn("c", session="s") as three:
            assert three.session == "s"


@everywhere
async def test_reports_need_no_await_nor_block_and_none_counts_after_the_end(open_):
    async with open_() as being, open_("twin") as twin:
        await (turn := being.turn("go")).start()

        def report():
            turn.report_usage(50_000)
            for _ in range(4):
                turn.report_tool("test", ok=False)
            turn.report_tool("sense_hormone", ok=False)

        (thread := threading.Thread(target=report)).start()
        thread.join()
        assert "keep failing" in await turn.nudge()
        assert await turn.nudge() == ""
        turn.end()
        turn.end()
        report()
        assert (turn.ended, await turn.tool("test", ok=False)) == (True, "")
        failures = [vagus.ToolResult(False)] * 4
        events = vagus.UserMessage("go"), vagus.Usage(50_000), *failures, vagus.TurnEnd()
        assert await hormones(being) == await after(twin, *events)


@everywhere
async def test_a_sub_agents_turn_is_no_humans_and_earns_nothing(open_):
    async with open_() as being, open_("twin") as twin, open_("other") as other:
        fresh = await hormones(other)
        async with being.turn("go") as outer:
            async with being.turn(THANKS, within=outer) as inner:
                await inner.tool("grep", "a", "b")
                await inner.usage(50_000)
            async with other.turn(THANKS, within=outer) as apart:
                assert (inner.is_part, apart.is_part) == (True, False)
        inside = vagus.ToolResult(True, "#2"), vagus.Usage(50_000), vagus.TurnEnd(0, "#2", False)
        events = vagus.UserMessage("go"), *inside, vagus.TurnEnd()
        assert await hormones(being) == await after(twin, *events)
        assert await hormones(other) == fresh


@everywhere
async def test_a_history_that_lost_its_lines_is_told_again(open_):
    async def line(history):
        async with being.turn("hi", session="s", history=history) as turn:
            return turn.line

    async with open_(hormone={"cortisol_start": 0.95}) as being:
        assert (first := await line([]))
        assert await line(["hi", first]) == await line(None) == ""
        assert await line(["a summary"]) == first
        async with being.turn("hi", session="s") as turn:
            turn.saw(["another summary"])
        assert await line(None) == first


@everywhere
async def test_a_tool_call_is_filed_under_the_speaker_of_its_session(open_):
    async with open_(profile="companion", memory={"tools": True}) as being:
        ann, bob = (being.turn("I like tea", session=s, speaker=s) for s in ("ann", "bob"))
        async with ann, bob:
            await being.call("memory_record", {"content": "likes tea"}, session="ann")
        (found,) = await being.call("memory_search", {"query": "tea"}, session="ann")
        assert (found["content"], found["speaker"]) == ("likes tea", "ann")
        with pytest.raises(vagus.InputError, match="session must be"):
            await being.call("sense_hormone", session=7)


async def test_a_start_that_fails_at_the_line_leaves_no_message_and_no_key(monkeypatch):
    def fail(*_):
        raise vagus.StoreError("no line")

    async with World().open_being() as being:
        before = await hormones(being)
        with monkeypatch.context() as patch, pytest.raises(vagus.StoreError):
            patch.setattr("vagus.core.engine.Engine.prompt_line", fail)
            await (turn := being.turn(BLAME, key="k")).start()
        assert (await turn.tool("test", ok=False), await hormones(being)) == ("", before)
        async with being.turn(BLAME, key="k") as turn:
            assert turn.session is None
        assert (await hormones(being)).cortisol > before.cortisol


async def test_the_hosts_judge_and_verdicts_reach_the_message():
    async with World(config=vagus.Config(tone_of=lambda _: "blame")).open_being() as being:
        async with being.turn("hm", tone="neutral"), being.turn("hm", addressed=False):
            assert (await hormones(being)).cortisol == 0.2
        async with being.turn("hm"):
            assert (await hormones(being)).cortisol > 0.2


async def test_lore_is_told_once_to_a_session_and_again_to_a_retry(tmp_path):
    config = vagus.Config(dlc={"cards_dir": drop(tmp_path, "mira.json", as_json(v2()))})
    async with World(config=config).open_being() as being:
        told = []
        for key in ("m1", "m1", "m2"):
            async with being.turn("light the lamp", session="s", key=key) as turn:
                told.append(turn.lines)
    assert told == [["[lorebook] It is 1871.\n\nMira's lamp burns whale oil."]] * 2 + [[]]


async def test_the_current_turn_is_the_innermost_that_is_open():
    async with World().open_being() as being:
        async with being.turn("a") as outer:
            async with being.turn("b") as inner:
                with outer.enclosing():
                    assert vagus.current_turn() is outer
                assert vagus.current_turn() is inner
            assert vagus.current_turn() is outer
        assert vagus.current_turn() is None


async def test_abandoned_paused_turns_make_room_for_new_ones(monkeypatch):
    monkeypatch.setattr(limits, "SESSIONS", 3)
    async with World().open_being() as being:
        for number in range(5):
            async with being.turn("go", session=str(number)) as turn:
                await turn.tool("test", ok=False)
                turn.pause()
        async with being.turn(None, session="4") as turn:
            assert [await turn.tool("test", ok=False) for _ in range(3)][-1]


@pytest.mark.parametrize(
    "wrong",
    [{"text": 7}, {"session": 7}, {"speaker": ""}, {"key": ""}, {"history": "hi"}, {"within": 1}],
)
async def test_wrong_arguments_are_refused_by_name(wrong):
    async with World().open_being() as being:
        with pytest.raises(vagus.InputError, match=next(iter(wrong))):
            being.turn(**{"text": "hi"} | wrong)


async def test_a_turn_starts_once_and_before_its_reports():
    async with World().open_being() as being:
        turn = being.turn("hi")
        with pytest.raises(vagus.InputError, match="has not started"):
            await turn.tool("grep")
        async with turn:
            with pytest.raises(vagus.InputError, match="only once"):
                await turn.start()
            with pytest.raises(vagus.InputError, match="cached"):
                await turn.usage(5, cached=6)


def test_a_being_that_has_closed_raises_where_awaited_and_else_warns_once(caplog):
    async def main():
        async with World().open_being() as being:
            await (turn := being.turn("hi")).start()
        with pytest.raises(vagus.ClosedError):
            await turn.tool("grep")
        turn.report_tool("grep")
        turn.end()

    asyncio.run(main())
    assert ["ClosedError" in record.message for record in caplog.records] == [True]


def test_a_life_of_turns_replays_from_its_journal(workspace):
    for text in ("deploy it", None, "never mind"):
        with blocking.open_being(workspace) as being, being.turn(text, session="s") as turn:
            turn.tool("deploy", object(), ok=False)
            turn.pause()
    done = command("replay", "--workspace", workspace, "--output", life := workspace / "life.jsonl")
    assert done.returncode == 0, done.stderr
    assert command("simulate", life, "--workspace", workspace).returncode == 0
    assert life.read_text().count('"lasting"') == 3
