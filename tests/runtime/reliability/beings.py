"""Beings on virtual time with the tally card, and what a crash would leave of them."""

import shutil
from contextlib import asynccontextmanager

from bench.soak import tally
from tests.persistence.disks import files_under, store_with
from tests.support import driver_of
from vagus import Config, FileStore
from vagus.testing import World

START = "2026-03-02 10:00:07"
ONE_OF_EACH = len(tally.KINDS)


def world_in(home, store=None, start=START, **settings):
    store = FileStore(home / ".dsh") if store is None else store
    return World(start, config=Config(**settings), workspace=home, store=store)


async def take(world, being, steps, first=0):
    for step in range(first, first + steps):
        await world.advance(seconds=1)
        await tally.take(being, step)


async def checkpoint(being):
    await driver_of(being).checkpointer.save()


async def marks_of(world):
    async with world.open_being() as being:
        return await tally.marks(being, world.store)


async def marks_after_a_crash(home, files=None, **settings):
    """What a being finds in these files, by default those of the workspace as they are now."""
    files = files_under(home / ".dsh") if files is None else files
    return await marks_of(world_in(home, store_with(files), "2026-03-02 10:01:30", **settings))


@asynccontextmanager
async def killed(world, home):
    """A being whose workspace is left as it is when the block ends, with nothing saved after."""
    async with world.open_being() as being:
        yield being
        shutil.copytree(home, left := home.with_name("left"))
    shutil.rmtree(home)
    left.rename(home)
