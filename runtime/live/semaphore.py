"""Lets calls into a being one at a time, and beings through their marks a few at a time."""

import trio
from trio.lowlevel import ParkingLot, RunVar, enable_ki_protection

BEINGS_AT_ONCE = 16


class Semaphore:
    """Lets in `places` tasks at a time, in the order in which they came.

    Every mark takes two, so this does less than trio's: taking a free one is a plain call.
    """

    __slots__ = ("_free", "_waiting")

    def __init__(self, places: int = 1) -> None:
        self._free = places
        self._waiting = ParkingLot()

    def try_acquire(self) -> bool:
        """Takes a place if one is free, and says whether one was."""
        if not self._free:
            return False
        self._free -= 1
        return True

    @enable_ki_protection
    async def acquire(self) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()
        if self.try_acquire():
            await trio.lowlevel.cancel_shielded_checkpoint()
        else:
            await self._waiting.park()

    @enable_ki_protection
    def release(self) -> None:
        """The task that has waited longest, if any, now has the place."""
        if not self._free and self._waiting:
            self._waiting.unpark()
        else:
            self._free += 1

    __aenter__ = acquire

    @enable_ki_protection
    async def __aexit__(self, *_: object) -> None:
        self.release()


_marks = RunVar[Semaphore]("vagus.marks")


def shared_by_marks() -> Semaphore:
    """The one that the beings of this event loop share.

    Their marks fall on the same instants. If all ran at once, a turn of the loop would take as long
    as all their ticks, and the garbage collector would walk every wave that is under way.
    """
    try:
        return _marks.get()
    except LookupError:
        _marks.set(lock := Semaphore(BEINGS_AT_ONCE))
        return lock
