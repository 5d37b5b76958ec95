import trio
from trio.testing import assert_checkpoints, wait_all_tasks_blocked

from vagus.live.lock import Lock


async def test_calls_get_in_one_at_a_time_as_they_came_and_a_cancelled_one_gives_up_its_place():
    lock, seen, scopes = Lock(), [], [trio.CancelScope() for _ in range(4)]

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
    lock = Lock()
    with trio.CancelScope() as scope:
        scope.cancel()
        await lock.acquire()
    assert scope.cancelled_caught
    assert lock.try_acquire()
