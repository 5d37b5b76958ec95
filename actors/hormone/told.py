"""What the prompt line has told each named session, so that each hears of a state once."""

from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.locale import MINUTE
from vagus.actors.rules import Instant
from vagus.bus import limits
from vagus.bus.messages import LineShown

NUDGED = {"cortisol": "cortisol_nudge", "energy": "energy_nudge"}  # the keys of their phrases
OWED_KEPT = 50  # sessions that are past their time, but still owed an all-clear
SPELL = 60 * MINUTE  # for which a mood that one session was told may be told to others


class Told(Struct, frozen=True, omit_defaults=True):
    at: Instant = 0.0
    out_of_range: tuple[str, ...] = ()
    named_at: Instant | None = None  # when a hormone was last named
    tone: str = "neutral"
    item_id: str | None = None
    standing: tuple[str, ...] = ()  # the phrases that are yet to be taken back
    felt: int | None = None  # a checksum of the last emotion that was told
    felt_at: Instant | None = None
    only_whole: bool = False  # whether all its lines were whole, so that its host keeps none


Sessions = dict[str, Told]  # the session None has the key "", and only the fields from `standing`


def after_line(sessions: Sessions, shown: LineShown, now: float, lasts: float) -> Sessions:
    key = shown.session or ""
    if not (key or shown.standing or key in sessions):
        return sessions
    before = sessions.get(key, Told(only_whole=True))
    told = Told(now, standing=shown.standing, only_whole=shown.whole and before.only_whole)
    if shown.felt is not None:
        told = replace(told, felt=shown.felt, felt_at=now)
    elif shown.standing:
        told = replace(told, felt=before.felt, felt_at=before.felt_at)
    if key:
        told = replace(
            told,
            out_of_range=shown.out_of_range,
            named_at=now if shown.named_hormones else before.named_at,
            tone=shown.tone or before.tone,
            item_id=shown.item_id or before.item_id,
        )
    return _put(sessions, key, told, lasts)


def after_mood(moods: dict[str, float], mood: str | None, now: float) -> dict[str, float]:
    """When each mood's last spell began."""
    if mood is None or (mood in moods and now - moods[mood] <= SPELL):
        return moods
    return moods | {mood: now}


def after_nudge(
    sessions: Sessions, key: str, strains: tuple[str, ...], now: float, lasts: float
) -> Sessions:
    before = sessions.get(key, Told())
    standing = tuple(sorted({*before.standing, *(NUDGED[name] for name in strains)}))
    return _put(sessions, key, replace(before, at=now, standing=standing), lasts)


def _put(sessions: Sessions, key: str, told: Told, lasts: float) -> Sessions:
    """A copy with `told` in it, and without the sessions that were told nothing lately."""
    others = {name: old for name, old in sessions.items() if name != key}
    stale = [name for name, old in others.items() if told.at - old.at > lasts]
    owed = sorted((name for name in stale if others[name].standing), key=lambda n: others[n].at)
    dropped = set(stale).difference(owed[-OWED_KEPT:])
    kept = {name: old for name, old in others.items() if name not in dropped}
    if len(kept) >= limits.SESSIONS:
        del kept[min(kept, key=lambda name: kept[name].at)]
    if told.out_of_range or told.tone != "neutral" or told.item_id or told.standing:
        kept[key] = told
    return kept
