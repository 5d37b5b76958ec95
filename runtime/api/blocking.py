"""A being for programs that have no event loop: the same calls, without `await`."""

from collections.abc import Hashable, Sequence
from typing import Any, Self, TypeVar

from vagus.api.being import Being, BeingFacts, runner_of
from vagus.api.card import Card, CardFacts
from vagus.api.faces import (
    BlockingClosable,
    BlockingFace,
    Forwarded,
    awaited,
    blocks,
    enters,
    forwards,
    gives,
)
from vagus.api.memory import CardMemory, Memory
from vagus.api.subscription import Subscription
from vagus.api.turn import Turn
from vagus.bus.errors import InputError
from vagus.live.waiters import finish

M = TypeVar("M", bound=Memory)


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


class BlockingMemory(BlockingFace[M]):
    """Like `vagus.Being.memory`."""

    record = blocks(Memory.record)
    search = blocks(Memory.search)
    remove = blocks(Memory.remove)
    line = blocks(Memory.line)
    summarize = blocks(Memory.summarize)
    recall = blocks(Memory.recall)
    context = blocks(Memory.context)


class BlockingCardMemory(BlockingMemory[CardMemory]):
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


class BlockingTurn(BlockingFace[Turn]):
    """Like `vagus.Turn`, for a plain `with`."""

    line = Forwarded[str]()
    state_line = Forwarded[str]()
    recalled = Forwarded[Sequence[str]]()
    lore = Forwarded[str]()
    lines = Forwarded[list[str]]()
    session = Forwarded[str | None]()
    identity = Forwarded[Hashable]()
    is_part = Forwarded[bool]()
    ended = Forwarded[bool]()
    gate_floor = Forwarded[int | None]()

    start = blocks(Turn.start)
    tool = blocks(Turn.tool)
    usage = blocks(Turn.usage)
    nudge = blocks(Turn.nudge)
    advice = blocks(Turn.advice)
    report_tool = forwards(Turn.report_tool)
    report_usage = forwards(Turn.report_usage)
    saw = forwards(Turn.saw)
    pause = forwards(Turn.pause)
    end = forwards(Turn.end)
    enclosing = forwards(Turn.enclosing)

    @property
    def outer(self) -> "BlockingTurn | None":
        """The turn that this one is `within`."""
        return BlockingTurn(outer) if (outer := self._awaited.outer) else None

    def __enter__(self) -> Self:
        finish(self._awaited.__aenter__())
        return self

    def __exit__(self, *failure: Any) -> None:
        finish(self._awaited.__aexit__(*failure))


class BlockingBeing(BeingFacts, BlockingClosable[Being]):
    """Like `vagus.Being`. Any thread may use it, and it lives on between calls."""

    def __init__(self, being: Being) -> None:
        super().__init__(runner_of(being))
        self._awaited = being

    turn = gives(Being.turn, BlockingTurn)
    emit = blocks(Being.emit)
    prompt_line = blocks(Being.prompt_line)
    nudge = blocks(Being.nudge)
    advice = blocks(Being.advice)
    snapshot = blocks(Being.snapshot)
    call = blocks(Being.call)
    forget = blocks(Being.forget)
    why = blocks(Being.why)
    load = blocks(Being.load)
    card = gives(Being.card, BlockingCard)
    subscribe = enters(Being.subscribe, BlockingSubscription)

    @property
    def memory(self) -> BlockingMemory[Memory]:
        """The being's own memory, which it has with or without cards."""
        return BlockingMemory(self._awaited.memory)


AnyBeing = Being | BlockingBeing


def awaitable(being: object) -> Being:
    """The awaited face of a being, whichever way it was opened. `finish` can run its calls too."""
    found = awaited(being)
    if not isinstance(found, Being):
        raise InputError(f"an open being is needed, not {type(being).__name__}")
    return found
