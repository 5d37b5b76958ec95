"""Opens a being for whichever event loop the caller is on."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from vagus.life import Life
from vagus.opening import Plan, open_life
from vagus.portal import DIRECT, Portal


@asynccontextmanager
async def host(plan: Plan) -> AsyncIterator[tuple[Life, Portal]]:
    async with open_life(plan) as life:
        yield life, DIRECT
