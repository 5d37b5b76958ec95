"""Curves one line high, for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from vagus.actors.locale import Phrase

BLOCKS = "▁▂▃▄▅▆▇█"


class Level(NamedTuple):
    """A number that is worth a curve: its label, its colour, and its place in the readings."""

    label: Phrase
    colour: str
    path: tuple[str, ...]
    low: float = 0.0

    def value_in(self, readings: Mapping[str, Any]) -> float | None:
        """None if its actor is off."""
        if self.path[0] not in readings:
            return None
        found: Any = readings
        for key in self.path:
            found = found[key]
        return float(found)

    def figure(self, value: float) -> str:
        return f"{value:+z.2f}" if self.low else f"{value:.2f}"


def _need(name: str, chinese: str) -> Level:
    return Level(Phrase(name, chinese), "cyan", ("need_tension", name, "saturation"))


LEVELS = {
    level.label.en: level
    for level in (
        Level(Phrase("cortisol", "压力"), "red", ("hormone", "cortisol")),
        Level(Phrase("energy", "精力"), "green", ("hormone", "energy")),
        Level(Phrase("dopamine", "奖赏"), "yellow", ("hormone", "dopamine")),
        Level(Phrase("boredom", "无聊"), "blue", ("hormone", "boredom")),
        Level(Phrase("valence", "愉悦度"), "magenta", ("affect_core", "valence"), low=-1.0),
        Level(Phrase("arousal", "唤醒度"), "magenta", ("affect_core", "arousal")),
        Level(Phrase("dominance", "掌控感"), "magenta", ("affect_core", "dominance")),
        _need("connection", "联结"),
        _need("stimulation", "刺激"),
        _need("resolution", "了结"),
        Level(Phrase("familiarity", "熟悉度"), "cyan", ("bond", "familiarity")),
        Level(Phrase("affection", "好感"), "magenta", ("bond", "affection"), low=-1.0),
    )
}


def sparkline(values: Sequence[float], low: float = 0.0, high: float = 1.0) -> str:
    """A block for each value, on a fixed scale, so that a flat curve stays flat."""
    shares = ((value - low) / (high - low) if high > low else 0.0 for value in values)
    return "".join(BLOCKS[int(min(1.0, max(0.0, share)) * 7 + 0.5)] for share in shares)
