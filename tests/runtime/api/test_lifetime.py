"""Opening without a block, as notebooks and web apps do, and closing later."""

import asyncio
import subprocess
import sys
import threading

import anyio
import pytest
import trio

import vagus
from tests.runtime.api.loops import on_every_loop
from vagus import ToolResult, blocking
from vagus.testing import World


def still():
    return 1_800_000_000


def cortisol_in(workspace):
    with blocking.open_being(workspace, clock=still) as being:
        return being.snapshot().hormone.cortisol


def our_threads():
    return [thread for thread in threading.enumerate() if thread.name in ("vagus", "vagus.habitat")]


@on_every_loop
async def test_a_being_is_opened_in_one_task_and_closed_in_another(workspace):
    being = await vagus.open_being(workspace, clock=still)
    await being.emit(ToolResult(ok=False))
    with pytest.raises(vagus.LockedError, match="open_habitat"):
        await vagus.open_being(workspace)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(being.aclose)
        tasks.start_soon(being.aclose)
    with pytest.raises(vagus.ClosedError):
        await being.snapshot()
    assert not our_threads()
    assert cortisol_in(workspace) == 0.225


@on_every_loop
async def test_closing_while_cancelled_still_saves_and_unlocks(workspace):
    being = await vagus.open_being(workspace, clock=still)
    await being.emit(ToolResult(ok=False))
    with anyio.CancelScope() as scope:
        scope.cancel()
        await being.aclose()
    assert cortisol_in(workspace) == 0.225


@on_every_loop
async def test_a_being_may_be_closed_within_its_block(workspace):
    async with vagus.open_being(workspace, clock=still) as being, being.subscribe("urge") as urges:
        await being.emit(ToolResult(ok=False))
        await being.aclose()
        await being.aclose()
        assert [urge async for urge in urges] == []
        with pytest.raises(vagus.ClosedError):
            await being.snapshot()
    assert cortisol_in(workspace) == 0.225


def test_a_being_outlives_the_loop_that_opened_it(workspace):
    being = asyncio.run(vagus.open_being(workspace, clock=still))
    asyncio.run(being.emit(ToolResult(ok=False)))
    assert trio.run(being.snapshot).hormone.cortisol == 0.225
    asyncio.run(being.aclose())
    assert not our_threads()


@on_every_loop
async def test_a_worlds_being_and_its_time_after_closing():
    world = World()
    being = await world.open_being()
    await world.advance(days=1)
    await being.aclose()
    await world.advance(days=1)
    async with await world.open_being() as being:
        assert (await being.snapshot()).at == world.now


@on_every_loop
async def test_a_habitat(tmp_path):
    habitat = await vagus.open_habitat(tmp_path / "beings.db", clock=still)
    await habitat.being("ann").emit(ToolResult(ok=False))
    await habitat.being("ann").aclose()
    assert (await habitat.being("ann").snapshot()).hormone.cortisol == 0.225
    await habitat.aclose()
    await habitat.aclose()
    with pytest.raises(vagus.ClosedError):
        await habitat.ids()
    assert not our_threads()


def test_when_blocking(workspace):
    being = blocking.open_being(workspace, clock=still)
    habitat = blocking.open_habitat(workspace / "beings.db")
    being.emit(ToolResult(ok=False))
    assert habitat.ids() == []
    for _ in range(2):
        being.close()
        habitat.close()
    for call in (being.snapshot, habitat.ids):
        with pytest.raises(vagus.ClosedError):
            call()
    assert not our_threads()
    assert cortisol_in(workspace) == 0.225


def test_a_held_being_points_to_the_habitat(workspace):
    with blocking.open_being(workspace), pytest.raises(vagus.LockedError, match="open_habitat"):
        blocking.open_being(workspace).__enter__()


@pytest.mark.parametrize(
    "ending", ["", "atexit.register(being.close); atexit.register(many.close)"]
)
def test_what_is_open_at_exit_is_saved(workspace, ending):
    program = f"""
import atexit, vagus.blocking
being = vagus.blocking.open_being(clock=lambda: {still()}, workspace=".")
many = vagus.blocking.open_habitat("beings.db")
being.emit(vagus.ToolResult(ok=True))
many.being("ann").emit(vagus.ToolResult(ok=True))
{ending}
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=workspace, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    assert cortisol_in(workspace) == 0.02  # only closing settles the open turn
    with blocking.open_habitat(workspace / "beings.db") as habitat:
        assert habitat.ids() == ["ann"]
