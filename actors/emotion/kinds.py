"""The sixteen emotions, after Ortony, Clore and Collins, and where each takes the mood."""

from typing import Literal, NamedTuple, get_args

EmotionName = Literal[
    "joy", "distress", "gratitude", "anger", "gratification", "remorse", "happy_for", "pity",
    "resentment", "gloating", "hope", "fear", "satisfaction", "fears_confirmed", "disappointment",
    "relief",
]  # fmt: skip
NAMES: tuple[EmotionName, ...] = get_args(EmotionName)


class Kind(NamedTuple):
    """What an emotion adds to each axis of affect at full intensity."""

    valence: float
    arousal: float
    dominance: float
    goodwill: int = 0  # 1 if it means another well, and -1 if ill


KINDS: dict[EmotionName, Kind] = {
    "joy": Kind(0.65, 0.2, 0.1),
    "distress": Kind(-0.65, -0.05, -0.25),
    "gratitude": Kind(0.6, 0.1, -0.05, 1),
    "anger": Kind(-0.65, 0.4, 0.2, -1),
    "gratification": Kind(0.55, 0.2, 0.25, 1),
    "remorse": Kind(-0.55, 0.05, -0.3, 1),
    "happy_for": Kind(0.5, 0.15, 0.05, 1),
    "pity": Kind(-0.45, -0.05, -0.1, 1),
    "resentment": Kind(-0.45, 0.15, 0.05, -1),
    "gloating": Kind(0.45, 0.15, 0.2, -1),
    "hope": Kind(0.45, 0.15, 0.0),
    "fear": Kind(-0.65, 0.45, -0.35),
    "satisfaction": Kind(0.65, 0.05, 0.2),
    "fears_confirmed": Kind(-0.65, 0.05, -0.35),
    "disappointment": Kind(-0.55, -0.1, -0.2),
    "relief": Kind(0.5, -0.15, 0.05),
}
