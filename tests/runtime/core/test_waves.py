"""Waves: who runs, in what order they publish, and when a reading goes out."""

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

import vagus
from tests.support import ACTORS
from vagus.testing import World

SETBACK = vagus.Outcome(good=False)


def senders(bus):
    return [m.topic.removeprefix("sense/").removesuffix("/change") for m in bus.drain()]


async def test_twelve_actors_are_twelve_tasks_for_all_beings_and_end_with_the_last():
    system = trio.lowlevel.spawn_system_task(trio.sleep_forever).parent_nursery
    before = system.child_tasks
    async with World().open_being(), World().open_being():
        (timer,) = system.child_tasks - before
        (nursery,) = timer.child_nurseries
        assert {task.name for task in nursery.child_tasks} == {f"vagus.{name}" for name in ACTORS}
        assert len(nursery.child_tasks) == 12
    assert not nursery.child_tasks
    assert system.child_tasks == before


async def test_an_event_runs_in_the_tasks_of_the_actors_that_it_reaches(monkeypatch):
    ran = []

    def spy_on(actor):
        def receive(*arguments, sound=actor.receive):
            ran.append((actor.name, trio.lowlevel.current_task().name))
            return sound(*arguments)

        monkeypatch.setattr(actor, "receive", receive)

    for actor in ACTORS.values():
        spy_on(actor)
    async with World().open_being() as being:
        ran.clear()
        await being.emit(SETBACK)
        assert ran == [(n, f"vagus.{n}") for n in ("hormone", "affect_core", "residue_trace")]


async def test_a_wave_has_one_time_and_publishes_in_the_order_of_the_wiring(workspace):
    world = World("2026-01-05 09:09", workspace=workspace)
    async with world.open_being() as being:
        await being.call("sense_unresolved_weight", {"add": "the release"})
        await being.emit(SETBACK)
        await world.touch("a.py")
        await world.advance_to("2026-01-05 09:18")
        async with being.subscribe() as bus, being.subscribe() as twin:
            await world.advance(minutes=2)
            messages = twin.drain()
            order = senders(bus)
    assert {message.at for message in messages} == {world.now}
    assert [message.seq for message in messages] == list(range(1, len(messages) + 1))
    assert order == [name for name in ACTORS if name in order]
    assert {"workspace_pulse", "time_sense", "need_tension", "dlc"} <= set(order)


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (SETBACK, "affect_core residue_trace expression_bias silence_gate body face"),
        (vagus.UserMessage("hi"), "need_tension hormone expression_bias silence_gate body face"),
        (vagus.ToolResult(ok=False), "hormone"),
        (vagus.ToolResult(ok=True), ""),
        (vagus.UserMessage("hi", source="cron"), ""),
        (vagus.Snooze(2e9), ""),  # it moves a time stamp and nothing else
    ],
)
async def test_an_event_publishes_the_readings_that_it_changed_once_each(event, expected):
    async with World().open_being() as being, being.subscribe() as bus, being.subscribe() as twin:
        await being.emit(event)
        assert senders(bus) == expected.split()
        now = await being.snapshot()
        for name, message in zip(expected.split(), twin.drain(), strict=True):
            assert message.reading == getattr(now, name)


async def test_a_change_of_files_goes_out_at_once_but_moves_no_need_before_the_sample():
    world = World()
    async with world.open_being() as being, being.subscribe() as bus:
        await world.touch("a.py")
        assert senders(bus) == ["workspace_pulse", "silence_gate"]


async def test_reads_and_the_time_between_marks_publish_nothing():
    world = World()
    async with world.open_being() as being, being.subscribe() as bus:
        await world.advance(seconds=119)
        await being.snapshot()
        await being.prompt_line()
        for tool in being.tools:
            await being.call(tool.name)
        assert not bus.drain()


async def test_a_being_at_rest_publishes_only_what_tells_the_time():
    world = World()
    async with world.open_being() as being:
        await world.advance(days=4)
        async with being.subscribe("sense/*") as bus:
            await world.advance(hours=2)
            assert senders(bus) == ["time_sense"] * 24


async def test_a_gap_publishes_each_reading_once_as_it_is_now():
    world = World()
    async with world.open_being() as being, being.subscribe("sense/affect_core") as bus:
        world.set_clock("2026-01-05 19:03")
        now = await being.snapshot()
        assert [message.reading for message in bus.drain()] == [now.affect_core]


async def test_cancelling_the_caller_never_cancels_a_wave_that_has_begun(monkeypatch):
    hormone, scope = ACTORS["hormone"], trio.CancelScope()

    def receive(rules, state, message, *rest, sound=hormone.receive):
        if message == SETBACK:
            scope.cancel()
        return sound(rules, state, message, *rest)

    monkeypatch.setattr(hormone, "receive", receive)
    async with World().open_being() as being, being.subscribe("sense/face") as bus:
        with scope:
            await being.emit(SETBACK)
        assert scope.cancel_called
        assert senders(bus) == ["face"]
        assert (await being.snapshot()).residue_trace.active_events == 1


async def test_a_caller_that_is_cancelled_beforehand_has_no_effect():
    async with World().open_being() as being:
        before = await being.snapshot()
        with trio.CancelScope() as scope:
            scope.cancel()
            await being.emit(SETBACK)
        assert scope.cancelled_caught
        assert await being.snapshot() == before


async def test_callers_that_come_together_get_a_wave_each():
    world = World(config=vagus.Config(profile="dsh"))
    async with world.open_being() as being, being.subscribe("sense/affect_core") as bus:
        async with trio.open_nursery() as nursery:
            for _ in range(8):
                nursery.start_soon(being.emit, SETBACK)
        await wait_all_tasks_blocked()
        valences = [message.reading.valence for message in bus.drain()]
    assert valences == pytest.approx([-1 + 1.05 * 0.75**n for n in range(1, 9)], abs=0.00051)
