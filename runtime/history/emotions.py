"""The emotions of an engine, and their names."""

from vagus.actors.emotion.actor import Emotions, EmotionView
from vagus.actors.emotion.kinds import NAMES
from vagus.actors.labels import label_in
from vagus.actors.locale import Language, Locale, Phrase
from vagus.core.engine import Engine

ALL = ("emotion", "emotions")
CAUSED = Phrase("{}: {}", "{}：{}")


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


def emotion_in(language: Language, name: str) -> str:
    return label_in(language, name).replace("_for", " for them").replace("_", " ")


def in_words(name: str, cause: str, speaker: str | None, locale: Locale) -> str:
    """Such as `anger (ann): burnt my orchard`."""
    about = f"{emotion_in(locale.language, name)}{f' ({speaker})' if speaker else ''}"
    return locale.say(CAUSED).format(about, cause) if cause else about
