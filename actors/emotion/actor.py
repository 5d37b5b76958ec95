"""The emotion actor. Its state changes on events only, and fades in closed form between them."""

from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter
from typing import Annotated, Any, TypedDict, assert_never

from msgspec import Meta, Struct
from msgspec.structs import replace

from vagus.actors.bond.actor import BondView, Id
from vagus.actors.emotion import appraisal
from vagus.actors.emotion.appraisal import Appraisal
from vagus.actors.emotion.kinds import KINDS, EmotionName
from vagus.actors.emotion.settings import MOST_EMOTIONS, EmotionSettings
from vagus.actors.locale import MINUTE, Phrase
from vagus.actors.rounding import thousandths
from vagus.actors.rules import Instant, Reading, Rules, Step, Unit, shifted
from vagus.bus.events import Deed, Feel, News, Prospect
from vagus.bus.messages import CharacterMessage, HumanMessage, Shaken
from vagus.bus.results import Result

Heard = Feel | Deed | News | Prospect | HumanMessage | CharacterMessage
UNDERSHOOT = 0.05  # An emotion fades toward this far below 0, so that it ends, and with no jump.
FAINTEST = 0.0005  # which a reading would show as 0
SAME_NEWS = 5 * MINUTE  # within which a host's `News` is taken to explain a message's feeling
DEEDS = ("gratitude", "anger", "gratification", "remorse")
EXPECTING = ("hope", "fear")


class Episode(Struct, frozen=True, gc=False):
    """An emotion as it began. There is one for each name, speaker and cause."""

    name: EmotionName
    cause: Id
    speaker: Id | None  # "" is the one user, and None is nobody
    since: Instant
    peak: Unit
    half_life: Annotated[float, Meta(gt=0, le=1e12)]  # seconds

    def intensity(self, now: float) -> float:
        if now <= self.since:
            return self.peak
        kept: float = 0.5 ** ((now - self.since) / self.half_life)
        left = (self.peak + UNDERSHOOT) * kept - UNDERSHOOT
        return left if left >= FAINTEST else 0.0


class EmotionState(Struct, frozen=True, gc=False):
    episodes: Annotated[tuple[Episode, ...], Meta(max_length=MOST_EMOTIONS)] = ()


class Felt(Struct, frozen=True, gc=False):
    """An emotion at an instant."""

    name: EmotionName
    intensity: float
    cause: str
    speaker: str | None
    since: float
    peak: float

    @property
    def private(self) -> bool:
        """Whether it is one speaker's own news. What was done to the being is its own story."""
        return self.speaker is not None and self.name not in DEEDS

    def may_be_told(self, listener: str | None) -> bool:
        """Whether that speaker may learn its cause. None is a session where nobody has spoken."""
        if self.speaker is None or self.speaker == listener:
            return True
        return listener is None and not (self.private and self.speaker)


class EmotionView(Struct, frozen=True, gc=False):
    emotions: tuple[Felt, ...]  # strongest first
    now: float

    def known_to(self, listener: str | None) -> "EmotionView":
        """Without the causes and the ids that this speaker may not learn."""
        told = (
            one if one.may_be_told(listener) else replace(one, cause="", speaker=None)
            for one in self.emotions
        )
        return EmotionView(tuple(told), self.now)


class Emotion(Result, frozen=True, gc=False):
    """One emotion: how strong it is now (0 to 1), what caused it, whom it concerns, and when."""

    name: EmotionName
    intensity: float
    cause: str
    speaker: str | None
    since: datetime


class EmotionReading(Reading, frozen=True):
    """The emotions that are felt, strongest first."""

    emotions: tuple[Emotion, ...]


class Seen(TypedDict):
    bond: BondView | None


