import json
from itertools import cycle, islice, pairwise

import pytest

import vagus
from bench import nudges
from tests.actors.hormone.scenes import HELLO, expect, scene, tools
from tests.support import vagus as command
from vagus import Advice, Compacted, ToolResult, TurnEnd, Usage, UserMessage


def call(name="grep", ok=True, session=None, arguments="x", result="no match"):
    return ToolResult(ok, session, name, arguments, result)


async def nudged(being, calls):
    """The lines, by the number of the call that each came after."""
    lines = {}
    for number, event in enumerate(calls, 1):
        await being.emit(event)
        if line := await being.nudge(event.session):
            lines[number] = line
            assert await being.nudge(event.session) == ""
    return lines


async def test_a_loop_is_told_each_time_that_its_count_doubles():
    async with scene() as (_, being):
        assert await nudged(being, [call()] * 30) == {
            count: f'[hormone] "grep" gave the same result {count} times: try another approach'
            for count in (4, 8, 16)
        }


@pytest.mark.parametrize("profile", [{}, {"profile": "coder"}], ids=str)
@pytest.mark.parametrize("oks", ["+", "-", "++", "+-", "--", "+++", "+--", "---"])
async def test_a_cycle_of_thirty_calls_gets_two_to_four_lines(profile, oks):
    calls = [call(f"tool{n}", ok == "+") for n, ok in enumerate(oks)]
    async with scene(**profile) as (_, being):
        lines = await nudged(being, islice(cycle(calls), 30))
    assert 2 <= len(lines) <= 4
    assert min(n for n, line in lines.items() if "same result" in line) <= 4 * len(oks)


@pytest.mark.parametrize(
    "calls",
    [
        [call(result=n) for n in range(12)],
        [call(arguments=n) for n in range(12)],
        [one for n in range(12) for one in (call("edit", arguments=n), call("test"))],
        [ToolResult(True)] * 12,
        [ToolResult(True, name="shell")] * 12,
        [call(result="x" * 10_000_001)] * 5,
    ],
    ids=["polling", "searching", "testing", "anonymous", "only named", "too large"],
)
async def test_work_that_gets_on_is_no_loop(calls):
    async with scene() as (_, being):
        assert await nudged(being, calls) == {}


async def test_the_order_of_keys_and_a_broken_character_make_no_difference():
    calls = [call(arguments=dict.fromkeys(keys), result="\ud83d") for keys in ("ab", "ba") * 2]
    async with scene() as (_, being):
        assert list(await nudged(being, calls)) == [4]


@pytest.mark.parametrize("between", [TurnEnd(), HELLO])
async def test_a_new_turn_counts_afresh(between):
    async with scene() as (_, being):
        await being.emit(call(), call(), call(), between)
        assert list(await nudged(being, [call()] * 4)) == [4]


async def test_sessions_do_not_share_a_loop():
    async with scene() as (_, being):
        await being.emit(*[call(session="a")] * 3, UserMessage("hello", session="b"))
        assert list(await nudged(being, [call(session=name) for name in "bbba"])) == [4]


async def test_a_second_loop_is_told_as_soon_as_the_first():
    async with scene() as (_, being):
        assert list(await nudged(being, [call()] * 9 + [call("ls")] * 4)) == [4, 8, 13]


async def test_failures_in_a_row_and_then_the_cortisol_that_they_raise():
    async with scene() as (_, being):
        lines = await nudged(being, [call("shell", False, arguments=n) for n in range(7)])
    assert lines == {
        4: '[hormone] 4 failures in a row, the last from "shell": try another approach',
        6: "[hormone] cortisol 0.98: step back, try another approach",
    }


async def test_a_hormone_that_was_out_of_range_all_turn_is_no_news():
    async with scene(hormone={"cortisol_start": 0.8}) as (world, being):
        assert await nudged(being, [ToolResult(False), ToolResult(True)]) == {}
        await world.advance(hours=1)
        assert "cortisol" in (await nudged(being, [ToolResult(False)]))[1]


async def test_a_coders_tokens_cost_energy_as_they_are_used():
    async with scene(profile="coder", hormone={"dopamine_start": 0}) as (_, being):
        await being.emit(Usage(70_000_000))
        await expect(being, energy=0.9 - 0.7 * 1.08)
        assert await being.nudge() == "Finish what matters most first."
        await being.emit(TurnEnd())
        await expect(being, energy=0.144)


@pytest.mark.parametrize(
    ("events", "rewarded"),
    [
        ([call()] * 4, False),
        ([call(), call(ok=False)], False),
        ([call(), TurnEnd(ok=False)], False),
        ([*[call()] * 4, call("edit")], True),
    ],
)
async def test_a_coders_turn_is_judged_by_its_ending(events, rewarded):
    async with scene(profile="coder") as (_, being):
        await being.emit(*events, TurnEnd())
        await expect(being, dopamine=0.7 if rewarded else 0.1)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("ok", [True, False])
