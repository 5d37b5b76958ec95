import threading

import trio
from trio.testing import wait_all_tasks_blocked

from vagus.live.threads import Workers


async def test_work_that_has_begun_ends_before_its_cancelled_caller_does():
    release, done = threading.Event(), []
    async with trio.open_nursery() as nursery:
        nursery.start_soon(Workers("test", 1).run, lambda: done.append(release.wait(30)))
        await wait_all_tasks_blocked()
        nursery.cancel_scope.cancel()
        threading.Timer(0.05, release.set).start()
    assert done == [True]


async def test_work_beyond_the_limit_waits_and_the_host_keeps_its_own_threads():
    workers, release, done = Workers("test", 2), threading.Event(), []
    async with trio.open_nursery() as nursery:
        for _ in range(5):
            nursery.start_soon(workers.run, lambda: done.append(release.wait(30)))
        await wait_all_tasks_blocked()
        borrowed = trio.to_thread.current_default_thread_limiter().borrowed_tokens
        nursery.cancel_scope.cancel()
        release.set()
    assert (borrowed, done) == (0, [True, True])