class Emotions(Rules[EmotionState, EmotionView, EmotionReading]):
    name = "emotion"
    about = Phrase(
        "What you feel and why: named emotions, strongest first, each from 0 to 1.",
        "你此刻的情感及其缘由：从强到弱排列，强度在 0 到 1 之间。",
    )
    settings_type = EmotionSettings
    state_type = EmotionState
    hears = (Feel, Deed, News, Prospect, HumanMessage, CharacterMessage)
    sees = ("bond",)
    neutral = EmotionView((), 0.0)
    settings: EmotionSettings

    def receive(
        self, state: EmotionState, message: Heard, now: float, seen: Seen
    ) -> Step[EmotionState]:
        if isinstance(message, HumanMessage | CharacterMessage):
            if not message.feeling:
                return state, ()
            effect = self.settings.message_effect * (1 if message.feeling == "joy" else -1)
            message = News(effect, message.speaker, confided=isinstance(message, HumanMessage))
        episodes = [one for one in state.episodes if one.intensity(now)]
        match message:
            case Feel():
                found = appraisal.of_feel(message)
            case Deed():
                found = appraisal.of_deed(message)
            case News():
                found, episodes = self._after_news(message, episodes, now, seen["bond"])
            case Prospect():
                found, episodes = _after_prospect(message, episodes)
            case _:
                assert_never(message)
        if (new := self._begun(found, now)).peak >= FAINTEST:
            episodes = _with_episode(episodes, new)
        after = EmotionState(tuple(episodes))
        return (state, ()) if after == state else (after, (Shaken(),))

    def _after_news(
        self, news: News, episodes: list[Episode], now: float, bonds: BondView | None
    ) -> tuple[Appraisal, list[Episode]]:
        """News with a cause takes the place of what their own message has just given."""
        bond = bonds.bond_with(news.speaker or "") if bonds else None
        confided = appraisal.of_news(replace(news, confided=True), bond, self.settings)
        unexplained = confided.name, confided.speaker, ""
        for one in episodes:
            if _identity(one) == unexplained and now - one.since <= SAME_NEWS:
                return confided, _without(episodes, one) if news.cause else episodes
        return appraisal.of_news(news, bond, self.settings), episodes

    def _begun(self, found: Appraisal, now: float) -> Episode:
        s, kind = self.settings, KINDS[found.name]
        gain = s.pleasant_gain if kind.valence > 0 else s.unpleasant_gain
        gain *= s.goodwill_gain**kind.goodwill
        stakes = found.stakes or found.weight
        minutes = gain * max(s.shortest_half_life, s.longest_half_life * stakes**3)
        peak = min(1.0, gain * found.weight)
        return Episode(found.name, found.cause, found.speaker, now, peak, minutes * MINUTE)

    def forget(self, state: EmotionState, speaker: str) -> EmotionState:
        others = tuple(one for one in state.episodes if one.speaker != speaker)
        return state if others == state.episodes else EmotionState(others)

    def shift(self, state: EmotionState, seconds: float) -> EmotionState:
        moved = (replace(one, since=shifted(one.since, seconds)) for one in state.episodes)
        return EmotionState(tuple(moved))

    def view(self, state: EmotionState, now: float, seen: Any) -> EmotionView:
        felt = [
            Felt(one.name, intensity, one.cause, one.speaker, one.since, one.peak)
            for one in state.episodes
            if (intensity := one.intensity(now))
        ]
        felt.sort(key=_strength, reverse=True)
        return EmotionView(tuple(felt), now)

    def reading(self, view: EmotionView) -> EmotionReading:
        return EmotionReading(tuple(map(self._shown, view.emotions)))

    def _shown(self, felt: Felt) -> Emotion:
        intensity, since = thousandths(felt.intensity), self.locale.local(felt.since)
        return Emotion(felt.name, intensity, felt.cause, felt.speaker or None, since)

    def baseline(self, view: EmotionView) -> dict[str, Any]:
        return {"emotions": []}

    def drift(self, view: EmotionView) -> float:
        return view.emotions[0].intensity if view.emotions else 0.0


_identity = attrgetter("name", "speaker", "cause")
_strength = attrgetter("intensity", "since")


def _without(episodes: Iterable[Episode], ended: Episode) -> list[Episode]:
    return [one for one in episodes if one is not ended]


def _after_prospect(prospect: Prospect, episodes: list[Episode]) -> tuple[Appraisal, list[Episode]]:
    """Each word of a prospect ends the hope or fear that the last one gave."""
    for one in episodes:
        if one.name in EXPECTING and (one.cause, one.speaker) == (prospect.name, prospect.speaker):
            return appraisal.of_prospect(prospect, one.peak), _without(episodes, one)
    return appraisal.of_prospect(prospect, 0.0), episodes


def _with_episode(episodes: list[Episode], new: Episode) -> list[Episode]:
    """Deeds add up. Anything else that is heard again is the same news, and only renews."""
    now = new.since
    if old := next((one for one in episodes if _identity(one) == _identity(new)), None):
        left = old.intensity(now)
        if new.name in DEEDS:
            half_life = (left * old.half_life + new.peak * new.half_life) / (left + new.peak)
            new = replace(new, peak=1 - (1 - left) * (1 - new.peak), half_life=half_life)
        elif left >= new.peak:
            return episodes
        episodes = _without(episodes, old)
    episodes = [*episodes, new]
    if len(episodes) > MOST_EMOTIONS:
        return _without(episodes, min(episodes, key=lambda one: one.intensity(now)))
    return episodes
