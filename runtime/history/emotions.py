"""Explains emotions. Each keeps its own cause, so the present needs no journal."""

from datetime import datetime

from vagus.actors.emotion.actor import Emotions, EmotionView
from vagus.actors.emotion.kinds import NAMES
from vagus.actors.labels import label_in
from vagus.actors.locale import Locale
from vagus.bus.errors import InputError
from vagus.core.engine import Engine
from vagus.history.explanation import Cause, Explanation

ALL = ("emotion", "emotions")


def emotion_named(name: str) -> str | None:
    """One of the sixteen, or "emotion" for all. They may be written as in `emotion:happy-for`."""
    wanted = name.strip().casefold().replace("-", "_").replace(" ", "_").replace(":", ".")
    wanted = wanted.removeprefix("emotion.")
    return Emotions.name if wanted in ALL else wanted if wanted in NAMES else None


def emotions_of(engine: Engine) -> EmotionView | None:
    """None if the actor is off."""
    if Emotions.name not in engine.topology.index or engine.actor(Emotions.name).off:
        return None
    view: EmotionView = engine.views(Emotions.name)[0]
    return view


def explain_emotion(name: str, engine: Engine, locale: Locale, at: datetime) -> Explanation:
    """Its value is the sum of the intensities of that name, which is 0 if none is felt."""
    if (view := emotions_of(engine)) is None:
        raise InputError(f"there is no {name} to explain, as emotions are off (emotion.enabled)")
    causes = tuple(
        Cause(
            in_words(one.name, one.cause, one.speaker, locale),
            one.intensity,
            locale.local(one.since),
        )
        for one in view.emotions
        if name in (one.name, Emotions.name)
    )
    return Explanation(name, at, sum((cause.share for cause in causes), 0.0), causes)


def in_words(name: str, cause: str, speaker: str | None, locale: Locale) -> str:
    """Such as `anger (ann): burnt my orchard`."""
    about = f"{label_in(locale.language, name)}{f' ({speaker})' if speaker else ''}"
    return f"{about}: {cause}" if cause else about
