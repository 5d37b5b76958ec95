"""What is opened with `async with`, or with `await` and then `aclose`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Generator
from contextlib import AbstractAsyncContextManager
from functools import cached_property
from typing import Any, Self, TypeVar

import trio


class Closable(ABC):
    """An `async with` block closes it. The block's own exception wins over one from closing."""

    @abstractmethod
    async def aclose(self) -> None:
        """Closes it."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            await self.aclose()
        except Exception:
            if kind is None:
                raise


C = TypeVar("C", bound=Closable)


class Opening(Coroutine[Any, Any, C]):
    """Use it with `async with`, or await it and call `aclose` later.

    It is a whole coroutine, so that `asyncio.run` and `create_task` take it too.
    """

    def __init__(
        self,
        opener: Callable[[], Coroutine[Any, Any, C]],
        trio_block: Callable[[], AbstractAsyncContextManager[C]] | None = None,
    ) -> None:
        self._opener, self._trio_block = opener, trio_block

    async def __aenter__(self) -> C:
        self._block: AbstractAsyncContextManager[C] | C
        if self._trio_block and trio.lowlevel.in_trio_task():
            self._block = self._trio_block()
        else:
            self._block = await self
        return await self._block.__aenter__()

    async def __aexit__(self, *failure: Any) -> None:
        await self._block.__aexit__(*failure)

    @cached_property
    def _coroutine(self) -> Coroutine[Any, Any, C]:
        return self._opener()

    def __await__(self) -> Generator[Any, None, C]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        """Part of being a coroutine."""
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        """Part of being a coroutine."""
        return self._coroutine.throw(*error)

    def close(self) -> None:
        """Part of being a coroutine. It does not close what was opened."""
        self._coroutine.close()
