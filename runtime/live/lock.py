"""The lock that lets calls into a being, one at a time and in the order in which they came."""

import trio
from trio.lowlevel import ParkingLot, enable_ki_protection


class CallLock:
    """Every mark takes it, so it does not track its owner, which is most of a trio lock's cost."""

    __slots__ = ("_held", "_waiting")

    def __init__(self) -> None:
        self._held = False
        self._waiting = ParkingLot()

    def try_acquire(self) -> bool:
        """Takes it if it is free, and says whether it was."""
        was_held, self._held = self._held, True
        return not was_held

    @enable_ki_protection
    async def acquire(self) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()
        if self.try_acquire():
            await trio.lowlevel.cancel_shielded_checkpoint()
        else:
            await self._waiting.park()

    @enable_ki_protection
    def release(self) -> None:
        """The task that has waited longest, if any, now holds it."""
        if self._waiting:
            self._waiting.unpark()
        else:
            self._held = False

    __aenter__ = acquire

    @enable_ki_protection
    async def __aexit__(self, *_: object) -> None:
        self.release()
