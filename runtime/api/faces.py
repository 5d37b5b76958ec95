"""Derives a blocking face from a class whose methods are awaited.

Each method takes its arguments, result and docstring from the awaited one, so a new one is a line.
"""

from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, cast

from vagus.api.lifetime import C
from vagus.live.waiters import finish

P = ParamSpec("P")
T = TypeVar("T")
F = TypeVar("F")
A = TypeVar("A")
A_co = TypeVar("A_co", covariant=True)


class BlockingFace(Generic[A_co]):
    """The blocking form of an object whose methods are awaited."""

    def __init__(self, awaited: A_co) -> None:
        self._awaited = awaited


def awaited(either: BlockingFace[A] | A) -> A:
    """The awaited form of either."""
    return either._awaited if isinstance(either, BlockingFace) else either


class Forwarded(Generic[T]):
    """An attribute that is read from the awaited object."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, face: BlockingFace[object] | None, owner: type | None = None) -> T:
        return cast(T, self if face is None else getattr(face._awaited, self._name))


def blocks(
    method: Callable[Concatenate[A, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[BlockingFace[A], P], T]:
    """The blocking form of an async method."""

    @wraps(method)
    def call(self: BlockingFace[A], /, *given: P.args, **named: P.kwargs) -> T:
        return finish(method(self._awaited, *given, **named))

    return call


def gives(
    method: Callable[Concatenate[A, P], T], face: Callable[[T], F]
) -> Callable[Concatenate[BlockingFace[A], P], F]:
    """A plain method, whose result gets a blocking `face`."""

    @wraps(method)
    def call(self: BlockingFace[A], /, *given: P.args, **named: P.kwargs) -> F:
        return face(method(self._awaited, *given, **named))

    return call


def forwards(
    method: Callable[Concatenate[A, P], T],
) -> Callable[Concatenate[BlockingFace[A], P], T]:
    """A plain method that is the same on both faces."""
    return gives(method, lambda value: value)


def enters(
    method: Callable[Concatenate[A, P], AbstractAsyncContextManager[T]], face: Callable[[T], F]
) -> Callable[Concatenate[BlockingFace[A], P], AbstractContextManager[F]]:
    """The form for a plain `with` of a method for `async with`. The block gets a `face`."""
    return gives(method, lambda manager: _Entered(manager, face))


class _Entered(Generic[T, F]):
    def __init__(self, manager: AbstractAsyncContextManager[T], face: Callable[[T], F]) -> None:
        self._manager, self._face = manager, face

    def __enter__(self) -> F:
        return self._face(finish(self._manager.__aenter__()))

    def __exit__(self, *failure: Any) -> None:
        finish(self._manager.__aexit__(*failure))


class BlockingClosable(BlockingFace[C]):
    """A `with` block closes it."""

    def close(self) -> None:
        """Like `aclose`. A first Ctrl-C takes effect only afterwards."""
        finish(self._awaited.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        finish(self._awaited.__aexit__(*failure))
