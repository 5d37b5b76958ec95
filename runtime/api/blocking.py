"""A being for programs that have no event loop: the same calls, without `await`."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import AbstractAsyncContextManager, contextmanager
from datetime import datetime
from functools import wraps
from typing import TYPE_CHECKING, Any, Self, TypeVar

from vagus.actors.nudge import Advice
from vagus.api import being as awaited
from vagus.api import subscription
from vagus.api.memory import Memory
from vagus.api.tools import Tool
from vagus.bus.events import Event
from vagus.bus.subscriptions import DEFAULT_BUFFER
from vagus.core.snapshot import Snapshot
from vagus.live.bridge import finish

if TYPE_CHECKING:
    from vagus.history.explanation import Explanation

T = TypeVar("T")


class BlockingBeing:
    """Like `vagus.Being`. Any thread may use it, and it lives on between calls."""

    def __init__(self, being: awaited.Being) -> None:
        self._being = being

    def emit(self, event: Event = awaited.NO_EVENT, *more: Event, key: str | None = None) -> None:
        """See `vagus.Being.emit`."""
        finish(self._being.emit(event, *more, key=key))

    def prompt_line(self, session: str | None = None, *, key: str | None = None) -> str:
        """See `vagus.Being.prompt_line`."""
        return finish(self._being.prompt_line(session, key=key))

    def nudge(self, session: str | None = None) -> str:
        """See `vagus.Being.nudge`."""
        return finish(self._being.nudge(session))

    def is_line(self, text: str) -> bool:
        """See `vagus.Being.is_line`."""
        return self._being.is_line(text)

    def advice(self, session: str | None = None) -> Advice:
        """See `vagus.Being.advice`."""
        return finish(self._being.advice(session))

    def snapshot(self) -> Snapshot:
        """See `vagus.Being.snapshot`."""
        return finish(self._being.snapshot())

    @property
    def instructions(self) -> str:
        """See `vagus.Being.instructions`."""
        return self._being.instructions

    @property
    def tools(self) -> list[Tool]:
        """See `vagus.Being.tools`."""
        return self._being.tools

    def call(
        self, tool: str, arguments: Mapping[str, Any] | None = None, *, key: str | None = None
    ) -> Any:
        """See `vagus.Being.call`."""
        return finish(self._being.call(tool, arguments, key=key))

    @property
    def cards(self) -> list[str]:
        """See `vagus.Being.cards`."""
        return self._being.cards

    def card(self, card_id: str | None = None) -> Any:
        """Has the attributes of `vagus.Card`, and its methods block."""
        return _Blocking(self._being.card(card_id))

    @property
    def memory(self) -> Any:
        """Has the methods of `vagus.Being.memory`, which block."""
        return _Blocking(self._being.memory)

    def forget(self, speaker: str) -> None:
        """See `vagus.Being.forget`."""
        finish(self._being.forget(speaker))

    def why(self, name: str, at: datetime | None = None) -> "Explanation":
        """See `vagus.Being.why`."""
        return finish(self._being.why(name, at))

    @contextmanager
    def subscribe(
        self, *topics: str, buffer: int = DEFAULT_BUFFER
    ) -> Iterator["BlockingSubscription"]:
        """See `vagus.Being.subscribe`."""
        with entered(self._being.subscribe(*topics, buffer=buffer)) as messages:
            yield BlockingSubscription(messages)


class BlockingSubscription:
    """Iterating waits for the next message, and ends once the being has closed."""

    def __init__(self, messages: subscription.Subscription) -> None:
        self._messages = messages

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            return finish(anext(self._messages))
        except StopAsyncIteration:
            raise StopIteration from None

    def drain(self) -> list[Any]:
        """The messages that are waiting, without waiting for more."""
        return self._messages.drain()


@contextmanager
def entered(manager: AbstractAsyncContextManager[T]) -> Iterator[T]:
    value = finish(manager.__aenter__())
    try:
        yield value
    except BaseException as error:
        finish(manager.__aexit__(type(error), error, error.__traceback__))
        raise
    finish(manager.__aexit__(None, None, None))


class _Blocking:
    def __init__(self, inner: object) -> None:
        self._inner = inner

    def __repr__(self) -> str:
        return repr(self._inner)

    def __dir__(self) -> list[str]:
        return dir(self._inner)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._inner, name)
        if inspect.iscoroutinefunction(found):
            return wraps(found)(lambda *given, **named: finish(found(*given, **named)))
        return _Blocking(found) if isinstance(found, Memory) else found
