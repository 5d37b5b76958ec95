"""No wrong clock leaves a value stuck, a cooldown that never ends or a burst of urges."""

import json
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from tests.persistence.disks import Filmed, store_with
from tests.runtime.reliability.beings import checkpoint
from vagus import Config, MemoryStore, Snooze, ToolResult, TurnEnd, UserMessage
from vagus.config.setup import Setup
from vagus.history.audit import audit
from vagus.testing import World

START = datetime(2026, 3, 2, 10, tzinfo=UTC)
HOUR, DAY, YEAR = timedelta(hours=1), timedelta(days=1), timedelta(days=365)
STEPS = {
    "asleep for 15 hours": [15 * HOUR],
    "back an hour": [-HOUR],
    "back five hours": [-5 * HOUR],
    "back a year": [-YEAR],
    "back to 1970": [datetime(1970, 1, 1, 10, tzinfo=UTC) - START],
    "forward ten years and corrected": [10 * YEAR, -10 * YEAR],
    "forward 1,000 years and corrected": [1_000 * YEAR, -1_000 * YEAR],
    "forward 2,500 years and corrected": [2_500 * YEAR, -2_500 * YEAR],
}
# The default gate seldom speaks; this one would at every chance that its manners allow.
TALKATIVE = {"silence_gate": {"backoff": 1, "unanswered_limit": 10}}


def world_at(start=START, store=None, dlc=None, **settings):
    config = Config(dlc={"cards_dir": "bundled"} | (dlc or {}), **settings)
    return World(start, config=config, store=store)


async def stir(world, being):
    """Leaves something to wait for in every actor that keeps a time."""
    await world.touch(*(f"src/{number}.py" for number in range(20)))
    await world.advance(minutes=10)
    await being.emit(UserMessage("you got it wrong again"))
    for _ in range(3):
        await being.emit(ToolResult(ok=False))
    await being.emit(TurnEnd(tokens=2_000_000))
    await being.emit(Snooze(world.now + HOUR))
    await being.call("sense_unresolved_weight", {"add": "the flaky test"})
    card = being.card()
    await card.execute("/stoke")
    await card.execute("/market")
    await card.give("scarf")
    for _ in ("on", "off"):
        await card.execute("/use scarf")
    assert (await card.execute("/market")).error
    assert (await card.execute("/use scarf")).error


async def assert_life_goes_on(world, being):
    card = being.card()
    await world.advance(hours=1, minutes=1)  # by when a clock that went back an hour has caught up
    assert not (await card.execute("/market")).error
    assert not (await card.execute("/use scarf")).error
    await stir_again(world, being)
    before, warmth = await being.snapshot(), await warmth_of(being)
    await world.advance(hours=3)
    after = await being.snapshot()
    assert after.affect_core.scanned_at == world.now
    assert after.hormone.cortisol < before.hormone.cortisol
    assert after.affect_core.arousal < before.affect_core.arousal
    assert after.need_tension.connection.saturation < before.need_tension.connection.saturation
    assert after.workspace_pulse.activity_level == 0 < before.workspace_pulse.activity_level
    assert after.unresolved_weight.oldest_age_days > before.unresolved_weight.oldest_age_days
    assert after.silence_gate.next_urge_not_before < world.now + DAY
    assert all(trace.at <= world.now for trace in after.residue_trace.top_contributions)
    assert await warmth_of(being) < warmth


async def stir_again(world, being):
    await world.touch(*(f"lib/{number}.py" for number in range(20)))
    await world.advance(minutes=20)
    await being.emit(UserMessage("you got it wrong again"))
    await being.card().execute("/stoke")


async def warmth_of(being):
    return (await being.card().state())["ember"]["channels"]["warmth"]


@pytest.mark.parametrize("steps", STEPS.values(), ids=STEPS)
@pytest.mark.parametrize("running", [True, False], ids=["running", "closed"])
async def test_life_goes_on(steps, running, caplog):
    world = world_at()
    async with AsyncExitStack() as stack:
        being = await stack.enter_async_context(world.open_being())
        await stir(world, being)
        for step in steps:
            if not running:
                await stack.aclose()
            world.set_clock(world.now + step)
            if not running:
                being = await stack.enter_async_context(world.open_being())
            await being.snapshot()
        await assert_life_goes_on(world, being)
    async with world.open_being():
        assert "damaged" not in caplog.text
    assert caplog.text.count("the clock went back") == (steps[-1] < -HOUR)


@pytest.mark.parametrize("steps", STEPS.values(), ids=STEPS)
async def test_urges_come_in_no_burst(steps):
    world = world_at(**TALKATIVE)
    async with world.open_being() as being, being.subscribe("urge") as urges:
        await stir(world, being)
        for step in steps:
            world.set_clock(world.now + step)
            await being.snapshot()
            assert len(urges.drain()) <= 1
        for _ in range(6):  # work keeps it in the mood to speak
            await world.touch(*(f"lib/{number}.py" for number in range(12)))
            await world.advance(hours=5)
        times = [urge.at for urge in urges.drain()]
    assert times
    assert all(later - earlier >= 2 * HOUR for earlier, later in pairwise(times))


async def test_time_stands_still_until_the_clock_has_caught_up():
    async with (world := world_at()).open_being() as being:
        await stir(world, being)
        before = await being.snapshot()
        world.set_clock(world.now - HOUR)
        await world.advance(minutes=59)
        assert await being.snapshot() == before


