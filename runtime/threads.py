"""Worker threads of Vagus's own, so that many beings cannot starve their host of trio's."""

from contextlib import suppress

import trio


class Workers:
    """At most `count` threads for one kind of work, in each run of trio."""

    def __init__(self, kind: str, count: int) -> None:
        self._count = count
        self._limiter = trio.lowlevel.RunVar[trio.CapacityLimiter](kind)

    @property
    def limiter(self) -> trio.CapacityLimiter:
        with suppress(LookupError):
            return self._limiter.get()
        self._limiter.set(limiter := trio.CapacityLimiter(self._count))
        return limiter


SCANNERS = Workers("scanners", 2)
WRITERS = Workers("writers", 8)
