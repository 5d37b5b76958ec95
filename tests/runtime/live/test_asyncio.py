"""What only a host outside trio has to mind: the shared thread, and asyncio's cancellation."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from contextlib import AsyncExitStack

import pytest

import vagus
import vagus.blocking
from vagus import ToolResult
from vagus.testing import World

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def still():
    return 1_800_000_000


def cortisol_in(workspace):
    with vagus.blocking.open_being(workspace, clock=still) as being:
        return being.snapshot().hormone.cortisol


class Gate:
    """Once it is armed, holds up the next thread that passes."""

    def __init__(self):
        self.armed, self._reached, self.opened = False, threading.Event(), threading.Event()

    def hold(self):
        if self.armed:
            self.armed = False
            self._reached.set()
            assert self.opened.wait(30)

    async def reached(self):
        assert await asyncio.to_thread(self._reached.wait, 30)


class SlowStore(vagus.FileStore):
    def __init__(self, workspace):
        super().__init__(workspace / ".dsh")
        self.gate = Gate()

    def acquire(self):
        super().acquire()
        self.gate.hold()

    def release(self):
        self.gate.hold()
        super().release()


async def cancel_twice_at(gate, task):
    await gate.reached()
    for _ in range(2):
        task.cancel()
        await asyncio.wait([task], timeout=0.02)
    assert not task.done()
    gate.opened.set()
    await asyncio.wait([task])
    assert task.cancelled()


def test_beings_share_one_thread_which_ends_with_the_last():
    def threads():
        return [thread for thread in threading.enumerate() if thread.name == "vagus"]

    async def main():
        async with AsyncExitStack() as stack:
            beings = [await stack.enter_async_context(World().open_being()) for _ in range(3)]
            async with World().open_being():
                assert len(threads()) == 1
            await beings[0].emit(ToolResult(ok=False))
            assert [(await b.snapshot()).hormone.cortisol for b in beings] == [0.225, 0.2, 0.2]
        assert threads() == []

    asyncio.run(main())


def test_loops_in_many_threads_open_and_close_at_once():
    async def live():
        for _ in range(5):
            async with World().open_being() as being:
                await being.emit(ToolResult(ok=False))
                found = (await being.snapshot()).hormone.cortisol
        return found

    async def main():
        return await asyncio.gather(*(asyncio.to_thread(asyncio.run, live()) for _ in range(4)))

    assert asyncio.run(main()) == [0.225] * 4
    assert "vagus" not in [thread.name for thread in threading.enumerate()]


def test_calls_made_together_keep_their_order():
    async def main():
        async with World().open_being() as being:
            calls = []
            for number in range(8):
                calls += [being.emit(ToolResult(False, str(number))), being.snapshot()]
            return [now.hormone.cortisol for now in (await asyncio.gather(*calls))[1::2]]

    assert asyncio.run(main()) == pytest.approx([0.225 + 0.025 * number for number in range(8)])


def test_cancelling_a_call_that_waits_its_turn_withdraws_it():
    async def main():
        world = World()
        async with world.open_being() as being:
            ages = asyncio.create_task(world.advance(days=50_000))
            call = asyncio.create_task(being.call("sense_unresolved_weight", {"add": "withdrawn"}))
            await asyncio.sleep(0)
            for task in (call, ages):
                task.cancel()
                await asyncio.wait([task])
                assert task.cancelled()
            assert "withdrawn" not in str(await being.call("sense_unresolved_weight"))

    asyncio.run(main())


@pytest.mark.parametrize("moment", ["opening", "closing", "the block"])
def test_a_task_cancelled_twice_still_saves_and_unlocks(workspace, moment):
    store = SlowStore(workspace)

    async def live():
        store.gate.armed = moment == "opening"
        async with vagus.open_being(workspace, clock=still, store=store) as being:
            await being.emit(ToolResult(ok=False))
            store.gate.armed = True
            if moment == "the block":
                asyncio.current_task().cancel()
                await asyncio.Event().wait()

    async def main():
        await cancel_twice_at(store.gate, asyncio.create_task(live()))
        assert cortisol_in(workspace) == (0.2 if moment == "opening" else 0.225)

    asyncio.run(main())


def test_a_timeout_is_a_timeout_error():
    async def main():
        async with asyncio.timeout(None) as limit, World().open_being():
            limit.reschedule(0)
            await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        asyncio.run(main())


PROGRAM = """
import asyncio, os, sys, threading, time
import vagus, vagus.blocking

where = dict(workspace=sys.argv[1], clock=lambda: 1_800_000_000)

async def main(seconds):
    async with vagus.open_being(**where) as being:
        await being.emit(vagus.ToolResult(ok=True))
        print("ready", flush=True)
        for _ in range(round(seconds * 10)):  # a bare loop misses a signal just before it waits
            await asyncio.sleep(0.1)
"""
WAYS = {
    "asyncio.run": "asyncio.run(main(60))",
    "uvloop": "import uvloop; uvloop.run(main(60))",
    "a loop that is dropped": "asyncio.new_event_loop().run_until_complete(main(60))",
    "blocking": """
with vagus.blocking.open_being(**where) as being, being.subscribe("urge") as urges:
    being.emit(vagus.ToolResult(ok=True))
    print("ready", flush=True)
    next(urges)
""",
}


def program(workspace, ending):
    command = [sys.executable, "-c", PROGRAM + ending, str(workspace)]
    return subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@posix_only
@pytest.mark.parametrize("way", WAYS)
def test_ctrl_c_is_a_keyboard_interrupt_and_the_being_closes(workspace, way):
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    with program(workspace, listen + WAYS[way]) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        complaints = process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT
    assert "\nKeyboardInterrupt\n" in complaints
    assert "Exception ignored" not in complaints
    assert cortisol_in(workspace) == 0.02  # only closing settles the open turn


def test_no_thread_is_left_behind_but_the_idle_ones_in_the_cache_of_trio(workspace):
    ending = """
asyncio.run(main(0.1))
print([t.name for t in threading.enumerate() if not t.name.startswith("Trio thread")])
"""
    with program(workspace, ending) as process:
        assert process.communicate(timeout=60) == ("ready\n['MainThread']\n", "")


@posix_only
def test_a_forked_child_finds_the_parents_being_closed_and_can_open_its_own(workspace):
    ending = """
with vagus.blocking.open_being(**where, store=vagus.MemoryStore()) as being:
    if not os.fork():
        try:
            being.snapshot()
        except vagus.ClosedError:
            with vagus.blocking.open_being(**where) as own:
                print(own.snapshot().hormone.cortisol, flush=True)
        os._exit(0)
    os.wait()
"""
    (workspace / "vagus.toml").write_text('disabled = ["workspace_pulse"]')
    with program(workspace, ending) as process:
        assert process.communicate(timeout=60)[0] == "0.2\n"


@posix_only
def test_a_forked_child_leaves_the_parents_blocks_and_closes_nothing(workspace):
    ending = """
import signal
with vagus.blocking.open_being(**where) as being:
    with vagus.blocking.open_habitat(sys.argv[1] + "/beings.db") as habitat:
        if not os.fork():
            signal.alarm(20)
            sys.exit()
        print(os.wait()[1], being.snapshot().hormone.cortisol, habitat.ids())
"""
    (workspace / "vagus.toml").write_text('disabled = ["workspace_pulse"]')
    with program(workspace, ending) as process:
        assert process.communicate(timeout=60)[0] == "0 0.2 []\n"
