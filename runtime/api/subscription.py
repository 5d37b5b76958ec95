"""The subscriber's end of the change bus."""

from collections.abc import Awaitable, Callable
from typing import Any, Self

from vagus.bus.errors import InputError
from vagus.bus.subscriptions import Inbox

BURST = 256  # waiting messages that are handed over before other tasks get a turn


class Subscription:
    """Iterate over it from one task. It ends once the being has closed and all has been read.

    Cancelling a wait loses no message. A reader that falls further behind than the buffer loses
    the oldest ones, and gets a `Lagged` in their place.
    """

    __slots__ = ("_burst", "_inbox", "_wait", "_waiting")

    def __init__(self, inbox: Inbox, wait: Callable[[Inbox], Awaitable[None]]) -> None:
        self._inbox = inbox
        self._wait = wait
        self._burst = 0
        self._waiting = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        inbox = self._inbox
        if self._burst and (message := inbox.take()):
            self._burst -= 1
            return message
        while True:
            if self._waiting:
                raise InputError("another task is already reading this subscription")
            self._waiting = True
            try:
                await self._wait(inbox)
            finally:
                self._waiting = False
            closed = inbox.closed  # asked first, as the being may run in another thread
            if message := inbox.take():
                self._burst = BURST
                return message
            if closed:
                raise StopAsyncIteration

    def drain(self) -> list[Any]:
        """The messages that are waiting, without waiting for more."""
        return self._inbox.drain()
