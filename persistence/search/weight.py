"""How much an entry weighs apart from its words: by salience, recency and likeness of mood."""

from datetime import UTC, datetime
from math import hypot, inf, sqrt
from typing import NamedTuple

from vagus.persistence.commit import Document

DAY = 86_400
SALIENT_LASTS = 12  # An entry of salience 1 has so many half-lives more than one of 0.
RECENCY_SHARE, SALIENCE_SHARE, MOOD_SHARE = 0.1, 0.75, 0.15
WIDEST_GAP = hypot(2, 1)  # between two moods


class Mood(NamedTuple):
    valence: float
    arousal: float
    salience: float = 0.0  # how far that is from the being's rest


class Weigher(NamedTuple):
    now: float
    mood: Mood
    half_life: float  # days, for an entry of salience 0

    def weight(self, entry: Document) -> float:
        """From 0 to 1. An entry from an older release has no salience, and a middling mood."""
        # The root lets an everyday feeling count too, as few moments come near 1.
        salience = sqrt(salience_of(entry))
        days = max(0.0, self.now - time_of(entry)) / DAY
        kept: float = 0.5 ** (days / self.half_life / (1 + SALIENT_LASTS * salience))
        return kept * (RECENCY_SHARE + SALIENCE_SHARE * salience) + MOOD_SHARE * self.likeness(
            entry
        )

    def likeness(self, entry: Document) -> float:
        """1 for a feeling that equals the present one, and 0 for its opposite."""
        if not isinstance(feeling := entry.get("feeling"), dict):
            return 0.75
        gap = hypot(
            _within(feeling.get("valence"), -1.0) - self.mood.valence,
            _within(feeling.get("arousal"), 0.0) - self.mood.arousal,
        )
        return 1 - gap / WIDEST_GAP


def salience_of(entry: Document) -> float:
    return _within(entry.get("salience"), 0.0)


def _within(value: object, least: float) -> float:
    """A card's entry may hold anything under these keys, as an extra."""
    return max(least, min(1.0, value)) if isinstance(value, int | float) else 0.0


def time_of(entry: Document) -> float:
    """In epoch seconds. One that cannot be read is endlessly long ago."""
    stamp = entry.get("ts")
    try:
        if not isinstance(stamp, str):
            return float(stamp)  # type: ignore[arg-type]
        when = datetime.fromisoformat(stamp)
        return (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()
    except (ValueError, TypeError, OverflowError):
        return -inf
