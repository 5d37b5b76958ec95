"""A nursery for tasks that only serve its block."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio


@asynccontextmanager
async def side_tasks() -> AsyncIterator[trio.Nursery]:
    """A nursery whose tasks end with the block."""
    failure = None
    async with trio.open_nursery() as nursery:
        try:
            yield nursery
        except Exception as error:  # raised outside the nursery, it stays itself
            failure = error
        nursery.cancel_scope.cancel()
    if failure:
        raise failure
