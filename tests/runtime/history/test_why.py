import math
import shutil
from datetime import UTC, datetime, timedelta

import pytest

import vagus
from tests.runtime.history.lives import journal_files, journal_paths, stored_life, three_failures
from tests.support import driver_of, refusal, running, vagus_json
from tests.support import vagus as command
from vagus.testing import World

DSH = vagus.Config(profile="dsh")
WITH_CARD = vagus.Config(dlc={"cards_dir": "bundled"})


def total(why):
    return math.fsum(cause.share for cause in why.causes)


async def test_three_failing_tools_are_named_with_their_times_and_what_is_left_of_each():
    world = World(config=DSH)
    async with world.open_being() as being:
        times = await three_failures(world, being)
        why = await being.why("cortisol")
    failures = [cause for cause in why.causes if cause.cause == "a tool failed"]
    assert [cause.at for cause in failures] == times[::-1]
    assert [cause.share for cause in failures] == pytest.approx([0.08, 0.0797, 0.0794], abs=1e-4)
    assert [cause.cause for cause in why.causes[:2]] == [
        "its value at the first start",
        "several tools failed in a row",
    ]
    assert total(why) == pytest.approx(why.value, abs=1e-9)
    assert why.notes == ()


async def test_causes_outlast_a_restart_and_a_kill():
    world = World()
    async with world.open_being() as being:
        await three_failures(world, being)
    async with world.open_being() as being:
        await driver_of(being).checkpointer.save()
        await being.emit(vagus.UserMessage("you're useless"))
        left = {path: data.copy() for path, data in world.store.files.items()}
    world.store.files = left
    await world.advance(minutes=10)
    async with world.open_being() as being:
        shares = [(cause.cause, cause.share) for cause in (await being.why("cortisol")).causes]
    assert [cause for cause, _ in shares].count("a tool failed") == 3
    lost = dict(shares)["a change that the journal does not hold"]
    assert lost == pytest.approx(-dict(shares)["blame"])


async def test_many_like_events_are_summed():
    world = World()
    async with world.open_being() as being:
        for _ in range(30):
            await world.advance(minutes=20)
            await being.emit(vagus.Outcome(good=True))
        why = await being.why("valence")
    successes = [cause for cause in why.causes if cause.cause == "a success at work"]
    assert [(cause.count, cause.at) for cause in successes] == [(30, world.now)]
    assert total(why) == pytest.approx(why.value, abs=1e-9)


async def test_nothing_is_left_of_what_came_before_a_value_was_brought_to_zero():
    async with World(config=DSH).open_being() as being:
        for event in [vagus.ToolResult(True), vagus.TurnEnd()] * 2 + [vagus.ToolResult(False)]:
            await being.emit(event)
        why = await being.why("cortisol")
    assert [(cause.cause, cause.share) for cause in why.causes] == [("a tool failed", 0.08)]


async def test_a_label_comes_with_the_rule_that_held_and_its_inputs():
    world = World()
    async with world.open_being() as being:
        calm = world.now
        await world.advance(minutes=1)
        for _ in range(2):
            await being.emit(vagus.Outcome(good=False))
        now, why = await being.snapshot(), await being.why("Tone")
        before = await being.why("underlying_tone", calm)
        mood = await being.why("mood")
    shown, felt, mask = why.rules
    assert why.value == now.expression_bias.tone == "neutral"
    assert shown.held == ("mask is light", "underlying_tone is terse")
    assert shown.passed_over == ("mask is strong",)
    assert (felt.result, felt.held) == ("terse", ("valence ≤ -0.25", "arousal ≥ 0.55"))
    assert felt.inputs["valence"] == pytest.approx(now.affect_core.valence, abs=0.001)
    assert (mask.result, mask.held) == ("light", ("mask_score ≥ 0.18",))
    assert (before.value, before.rules[0].held) == ("neutral", ())
    assert mood.value == now.affect_core.label == "tense"


