"""The reasons to speak first that cards have given, which wait until the manners allow an urge."""

from msgspec import Struct

from vagus.bus.messages import CardUrge, CardUrgeEnded

CARD_INITIATIVE = 0.7  # the least while one waits: it wants to speak, but not late at night
MOST_PENDING = 8  # the oldest gives way


class CardUrges(Struct, frozen=True, omit_defaults=True, gc=False):
    pending: tuple[CardUrge, ...] = ()  # oldest first
    sent: tuple[CardUrge, ...] = ()  # the one in the latest urge, in case that reached nobody

    @property
    def next_text(self) -> str:
        return self.pending[0].text if self.pending else ""

    def raised(self, initiative: float) -> float:
        return max(initiative, CARD_INITIATIVE) if self.pending else initiative

    def after(self, message: CardUrge | CardUrgeEnded) -> "CardUrges":
        def others(urges: tuple[CardUrge, ...]) -> tuple[CardUrge, ...]:
            card_id, threshold = message.card_id, message.threshold
            return tuple(
                u for u in urges if u.card_id != card_id or threshold not in (None, u.threshold)
            )

        new = (message,) if isinstance(message, CardUrge) else ()
        return CardUrges((*others(self.pending), *new)[-MOST_PENDING:], others(self.sent))

    def after_urge(self) -> "CardUrges":
        return CardUrges(self.pending[1:], self.pending[:1])

    def undelivered(self) -> "CardUrges":
        return CardUrges((*self.sent, *self.pending)[-MOST_PENDING:])
