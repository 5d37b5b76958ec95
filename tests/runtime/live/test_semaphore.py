from contextlib import AsyncExitStack
from itertools import pairwise

import trio
from trio.testing import assert_checkpoints, wait_all_tasks_blocked

from vagus.config.setup import Setup
from vagus.live.semaphore import BEINGS_AT_ONCE, Semaphore
from vagus.simulation.subject import open_subject
from vagus.storage.journal import exact_states

SETUP = Setup({"timezone": "UTC"})


async def test_calls_get_in_one_at_a_time_as_they_came_and_a_cancelled_one_gives_up_its_place():
    lock, seen, scopes = Semaphore(), [], [trio.CancelScope() for _ in range(4)]

    async def call(number):
        with scopes[number]:
            async with lock:
                seen.append(number)
                await trio.lowlevel.checkpoint()
                seen.append(number)

    assert lock.try_acquire()
    async with trio.open_nursery() as nursery:
        for number in range(4):
            nursery.start_soon(call, number)
            await wait_all_tasks_blocked()
        scopes[1].cancel()
        lock.release()
        assert not lock.try_acquire()  # a newcomer does not get ahead of those who wait
    assert seen == [0, 0, 2, 2, 3, 3]
    with assert_checkpoints():
        await lock.acquire()


async def test_a_call_that_is_already_cancelled_leaves_it_free():
    lock = Semaphore()
    with trio.CancelScope() as scope:
        scope.cancel()
        await lock.acquire()
    assert scope.cancelled_caught
    assert lock.try_acquire()


async def test_every_place_comes_back():
    places = Semaphore(3)
    for _ in range(2):
        assert [places.try_acquire() for _ in range(4)] == [True, True, True, False]
        for _ in range(3):
            places.release()


async def crowd_at_a_mark(stack):
    crowd = [await stack.enter_async_context(open_subject(SETUP)) for _ in range(50)]
    for subject in crowd:
        subject.now = subject.driver.engine.next_due
    return [subject.driver for subject in crowd]


async def test_a_crowd_takes_its_marks_a_few_at_a_time_and_the_host_runs_between():
    async with AsyncExitStack() as stack:
        drivers, counts = await crowd_at_a_mark(stack), [0]
        async with trio.open_nursery() as nursery:
            for driver in drivers:
                nursery.start_soon(driver.keep_up)
            while counts[-1] < len(drivers):
                await trio.lowlevel.checkpoint()
                counts.append(sum(driver.engine.ticks > 0 for driver in drivers))
    assert max(b - a for a, b in pairwise(counts)) <= BEINGS_AT_ONCE


async def test_a_being_that_is_cancelled_while_it_waits_loses_no_mark():
    async with AsyncExitStack() as stack:
        drivers = await crowd_at_a_mark(stack)
        async with trio.open_nursery() as nursery:
            for driver in drivers:
                nursery.start_soon(driver.keep_up)
            await trio.lowlevel.checkpoint()
            nursery.cancel_scope.cancel()
        assert {driver.engine.ticks for driver in drivers} == {0, 1}
        for driver in drivers:
            await driver.keep_up()
        assert {driver.engine.ticks for driver in drivers} == {1}
        assert all(exact_states(d.engine) == exact_states(drivers[0].engine) for d in drivers)
