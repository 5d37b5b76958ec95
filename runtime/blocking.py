"""A being for programs that have no event loop: the same calls, without `await`."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import AbstractAsyncContextManager, contextmanager
from datetime import datetime
from functools import wraps
from typing import TYPE_CHECKING, Any, Self, TypeVar

from vagus.api import being as awaited
from vagus.api import subscription
from vagus.api.memory import CardMemory
from vagus.api.tools import Tool
from vagus.bus.events import Event
from vagus.bus.subscriptions import DEFAULT_BUFFER
from vagus.config.clock import Clock, reader_of
from vagus.config.setup import Config, StrPath, resolve
from vagus.core.snapshot import Snapshot
from vagus.live.crossing import BlockingPortal, finish
from vagus.live.opening import Plan, default_store
from vagus.live.trio_thread import Resident
from vagus.persistence.store import Store

if TYPE_CHECKING:
    from vagus.history.why import Explanation

__all__ = ["Being", "open_being"]

T = TypeVar("T")


class Being:
    """Like `vagus.Being`. Any thread may use it, and it lives on between calls."""

    def __init__(self, being: awaited.Being) -> None:
        self._being = being

    def emit(self, event: Event) -> None:
        finish(self._being.emit(event))

    def prompt_line(self) -> str:
        return finish(self._being.prompt_line())

    def snapshot(self) -> Snapshot:
        return finish(self._being.snapshot())

    @property
    def instructions(self) -> str:
        return self._being.instructions

    @property
    def tools(self) -> list[Tool]:
        return self._being.tools

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Any:
        return finish(self._being.call(tool, arguments))

    @property
    def cards(self) -> list[str]:
        return self._being.cards

    def card(self, card_id: str | None = None) -> Any:
        """Has the attributes of `vagus.Card`, and its methods block."""
        return _Blocking(self._being.card(card_id))

    def why(self, name: str, at: datetime | None = None) -> "Explanation":
        return finish(self._being.why(name, at))

    @contextmanager
    def subscribe(self, *topics: str, buffer: int = DEFAULT_BUFFER) -> Iterator["Subscription"]:
        with _entered(self._being.subscribe(*topics, buffer=buffer)) as messages:
            yield Subscription(messages)


class Subscription:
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
def open_being(
    workspace: StrPath | None = None,
    *,
    config: Config | StrPath | None = None,
    clock: Clock | None = None,
    store: Store | None = None,
) -> Iterator[Being]:
    """Like `vagus.open_being`, for a plain `with`. Ctrl-C too saves the state and unlocks it."""
    folder, setup = resolve(workspace, config)
    store = default_store(setup, folder) if store is None else store
    portal = BlockingPortal(Resident(Plan(setup, folder, reader_of(clock), store)))
    with _entered(portal.open()) as life:
        yield Being(awaited.Being(life, portal))


@contextmanager
def _entered(manager: AbstractAsyncContextManager[T]) -> Iterator[T]:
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
        return _Blocking(found) if isinstance(found, CardMemory) else found