async def test_the_gate_is_explained_as_it_reads_all_day():
    world, reasons = World(config=vagus.Config(language="zh")), set()
    async with world.open_being() as being:
        for hour in range(24):
            if hour % 7 == 0:
                await world.touch(*(f"{n}.py" for n in range(20 - hour)))
                await being.emit(vagus.UserMessage("hello"))
            reason = (await being.snapshot()).silence_gate.reason
            assert (await being.why("gate")).value.endswith(f"（{reason}）")
            reasons.add(reason)
            await world.advance(hours=1)
        assert (await being.why("gate", datetime(2026, 1, 5, 9, 1))).rules[0].held == (
            "activity_level ≥ 0.7",
        )
    assert len(reasons) >= 3


async def test_a_channel_is_its_initial_value_its_commands_and_time():
    world = World(config=WITH_CARD)
    async with world.open_being() as being:
        stoked = (await being.card().execute("/stoke")).state_diff["warmth"].delta
        await world.advance(hours=1)
        why = await being.why("ember.Warmth")
    assert {cause.cause: cause.share for cause in why.causes} == pytest.approx(
        {"the card's initial value": 55, "/stoke": stoked, "time passing": -3}, abs=0.05
    )


async def test_a_time_while_the_being_was_off_is_rebuilt():
    world = World()
    async with world.open_being() as being:
        started = world.now
    await world.advance(hours=10)
    async with world.open_being() as being:
        why = await being.why("dopamine", started + timedelta(minutes=40))
    assert why.value == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("name", "at", "message"),
    [
        ("cortisl", None, "did you mean cortisol"),
        ("xyzzy", None, "try one of cortisol"),
        (3, None, "takes a name"),
        ("energy", datetime(2030, 1, 1), "in the future"),
        ("tone", datetime(2020, 1, 1), "the journal begins at 2026-01-05 09:00"),
    ],
)
async def test_what_cannot_be_explained_is_refused(name, at, message):
    async with World().open_being() as being:
        with pytest.raises(vagus.InputError, match=message):
            await being.why(name, at)


async def test_a_disabled_actor_is_named():
    async with World(config=vagus.Config(disabled=["hormone"])).open_being() as being:
        with pytest.raises(vagus.ActorError, match="hormone is disabled"):
            await being.why("cortisol")


async def test_with_the_journal_off_it_says_so_and_gives_the_value():
    world = World(config=vagus.Config(journal={"enabled": False}))
    async with world.open_being() as being:
        await three_failures(world, being)
        why, now = await being.why("cortisol"), await being.snapshot()
    assert "switched off" in why.notes[0]
    assert total(why) == pytest.approx(now.hormone.cortisol, abs=0.001)


@pytest.mark.parametrize(("line", "failures"), [(0, 0), (-1, 2)])
async def test_with_a_damaged_journal_it_says_so_and_the_shares_still_add_up(line, failures):
    world = World()
    async with world.open_being() as being:
        await three_failures(world, being)
        (path,) = journal_paths(world.store)
        lines = world.store.read(path).splitlines(keepends=True)
        lines[line] = b"\0" * 20 + b"\n"
        world.store.write(path, b"".join(lines))
        why, now = await being.why("cortisol"), await being.snapshot()
    assert path in why.notes[0]
    assert [cause.cause for cause in why.causes].count("a tool failed") == failures
    assert total(why) == pytest.approx(now.hormone.cortisol, abs=0.001)


def test_the_command_names_the_failures_whether_or_not_a_being_runs(workspace):
    stored_life(workspace, datetime.now(UTC) - timedelta(hours=33))
    assert command("why", "cortisol", "--workspace", workspace).stdout.count("failed (3 times") == 1
    with running(workspace):
        why = vagus_json("why", "cortisol", "--workspace", workspace)
        assert "because" in command("why", "gate", "--workspace", workspace).stdout
    assert sum(cause["share"] for cause in why["causes"]) == pytest.approx(why["value"])
    assert "not a date" in refusal(command("why", "tone", "--at", "soon", "--workspace", workspace))

    assert journal_files(workspace)
    shutil.rmtree(workspace / ".dsh/journal")
    done = command("why", "cortisol", "--workspace", workspace)
    assert (done.returncode, done.stdout.startswith("cortisol is 0.")) == (0, True)
    assert "no journal" in done.stdout
