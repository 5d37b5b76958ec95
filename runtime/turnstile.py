"""Lets one task at a time at the actors, in the order in which they came."""

import trio
from trio.lowlevel import enable_ki_protection


class Turnstile:
    """Like `trio.Lock`, but entering a free one is no checkpoint: the wave that follows is."""

    __slots__ = ("_queue", "_taken")

    def __init__(self) -> None:
        self._taken = False
        self._queue = trio.lowlevel.ParkingLot()

    @enable_ki_protection
    async def __aenter__(self) -> None:
        if self._taken:
            await self._queue.park()
        self._taken = True

    @enable_ki_protection
    async def __aexit__(self, *exception: object) -> None:
        if self._queue:
            self._queue.unpark()
        else:
            self._taken = False
