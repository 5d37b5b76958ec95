"""A being for programs that have no event loop: the same calls, without `await`.

Each method takes its arguments, result and docstring from the awaited one, so a new one is a line.
"""

from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from vagus.api.being import Being, BeingFacts, runner_of
from vagus.api.card import Card, CardFacts
from vagus.api.lifetime import C
from vagus.api.memory import CardMemory, Memory
from vagus.api.subscription import Subscription
from vagus.bus.errors import InputError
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


def blocks(
    method: Callable[Concatenate[A, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[BlockingFace[A], P], T]:
    """The blocking form of an async method."""

    @wraps(method)
    def call(self: BlockingFace[A], /, *given: P.args, **named: P.kwargs) -> T:
        return finish(method(self._awaited, *given, **named))

    return call


def forwards(
    method: Callable[Concatenate[A, P], T],
) -> Callable[Concatenate[BlockingFace[A], P], T]:
    """A plain method, which is the same on both faces."""

    @wraps(method)
    def call(self: BlockingFace[A], /, *given: P.args, **named: P.kwargs) -> T:
        return method(self._awaited, *given, **named)

    return call


def enters(
    method: Callable[Concatenate[A, P], AbstractAsyncContextManager[T]], face: Callable[[T], F]
) -> Callable[Concatenate[BlockingFace[A], P], AbstractContextManager[F]]:
    """The form for a plain `with` of a method for `async with`. The block gets a `face`."""

    @wraps(method)
    def call(
        self: BlockingFace[A], /, *given: P.args, **named: P.kwargs
    ) -> AbstractContextManager[F]:
        return _Entered(method(self._awaited, *given, **named), face)

    return call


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


class BlockingSubscription(BlockingFace[Subscription]):
    """Iterating waits for the next message, and ends once the being has closed."""

    drain = forwards(Subscription.drain)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            return finish(anext(self._awaited))
        except StopAsyncIteration:
            raise StopIteration from None


class BlockingMemory(BlockingFace[Memory]):
    """Like `vagus.Being.memory`."""

    record = blocks(Memory.record)
    search = blocks(Memory.search)
    summarize = blocks(Memory.summarize)
    recall = blocks(Memory.recall)
    context = blocks(Memory.context)


class BlockingCardMemory(BlockingMemory, BlockingFace[CardMemory]):
    """Like `vagus.Card.memory`."""

    state_log = blocks(CardMemory.state_log)


class BlockingCard(CardFacts, BlockingFace[Card]):
    """Like `vagus.Card`."""

    def __init__(self, card: Card) -> None:
        super().__init__(card._runner, card.id)
        self._awaited = card

    execute = blocks(Card.execute)
    apply_modifier = blocks(Card.apply_modifier)
    narrate = blocks(Card.narrate)
    state = blocks(Card.state)
    reset = blocks(Card.reset)
    inventory = blocks(Card.inventory)
    give = blocks(Card.give)
    take = blocks(Card.take)
    use = blocks(Card.use)
    export_state = blocks(Card.export_state)
    import_state = blocks(Card.import_state)
    backup = blocks(Card.backup)
    backups = blocks(Card.backups)
    restore = blocks(Card.restore)

    @property
    def memory(self) -> BlockingCardMemory:
        """The card's own memory, apart from the being's."""
        return BlockingCardMemory(self._awaited.memory)


class BlockingBeing(BeingFacts, BlockingClosable[Being]):
    """Like `vagus.Being`. Any thread may use it, and it lives on between calls."""

    def __init__(self, being: Being) -> None:
        super().__init__(runner_of(being))
        self._awaited = being

    emit = blocks(Being.emit)
    prompt_line = blocks(Being.prompt_line)
    nudge = blocks(Being.nudge)
    advice = blocks(Being.advice)
    snapshot = blocks(Being.snapshot)
    call = blocks(Being.call)
    forget = blocks(Being.forget)
    why = blocks(Being.why)
    subscribe = enters(Being.subscribe, BlockingSubscription)

    def card(self, card_id: str | None = None) -> BlockingCard:
        """The card with this id, or the default one. Raises `CardError` if there is none."""
        return BlockingCard(self._awaited.card(card_id))

    @property
    def memory(self) -> BlockingMemory:
        """The being's own memory, which it has with or without cards."""
        return BlockingMemory(self._awaited.memory)

    @property
    def _being(self) -> Being:  # TEMPORARY
        return self._awaited


AnyBeing = Being | BlockingBeing


def awaitable(being: object) -> Being:
    """The awaited face of a being, whichever way it was opened. `finish` can run its calls too."""
    found = being._awaited if isinstance(being, BlockingBeing) else being
    if not isinstance(found, Being):
        raise InputError(f"an open being is needed, not {type(being).__name__}")
    return found


def blocking(being: object) -> BlockingBeing:
    """The blocking face of a being, whichever way it was opened."""
    return being if isinstance(being, BlockingBeing) else BlockingBeing(awaitable(being))
