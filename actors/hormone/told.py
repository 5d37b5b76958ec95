"""What the prompt line has told each named session, so that each hears of a state once."""

from msgspec import Struct

from vagus.actors.rules import Instant
from vagus.bus import limits
from vagus.bus.messages import LineShown


class Told(Struct, frozen=True, omit_defaults=True):
    at: Instant = 0.0
    out_of_range: tuple[str, ...] = ()
    named_at: Instant | None = None  # when a hormone was last named
    tone: str = "neutral"
    item_id: str | None = None


def after_line(
    sessions: dict[str, Told], key: str, shown: LineShown, now: float, lasts: float
) -> dict[str, Told]:
    """A copy with the line in it, and without the sessions that were told nothing lately."""
    before = sessions.get(key, Told())
    told = Told(
        now,
        shown.out_of_range,
        now if shown.named_hormones else before.named_at,
        shown.tone or before.tone,
        shown.item_id or before.item_id,
    )
    kept = {name: old for name, old in sessions.items() if name != key and now - old.at <= lasts}
    if len(kept) >= limits.SESSIONS:
        del kept[min(kept, key=lambda name: kept[name].at)]
    if told.out_of_range or told.tone != "neutral" or told.item_id:
        kept[key] = told
    return kept