async def test_a_tools_name_stays_a_short_quotation(language, ok):
    calls = [call('{count}\n"\ud83d' * 90, ok, arguments=0 if ok else n) for n in range(4)]
    async with scene(language=language) as (_, being):
        line = (await nudged(being, calls))[4]
    assert line.startswith("[hormone] ")
    assert len(line) <= 110
    assert line.isprintable()
    assert line.isascii() <= (language == "en")


async def test_observing_gives_no_line_but_still_advises():
    async with scene(hormone={"mode": "observe"}) as (_, being):
        assert await nudged(being, [call()] * 4) == {}
        assert await being.advice() == Advice(1, True, ("loop",))


async def test_a_being_without_hormones_has_nothing_to_say():
    async with scene(disabled=["hormone"]) as (_, being):
        assert await nudged(being, [call()] * 4) == {}
        assert await being.advice() == Advice(1, False, ())


async def test_the_output_share_falls_smoothly_from_the_edge_of_the_range():
    async def share(cortisol, energy):
        async with scene(hormone={"cortisol_start": cortisol, "energy_start": energy}) as (
            _,
            being,
        ):
            return (await being.advice()).output_share

    stressed = [await share(0.75 + n / 40, 0.2) for n in range(11)]
    tired = [await share(0, (10 - n) / 50) for n in range(11)]
    assert stressed == tired
    assert (tired[0], tired[-1], await share(1, 0)) == (1, 0.25, 0.25)
    assert all(0 < more - less < 0.08 for more, less in pairwise(tired))


async def test_advice_gives_its_reasons_for_one_session():
    async with scene() as (_, being):
        await tools(being, "x" * 7, "a")
        assert await being.advice("a") == Advice(0.25, True, ("failures", "cortisol"))
        assert await being.advice("b") == Advice(0.25, False, ("cortisol",))


@pytest.mark.parametrize("session", [None, "a"])
async def test_each_session_is_told_once_and_again_after_a_compaction(session):
    settings = {
        "prompt": {"senses": True},
        "hormone": {"energy_start": 0.1},
        "affect_core": {"valence_baseline": 0.25},
        "unresolved_weight": {"first_weight": 0.6},
    }
    async with scene(**settings) as (world, being):
        await being.call("sense_unresolved_weight", {"add": "tea"})
        line = await being.prompt_line(session)
        assert all(part in line for part in ("energy", "tone", "tea"))
        assert [await being.prompt_line(name) for name in (session, "b", "b")] == ["", line, ""]
    async with world.open_being() as being:
        assert await being.prompt_line(session) == ""
        await being.emit(Compacted(session))
        assert [await being.prompt_line(name) for name in ("b", session)] == ["", line]


async def test_a_loop_is_told_again_after_a_compaction():
    async with scene() as (_, being):
        await nudged(being, [call()] * 4)
        await being.emit(Compacted())
        assert "5 times" in (await nudged(being, [call()]))[1]


async def test_bad_input_is_refused():
    async with scene() as (_, being):
        for method in (being.nudge, being.advice, being.prompt_line):
            with pytest.raises(vagus.InputError, match="session must be"):
                await method(7)
        with pytest.raises(vagus.InputError, match="JSON values"):
            await being.emit(call(ok=False, result=object()))
        await expect(being, cortisol=0.2)
    with pytest.raises(vagus.InputError, match="name must be text"):
        call(name=7)


async def test_no_file_holds_an_argument_or_a_result(workspace):
    config = vagus.Config(hormone={"debug": True})
    async with vagus.open_being(workspace, config=config) as being:
        await nudged(being, [call(ok=False, arguments={"private": 1}, result="private")] * 4)
    files = b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file())
    assert b"grep" in files
    assert b"private" not in files


def test_a_scenario_has_the_same_calls(tmp_path):
    step = {"type": "tool_result", "ok": True, "name": "ls", "arguments": [], "session": "a"}
    asked = [{"type": kind, "session": "a"} for kind in ("nudge", "compacted", "nudge", "advice")]
    lines = [json.dumps({"at": "2026-06-01T09:00:00"} | line) for line in [step] * 4 + asked]
    (life := tmp_path / "life.jsonl").write_text("\n".join(lines))
    output = command("simulate", str(life), "--topics", "urge", cwd=tmp_path).stdout
    first, second, advice = (json.loads(line)["result"] for line in output.splitlines())
    assert first == second == 'Calling "ls" keeps giving the same result. Try a different approach.'
    assert advice == {"output_share": 1, "stuck": True, "reasons": ["loop"]}


def test_real_runs_are_seldom_nudged_and_a_planted_cycle_always(shared):
    runs = nudges.read_runs(shared / "runs" / "runs.jsonl.gz")
    rates = {kind: some / whole for kind, (some, whole) in nudges.rates(runs).items()}
    assert rates["resolved runs"] <= 0.06
    assert rates["real turns"] <= 0.03
    noticed, planted = nudges.planted(runs, timed=True)
    assert noticed == planted > 100
