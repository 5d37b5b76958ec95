"""The order in which trio runs the tasks makes no difference, nor does running marks in batches.

Under hypothesis trio shuffles the tasks that are ready with a seeded generator, so each run of a
life has another schedule.
"""

from datetime import UTC, datetime

import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.promises.lives import (
    HOUR,
    MINUTE,
    Life,
    Look,
    Touch,
    exact,
    live,
    lives,
    plain,
    under_every_profile,
)


async def outcome(life, profile, one_by_one, topic="*"):
    """On real time a being meets its marks one by one. `World.advance` runs them in batches."""
    world = life.world(profile)

    async def walk(world, until):
        while (now := world.now.timestamp()) < until.timestamp():
            minute = datetime.fromtimestamp((now // MINUTE + 1) * MINUTE, UTC)
            world.set_clock(min(minute, until))
            await world.advance()

    life = life.plus([(life.length + HOUR, Look())])
    async with world.open_being() as being, being.subscribe(topic, "urge", buffer=10**5) as bus:
        await (live(world, being, life, walk) if one_by_one else live(world, being, life))
        return await exact(being), plain(bus.drain())


@under_every_profile
@settings(max_examples=25)
@given(life=lives(), seed=st.random_module())
async def test_any_schedule_gives_the_same_state_and_the_same_messages(profile, life, seed):
    first = await outcome(life, profile, one_by_one=False)
    assert await outcome(life, profile, one_by_one=True) == first
    # With no reading to publish, an actor's view is worked out later, by those downstream.
    second = await outcome(life, profile, one_by_one=False, topic="sense/face")
    assert await outcome(life, profile, one_by_one=True, topic="sense/face") == second
    assert second[0] == first[0]


class Schedule(trio.abc.Instrument):
    def __init__(self):
        self.order = []

    def before_task_step(self, task):
        if task.name.startswith("vagus."):
            self.order.append(task.name)


@settings(max_examples=10)
@given(seed=st.random_module())
async def test_two_runs_do_have_different_schedules(seed):
    life = Life(datetime(2026, 1, 5, 9, tzinfo=UTC), "UTC", [(10, Touch(25))])
    schedules = [Schedule(), Schedule()]
    for schedule in schedules:
        trio.lowlevel.add_instrument(schedule)
        await outcome(life, None, one_by_one=True)
        trio.lowlevel.remove_instrument(schedule)
    assert schedules[0].order != schedules[1].order
