"""Wall time, which goes on while a laptop sleeps. Inside a being it is epoch seconds, to the ms."""

import time
from collections.abc import Callable
from datetime import datetime

from vagus.bus import limits
from vagus.bus.errors import InputError

Clock = Callable[[], float | datetime]


def reader_of(clock: Clock | None) -> Callable[[], float]:
    if clock is None:
        return lambda: round(time.time(), 3)
    if not callable(clock):
        raise InputError("clock must be a function that returns epoch seconds or a datetime")
    return lambda: checked(clock(), "the clock")


def checked(instant: object, what: str) -> float:
    if isinstance(instant, datetime):
        instant = instant.timestamp()
    if not isinstance(instant, int | float) or not 0 <= instant <= limits.LAST_INSTANT:
        raise InputError(f"{what} gave {instant!r:.60}, which is not a time from 1970 to 9000")
    return round(float(instant), 3)
