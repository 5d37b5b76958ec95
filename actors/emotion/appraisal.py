"""Which emotion an event gives, and how much it weighs."""

from typing import NamedTuple

from vagus.actors.bond.growth import Bond
from vagus.actors.emotion.kinds import EmotionName
from vagus.actors.emotion.settings import EmotionSettings
from vagus.bus.events import Deed, Feel, News, Prospect


class Appraisal(NamedTuple):
    name: EmotionName
    weight: float  # from 0 to 1
    cause: str
    speaker: str | None  # "" is the one user, and None is nobody
    stakes: float | None = None  # decides how long it lasts, in place of the weight


def of_feel(feel: Feel) -> Appraisal:
    name: EmotionName = "joy" if feel.valence > 0 else "distress"
    return Appraisal(name, abs(feel.valence), feel.cause, feel.speaker)


def of_deed(deed: Deed) -> Appraisal:
    name: EmotionName
    if deed.own:
        name = "gratification" if deed.effect > 0 else "remorse"
    else:
        name = "gratitude" if deed.effect > 0 else "anger"
    return Appraisal(name, abs(deed.effect), deed.cause, deed.speaker or "")


def of_news(news: News, bond: Bond | None, settings: EmotionSettings) -> Appraisal:
    """The more it likes or dislikes them, the more their fortune matters."""
    is_strained, share = bond is not None and bond.stage == "strained", settings.stranger_share
    name: EmotionName
    if news.effect > 0:
        name = "resentment" if is_strained else "happy_for"
    else:
        name = "gloating" if is_strained and not news.confided else "pity"
    care = share + (1 - share) * abs(bond.affection) if bond else share
    return Appraisal(name, abs(news.effect) * care, news.cause, news.speaker or "")


def of_prospect(prospect: Prospect, expected: float) -> Appraisal:
    """`expected` is the hope or fear that there was. It sharpens what its failing brings."""
    is_good, stakes = prospect.effect > 0, abs(prospect.effect)
    cause, speaker = prospect.name, prospect.speaker
    if prospect.likelihood == 1:
        return Appraisal("satisfaction" if is_good else "fears_confirmed", stakes, cause, speaker)
    if prospect.likelihood == 0:
        weight = min(stakes, max(stakes / 2, expected))
        return Appraisal("disappointment" if is_good else "relief", weight, cause, speaker)
    weight = stakes * prospect.likelihood
    return Appraisal("hope" if is_good else "fear", weight, cause, speaker, stakes)
