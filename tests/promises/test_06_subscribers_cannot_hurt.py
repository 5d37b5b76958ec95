"""The being never waits for a subscriber. A slow one loses its oldest messages, and is told."""

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

import vagus
from tests.promises.lives import exact, live, lives, under_every_profile
from vagus.actors.dlc.play.played import Ticked
from vagus.testing import World


@under_every_profile
@settings(max_examples=30)
@given(life=lives(), buffer=st.integers(1, 12))
async def test_one_that_never_reads_loses_only_its_own_oldest_messages(profile, life, buffer):
    world = life.world(profile)
    # An urge that has no subscriber at all does not count as unanswered.
    async with world.open_being() as being, being.subscribe("urge"):
        await live(world, being, life)
        await world.advance(minutes=15)
        unheard = await exact(being)

    world = life.world(profile)
    async with (
        world.open_being() as being,
        being.subscribe(buffer=buffer) as slow,
        being.subscribe(buffer=100_000) as roomy,
    ):
        await live(world, being, life)
        await world.advance(minutes=15)
        assert await exact(being) == unheard
        (lagged, *kept), everything = slow.drain(), roomy.drain()
    assert [message.seq for message in everything] == list(range(1, len(everything) + 1))
    assert isinstance(lagged, vagus.Lagged)
    assert lagged.missed == len(everything) - buffer
    assert kept == everything[-buffer:]


@under_every_profile
async def test_one_that_reads_slowly_can_account_for_every_message(profile):
    world, got = World(config=vagus.Config(profile=profile)), []
    async with (
        world.open_being() as being,
        being.subscribe(buffer=5) as slow,
        being.subscribe() as roomy,
    ):
        for _ in range(20):
            await world.advance(minutes=5)
            got += [await anext(slow), await anext(slow)]
        got += slow.drain()
        sent = len(roomy.drain())
    assert sum(isinstance(message, vagus.Lagged) for message in got) > 1
    assert sum(m.missed if isinstance(m, vagus.Lagged) else 1 for m in got) == sent
    assert [message.seq for message in got] == sorted({message.seq for message in got})


@under_every_profile
async def test_one_that_raises_or_is_cancelled_takes_nothing_with_it(profile):
    async def careless(task_status):
        with pytest.raises(ZeroDivisionError):
            async with being.subscribe("hormone/change") as changes:
                task_status.started()
                async for change in changes:
                    change.seq / 0

    async def impatient(task_status):
        async with being.subscribe("urge") as urges:
            task_status.started()
            await anext(urges)

    world = World(config=vagus.Config(profile=profile))
    async with world.open_being() as being, being.subscribe("hormone/change") as steady:
        async with trio.open_nursery() as nursery:
            await nursery.start(careless)
            await being.emit(vagus.ToolResult(ok=False))
        async with trio.open_nursery() as nursery:
            await nursery.start(impatient)
            nursery.cancel_scope.cancel()
        await being.emit(vagus.ToolResult(ok=False))
        first, second = steady.drain()
        assert first.reading.cortisol < second.reading.cortisol
        await world.advance(days=1)
        assert (await being.snapshot()).hormone.cortisol < first.reading.cortisol


async def test_one_may_call_the_being_as_it_reads():
    async with (
        World(config=vagus.Config(profile="dsh")).open_being() as being,
        being.subscribe("hormone/change") as changes,
    ):
        await being.emit(vagus.ToolResult(ok=False))
        async for change in changes:
            if change.reading.cortisol > 0.5:
                break
            await being.emit(vagus.ToolResult(ok=False))
        assert (await being.snapshot()).hormone.cortisol == 0.59


async def test_a_fault_in_a_message_made_only_for_subscribers_is_contained(workspace, monkeypatch):
    world = World(workspace=workspace)
    async with world.open_being() as being, being.subscribe("dlc/*", "runtime/*") as bus:
        monkeypatch.setattr(Ticked, "changes", property(lambda _: 1 / 0))
        await world.advance(minutes=10)
        assert {(fault.topic, fault.source) for fault in bus.drain()} == {("runtime/fault", "dlc")}
        assert (await being.snapshot()).time_sense.local_time == "09:10"
