"""Lets one task at a time at the actors, in the order in which they came."""

import trio
from trio.lowlevel import enable_ki_protection


class Turnstile:
    """Like `trio.Lock`, but entering a free one is no checkpoint: the wave that follows is."""

    __slots__ = ("_queue", "_taken")

    def __init__(self) -> None:
        self._taken = False
        self._queue = trio.lowlevel.ParkingLot()

    def try_enter(self) -> bool:
        free, self._taken = not self._taken, True
        return free

    async def wait(self) -> None:
        """After `try_enter` has failed, returns once the turn has been handed over."""
        await self._queue.park()

    def leave(self) -> None:
        if self._queue:
            self._queue.unpark()
        else:
            self._taken = False

    @enable_ki_protection
    async def __aenter__(self) -> None:
        if not self.try_enter():
            await self.wait()

    @enable_ki_protection
    async def __aexit__(self, *exception: object) -> None:
        self.leave()
