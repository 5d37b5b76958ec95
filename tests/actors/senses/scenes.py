"""Tells a scenario to a real being on virtual time, and reads its senses as a model does."""

from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count

import vagus
from vagus.testing import World

JUST = 1e-6  # on one side of a cut-off, and far below what a reading shows
NEEDS = ("connection", "stimulation", "resolution")


class Scene:
    def __init__(self, world):
        self.world = world
        self.wait = world.advance
        self._stack = AsyncExitStack()
        self._names = count()

    async def start(self):
        self.being = await self._stack.enter_async_context(self.world.open_being())

    async def stop(self):
        await self._stack.aclose()

    async def restart(self, **off):
        await self.stop()
        await self.wait(**off)
        await self.start()

    async def edit(self, files, at=None):
        await self.world.touch(*(f"{next(self._names)}.py" for _ in range(files)), at=at)

    async def work(self, files, minutes):
        """From a mark: the same files change just before each sample, so activity is constant."""
        for _ in range(minutes // 2):
            await self.wait(seconds=119)
            await self.world.touch(*(f"work/{n}.py" for n in range(files)))
            await self.wait(seconds=1)

    async def emit(self, *events):
        for event in events:
            await self.being.emit(event)

    async def tool(self, sense, **arguments):
        return await self.being.call(f"sense_{sense}", arguments)

    async def read(self, sense, fields=""):
        """The reading, or the values of the fields that are named."""
        reading = (await self.tool(sense))["reading"]
        values = [reading[field] for field in fields.split()]
        return (values if len(values) > 1 else values[0]) if values else reading


@asynccontextmanager
async def scene(start="2026-01-05 09:00", *, workspace=None, store=None, **settings):
    told = Scene(World(start, config=vagus.Config(**settings), workspace=workspace, store=store))
    await told.start()
    try:
        yield told
    finally:
        await told.stop()


def dsh_scene(*start, **settings):
    """With dsh-sensorium's numbers, for a test that works its values out from them."""
    return scene(*start, profile="dsh", **settings)


def posed(v=0.0, a=0.35, d=0.55, deficits=(0.4, 0.4, 0.4), late=False, disabled=()):
    """A scene that begins with exactly this affect and these deficits."""
    starts = {f"{need}_start": 1 - lack for need, lack in zip(NEEDS, deficits, strict=True)}
    return scene(
        "2026-01-05 02:00" if late else "2026-01-05 09:00",
        affect_core={"valence_baseline": v, "arousal_baseline": a, "dominance_baseline": d},
        need_tension=starts,
        disabled=["workspace_pulse", *disabled],  # which saves rebuilding a day of samples
    )


async def reading_of(sense, fields="", **pose):
    async with posed(**pose) as told:
        return await told.read(sense, fields)


def rounded(*values):
    return [round(value, 3) for value in values]
