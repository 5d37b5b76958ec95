"""What a process with many open beings spends, and whom a slow disk holds up."""

import os
import sys
import threading
from contextlib import AsyncExitStack

import pytest
import trio

from tests.runtime.reliability.beings import take, world_in
from tests.support import driver_of
from vagus import Config, FileStore, open_being
from vagus.bus import limits
from vagus.ipc.access import Remote
from vagus.persistence.holder import read_holder

UNSENSED = Config(disabled=["workspace_pulse"])


async def open_many(stack, home, count, config):
    beings = {}
    for number in range(count):
        (workspace := home / str(number)).mkdir()
        beings[workspace] = await stack.enter_async_context(open_being(workspace, config=config))
    return beings


@pytest.mark.skipif(sys.platform != "linux", reason="counts descriptors in /proc")
async def test_each_further_being_takes_one_descriptor_and_can_be_reached(home):
    async with AsyncExitStack() as stack:
        before = len(os.listdir("/proc/self/fd"))
        beings = await open_many(stack, home, 80, UNSENSED)
        assert len(os.listdir("/proc/self/fd")) - before <= 80 + 40
        for workspace in beings:
            link, given = Remote(read_holder(workspace / ".dsh")), {"add": workspace.name}
            await link.request("call", tool="sense_unresolved_weight", arguments=given)
        for workspace, being in beings.items():
            items = (await being.snapshot()).unresolved_weight.unresolved_items
            assert [item.title for item in items] == [workspace.name]


async def test_a_being_that_closes_leaves_a_shared_socket_to_the_others(home):
    async def live(workspace, task_status):
        workspace.mkdir()
        closed = trio.Event()
        with trio.CancelScope() as scope:
            async with open_being(workspace, config=UNSENSED):
                task_status.started((scope, closed))
                await trio.sleep_forever()
        closed.set()

    async with trio.open_nursery() as nursery:
        lives = [await nursery.start(live, home / str(number)) for number in range(36)]
        for scope, closed in lives[:-1]:
            scope.cancel()
            await closed.wait()
        holder = read_holder(home / "35/.dsh")
        assert "hormone" in await Remote(holder).request("status")
        nursery.cancel_scope.cancel()
    assert not os.path.exists(holder["address"])


async def test_no_flush_to_the_disk_runs_on_the_event_loop(home):
    class Noting(FileStore):
        def sync(self):
            threads.append(threading.current_thread())
            super().sync()

    threads = []
    async with (world := world_in(home, Noting(home / ".dsh"), fsync="always")).open_being() as it:
        threads.clear()
        await take(world, it, 2)
        assert len(threads) == 2
    assert threading.current_thread() not in threads


async def test_beings_that_get_no_watcher_log_one_warning(home, caplog):
    async with AsyncExitStack() as stack:
        beings = await open_many(stack, home, limits.WATCHERS + 4, Config())
        for being in list(beings.values())[-4:]:
            while not driver_of(being).source.watcher.failure:
                await trio.sleep(0.05)
        await trio.sleep(0.5)
    assert caplog.text.count("watchers already") == 1
