"""Marks, and what a being does when its clock jumps."""

from datetime import timedelta

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

import vagus
from vagus.core.timers import Timers
from vagus.testing import World


def times(bus):
    return [f"{message.at:%H:%M:%S}" for message in bus.drain()]


@settings(max_examples=40)
@given(periods=st.lists(st.integers(1, 90), min_size=1, max_size=12), ms=st.integers(0, 2 * 10**12))
def test_timers_fire_together_on_the_multiples_of_their_periods(periods, ms):
    actors = [(1 << index, period) for index, period in enumerate(periods)]
    timers, first = Timers(actors, ms / 1000), ms // 1000 + 1
    for second in range(first, first + 200):
        if due := sum(bit for bit, period in actors if second % period == 0):
            assert (timers.next_mark, timers.fire()) == (second, due)


async def test_the_pulse_ticks_every_two_minutes_and_the_others_every_five():
    world = World("2026-01-05 09:00:47", config=vagus.Config(timezone="Asia/Kathmandu"))
    async with world.open_being() as being:
        await world.touch("a.py")
        async with (
            being.subscribe("sense/workspace_pulse") as pulse,
            being.subscribe("sense/time_sense") as clock,
        ):
            await world.advance(minutes=10)
            # Marks count from the epoch, and this zone is an odd number of minutes from it.
            assert times(pulse) == ["09:01:00", "09:03:00", "09:05:00", "09:07:00", "09:09:00"]
            assert times(clock) == ["09:05:00", "09:10:00"]


async def test_each_actor_has_a_period_of_its_own():
    world = World(config=vagus.Config(time_sense={"period": 90}))
    async with world.open_being() as being, being.subscribe("sense/time_sense") as clock:
        await world.advance(minutes=5)
        assert times(clock) == ["09:01:30", "09:03:00", "09:04:30"]


@pytest.mark.parametrize(("at", "connection"), [("09:04:59.999", 0.77), ("09:05:00", 0.85)])
async def test_a_timer_runs_before_an_event_at_the_same_instant(at, connection):
    """A fourth message counts only if the mark has come first."""
    world = World("2026-01-05 09:00")
    async with world.open_being() as being:
        for _ in range(3):
            await being.emit(vagus.UserMessage("hi"))
        world.set_clock(f"2026-01-05 {at}")
        await being.emit(vagus.UserMessage("hi"))
        assert round((await being.snapshot()).need_tension.connection.saturation, 2) == connection


async def test_a_mark_runs_once_though_the_being_restarts_on_it():
    world = World()
    async with world.open_being() as being:
        await being.emit(vagus.UserMessage("hi"))
        await world.touch("a.py")
        await world.advance(minutes=10)
        before = await being.call("sense_workspace_pulse"), await being.snapshot()
    async with world.open_being() as being:
        assert (await being.call("sense_workspace_pulse"), await being.snapshot()) == before


async def test_on_real_time_a_mark_wakes_the_being_unasked(tmp_path, autojump_clock):
    config = vagus.Config(timezone="UTC", disabled=["workspace_pulse"])
    began = trio.current_time()
    autojump_clock.autojump_threshold = 0.005

    def clock():
        return 1_767_603_610 + trio.current_time() - began

    async with (
        vagus.open_being(tmp_path, config=config, clock=clock, store=vagus.MemoryStore()) as being,
        being.subscribe("sense/time_sense") as bus,
    ):
        assert [(await anext(bus)).reading.local_time for _ in range(2)] == ["09:05", "09:10"]


async def test_time_stands_still_until_a_clock_that_stepped_back_has_caught_up():
    world = World()
    async with world.open_being() as being, being.subscribe("sense/time_sense") as bus:
        await world.advance(hours=1)
        before, _ = await being.snapshot(), bus.drain()
        world.set_clock("2026-01-05 09:00")
        await world.advance(minutes=59)
        assert await being.snapshot() == before
        await world.advance(minutes=6)
        assert times(bus) == ["10:05:00"]


async def test_after_a_step_back_of_more_than_an_hour_every_stored_time_moves(caplog):
    async def lived(days_back):
        world = World(config=vagus.Config(silence_gate={"morning_spread": 0, "delay_spread": 0}))
        async with world.open_being() as being:
            await being.emit(vagus.UserMessage("thanks"))
            await being.emit(vagus.Outcome(good=False))
            await being.call("sense_unresolved_weight", {"add": "the release"})
            await world.advance(minutes=30)
            world.set_clock(world.now - timedelta(days_back))
            await world.advance(minutes=30)
            now = await being.snapshot()
        values = now.as_dict()
        for reading in values.values():
            del reading["scanned_at"]
        stamps = (
            now.need_tension.last_dialogue_at,
            now.silence_gate.next_urge_not_before,
            now.residue_trace.top_contributions[0].at,
            now.unresolved_weight.unresolved_items[0].created_at,
        )
        kept = [values[name] for name in ("affect_core", "hormone", "body", "workspace_pulse")]
        return kept, [stamp - now.at for stamp in stamps]

    assert await lived(days_back=400) == await lived(days_back=0)
    assert "the clock went back 400.0 days" in caplog.text


async def test_a_cancelled_advance_leaves_the_clock_where_the_being_is(caplog):
    world = World()
    async with world.open_being() as being, being.subscribe("sense/time_sense") as bus:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(world.advance_to, "2026-02-01 09:00")
            while (await anext(bus)).at.day < 7:
                pass
            nursery.cancel_scope.cancel()
        assert (await being.snapshot()).at == world.now
        assert 7 <= world.now.day < 31
    assert "went back" not in caplog.text
