"""Opens a being for whichever event loop the caller is on."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from vagus.live.driver import Life
from vagus.live.opening import Plan, open_life
from vagus.live.portal import DIRECT, Portal


@asynccontextmanager
async def host(plan: Plan) -> AsyncIterator[tuple[Life, Portal]]:
    if trio.lowlevel.in_trio_task():
        async with open_life(plan) as life:
            yield life, DIRECT
        return
    # Imported late, so that the commands start without asyncio.
    from vagus.live.crossing import AsyncioPortal
    from vagus.live.trio_thread import Resident

    portal = AsyncioPortal(Resident(plan))
    async with portal.open() as life:
        yield life, portal
