"""What body and face share: each remembers the pose that its tool last showed."""

from datetime import datetime
from typing import Any, ClassVar, Generic, Literal, TypeVar

import attrs
from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.locale import Locale, Phrase
from vagus.actors.rules import Answer, R, Rules
from vagus.actors.settings import Period
from vagus.bus.requests import Request

COMMA = Phrase(", ", "，")


@attrs.frozen
class AppearanceSettings:
    period: Period = 300


@attrs.frozen
class BodySettings(AppearanceSettings):
    form: Literal["animal", "human"] | None = None  # if not set, the default card's, or animal


class AppearanceState(Struct, frozen=True, gc=False):
    shown: tuple[str, ...] = ()


class Appearance(Struct, frozen=True, gc=False):
    pose: tuple[Any, Any, Any, Any]
    intensity: float
    state: AppearanceState


A = TypeVar("A", bound=Appearance)


class AppearanceRules(Rules[AppearanceState, A, R], Generic[A, R]):
    settings_type = AppearanceSettings
    state_type = AppearanceState
    visible_from: ClassVar[float]
    phrases: ClassVar[dict[str, dict[str, Phrase]]]

    def __init__(self, settings: AppearanceSettings, locale: Locale) -> None:
        super().__init__(settings, locale)
        self.human = isinstance(settings, BodySettings) and settings.form == "human"
        self.comma = locale.say(COMMA)
        self.words = {
            part: {pose: locale.say(phrase) for pose, phrase in poses.items()}
            for part, poses in self.phrases.items()
        }

    def answer(
        self, state: AppearanceState, request: Request, now: float, seen: Any
    ) -> Answer[AppearanceState]:
        view = self.view(state, now, seen)
        shown = state if view.pose == state.shown else AppearanceState(view.pose)
        return Answer(shown, self.envelope(view, now))

    def stamp(self, reading: R, view: A, at: datetime) -> R:
        changed = view.pose != view.state.shown
        visible = changed or view.intensity >= self.visible_from
        return replace(reading, scanned_at=at, changed=changed, visible=visible)