@pytest.mark.parametrize("running", [True, False], ids=["running", "closed"])
@pytest.mark.parametrize("step", [2 * HOUR, 23 * HOUR, YEAR], ids=str)
async def test_a_step_far_back_changes_no_value(running, step):
    async with AsyncExitStack() as stack:
        being = await stack.enter_async_context((world := world_at()).open_being())
        await stir(world, being)
        before = await being.snapshot()
        if not running:
            await stack.aclose()
        world.set_clock(world.now - step)
        being = being if running else await stack.enter_async_context(world.open_being())
        after = await being.snapshot()
        assert (await being.card().execute("/market")).error
    assert after.hormone.cortisol == before.hormone.cortisol
    assert after.affect_core.valence == before.affect_core.valence
    assert after.unresolved_weight.total_weight == before.unresolved_weight.total_weight


@pytest.mark.parametrize("profile", [None, "companion", "coder"])
@pytest.mark.parametrize("running", [True, False], ids=["running", "closed"])
@pytest.mark.parametrize(
    "steps",
    [
        [-3 * HOUR],
        [-9 * HOUR] * 4,
        [1_000 * YEAR, -1_000 * YEAR],
        [2_500 * YEAR, -2_500 * YEAR] * 2,
    ],
    ids=["hours", "hours, often", "1,000 years", "2,500 years, twice"],
)
async def test_all_that_is_written_on_a_wrong_clock_can_be_read(steps, running, profile, caplog):
    world = world_at(profile=profile)
    async with AsyncExitStack() as stack:
        being = await stack.enter_async_context(world.open_being())
        await stir(world, being)
        await being.prompt_line()
        await world.advance(hours=12)
        for step in steps:
            if not running:
                await stack.aclose()
            world.set_clock(world.now + step)
            if not running:
                being = await stack.enter_async_context(world.open_being())
            assert (await being.snapshot()).at == world.now
        await world.advance(minutes=1)
        before = await being.snapshot()
        assert before.at == world.now
        assert (await being.why("cortisol")).value == pytest.approx(
            before.hormone.cortisol, abs=0.01
        )
    found = audit(world.store, Setup(given={"profile": profile} if profile else {}))
    assert (found.confirmed, found.difference, found.notes) == (True, None, ())
    async with world.open_being() as being:
        after = await being.snapshot()
    assert after.unresolved_weight == before.unresolved_weight
    assert after.residue_trace == before.residue_trace
    assert "damaged" not in caplog.text


async def test_a_crash_at_any_point_of_a_wrong_clock_and_its_correction():
    world = world_at(store=(store := Filmed()))
    async with world.open_being() as being:
        await checkpoint(being)
        store.frames.clear()
        world.set_clock(START + 10 * YEAR)
        await stir(world, being)
        first = len(store.frames)
        await checkpoint(being)
        world.set_clock(START)
        await being.snapshot()
        await checkpoint(being)
        frames = store.frames[first - 1 :: 4]
    for _, files in frames:
        async with (world := world_at(START + HOUR, store_with(files))).open_being() as being:
            await assert_life_goes_on(world, being)


@pytest.mark.parametrize("name", ["dlc", "hormone", "workspace_pulse", "affect_core"])
async def test_an_actor_that_was_disabled_during_the_correction_moves_alone(name):
    store = MemoryStore()
    async with (world := world_at(START + 10 * YEAR, store)).open_being() as being:
        await stir(world, being)
    async with world_at(START, store, disabled=[name]).open_being():
        pass
    async with (world := world_at(START, store)).open_being() as being:
        assert (await being.snapshot()).unresolved_weight.oldest_age_days == 0
        await assert_life_goes_on(world, being)


async def test_a_cooldown_ends_for_a_card_that_has_no_timer():
    world = world_at(dlc={"tick": "command"})
    async with world.open_being() as being:
        await being.card().execute("/market")
    world.set_clock(START - YEAR)
    async with world.open_being() as being:
        assert (await being.card().execute("/market")).error
    await world.advance(seconds=21)
    async with world.open_being() as being:
        assert not (await being.card().execute("/market")).error


async def test_a_changed_time_zone_changes_hours_and_no_value():
    async with (world := world_at(timezone="Asia/Shanghai")).open_being() as being:
        await stir(world, being)
        before = await being.snapshot()
    world = world_at(world.now, world.store, timezone="America/Los_Angeles")
    async with world.open_being() as being:
        after = await being.snapshot()
        assert (before.time_sense.local_hour, after.time_sense.local_hour) == (18, 2)
        assert (after.hormone, after.affect_core) == (before.hormone, before.affect_core)
        await assert_life_goes_on(world, being)


@pytest.mark.parametrize("mtime", [START + 10 * YEAR, datetime(1970, 1, 1, tzinfo=UTC)], ids=str)
async def test_mtimes_from_another_age_are_no_activity(mtime, caplog):
    async with (world := world_at()).open_being() as being:
        await world.touch(*(f"odd/{number}" for number in range(50)), at=mtime)
        await world.advance(minutes=10)
        pulse = (await being.snapshot()).workspace_pulse
        assert (pulse.activity_level, pulse.file_count) == (0, 50)
        await stir(world, being)
        await assert_life_goes_on(world, being)
    assert json.loads(world.store.read("sensory/pulse_samples.json"))["samples"]
    assert not caplog.text
