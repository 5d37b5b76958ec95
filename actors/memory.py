"""The settings of memories, and the feeling that each new entry gets."""

from math import hypot
from typing import Annotated, Literal

import attrs
from msgspec.structs import replace

from vagus.actors.rounding import thousandths
from vagus.actors.senses.affect_core import Affect, AffectSettings
from vagus.actors.settings import Within
from vagus.persistence.commit import Commit, Line
from vagus.persistence.search.weight import Mood

Stemmer = Literal[
    "basque", "catalan", "danish", "dutch", "english", "finnish", "french", "german", "hungarian",
    "indonesian", "irish", "italian", "lithuanian", "norwegian", "portuguese", "romanian",
    "spanish", "swedish", "turkish",
]  # fmt: skip


@attrs.frozen
class MemorySettings:
    tools: bool = False  # whether the model can record and search
    stemmer: Stemmer = "english"  # the Snowball stemmer for words in Latin letters
    #: days in which an entry of salience 0 fades by half
    half_life: Annotated[float, Within(0.01, 100_000)] = 14
    sway: Annotated[float, Within(0, 10)] = 0.4  # the share of its relevance that an entry can gain


def mood_of(affect: Affect, settled: Affect, s: AffectSettings) -> Mood:
    """Its rest is anywhere between the baselines and where the mood would settle if left alone."""
    away = hypot(
        _beyond(affect.valence, s.valence_baseline, settled.valence),
        _beyond(affect.arousal, s.arousal_baseline, settled.arousal),
    )
    return Mood(*map(thousandths, (affect.valence, affect.arousal, min(1.0, away))))


def _beyond(value: float, *ends: float) -> float:
    return max(0.0, min(ends) - value, value - max(ends))


def with_feeling(commit: Commit, mood: Mood) -> Commit:
    """Marks the entries of chatlogs. What the host passed under the same keys stays."""

    def felt(line: Line) -> Line:
        feeling = {"valence": mood.valence, "arousal": mood.arousal}
        marks = {"feeling": feeling, "salience": mood.salience}
        return replace(line, value=line.value | marks | line.value) if line.unique else line

    return replace(commit, lines=list(map(felt, commit.lines)))
