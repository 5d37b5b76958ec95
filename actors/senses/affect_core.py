"""Mood on three axes. Each relaxes to a baseline, leans with activity and jumps with outcomes."""

from math import exp
from typing import Annotated, Any, Literal, assert_never

import attrs
from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.codec import Codec
from vagus.actors.curves import dose, relax
from vagus.actors.locale import MINUTE, Locale, Phrase
from vagus.actors.rounding import thousandths
from vagus.actors.rules import (
    Bipolar,
    Instant,
    Reading,
    Rules,
    Step,
    Unit,
    instant_of,
    iso_of,
    shifted,
)
from vagus.actors.senses.card_feelings import MoodMove, worn_off
from vagus.actors.settings import Period, Share, Signed, Span, Within
from vagus.bus.events import Feel
from vagus.bus.messages import CardFeeling, Sample, Shaken, Started, WorkOutcome
from vagus.persistence.commit import Document

AffectLabel = Literal["calm", "bright", "tense", "low", "neutral"]
Heard = Started | Sample | WorkOutcome | Feel | CardFeeling
PUSH_MINUTES = 5  # a push is given for this long
FELT = "felt: "  # before a host's own cause, so that it is never taken for one of ours


@attrs.frozen
class AffectSettings:
    period: Period = 300
    valence_baseline: Signed = 0.05
    arousal_baseline: Share = 0.35
    dominance_baseline: Share = 0.55
    valence_tau: Span = 180
    arousal_tau: Span = 45
    dominance_tau: Span = 120
    valence_push: Signed = 0.005
    arousal_push: Signed = 0.03
    dominance_push: Signed = -0.01
    neutral_activity: Annotated[float, Within(0, 1)] = 0.25
    setback_share: Share = 0.3
    success_share: Share = 0.18
    cheer_limit: Signed = 0.38  # the valence that successes and praise lead to
    praise_share: Share = 0.0
    blame_share: Share = 0.0


class AffectState(Struct, frozen=True, gc=False):
    valence: Bipolar
    arousal: Unit
    dominance: Unit
    at: Instant
    activity: Unit = 0.0
    card_moves: tuple[MoodMove, ...] = ()


class Affect(Struct, frozen=True, gc=False):
    valence: float
    arousal: float
    dominance: float
    drift: float
    own: "Affect | None" = None  # without the emotions' part, if they have one
    unspent: float = 0.0  # falls by at least as much as the emotions move drift
    reach: float = 0.0  # how far from `own` they can take drift, now or later


class AffectReading(Reading, frozen=True):
    """The mood as valence (pleasure), arousal and dominance (control), with a word for it."""

    valence: float
    arousal: float
    dominance: float
    label: AffectLabel


def affect_label(valence: float, arousal: float) -> AffectLabel:
    if valence > 0.25 and arousal < 0.4:
        return "calm"
    if valence > 0.25:
        return "bright"
    if valence < -0.2 and arousal > 0.5:
        return "tense"
    if valence < -0.2:
        return "low"
    return "neutral"


def drift_between(first: Affect, last: Affect) -> tuple[float, float]:
    """Returns the least and the most that drift can be between two views of one state.

    But for emotions, each axis moves one way only, and drift changes by no more than the axes do.
    """
    a, b = first.own or first, last.own or last
    travel = distance(a.valence - b.valence, a.arousal - b.arousal, a.dominance - b.dominance)
    ceiling = (a.drift + b.drift + travel) / 2 + max(first.reach, last.reach)
    travel += abs(first.unspent - last.unspent)
    both = first.drift + last.drift
    return (both - travel) / 2, min((both + travel) / 2, ceiling)


def distance(valence: float, arousal: float, dominance: float) -> float:
    # Valence has twice the range of the other axes.
    return (abs(valence) / 2.0 + abs(arousal) + abs(dominance)) / 3.0


class AffectCodec(Codec[AffectState]):
    """The file has the keys that dsh-sensorium reads and writes."""

    def dump(self, state: AffectState, view: Affect, now: float) -> dict[str, Document]:
        documents = super().dump(state, view, now)
        documents[self.paths[0]]["last_integrated"] = iso_of(now)
        return documents

    def adopt(self, document: Document, now: float) -> AffectState:
        at = instant_of(document.get("last_integrated") or document["last_read"])
        return self.from_exact(document["reading"] | {"at": at})


class AffectCore(Rules[AffectState, Affect, AffectReading]):
    name = "affect_core"
    about = Phrase(
        "Mood: valence (-1 to 1), arousal and dominance (0 to 1).",
        "情绪：愉悦度（-1 到 1）、唤醒度和掌控感（0 到 1）。",
    )
    settings_type = AffectSettings
    state_type = AffectState
    codec_type = AffectCodec
    instants = ("at",)
    neutral = Affect(0.0, 0.35, 0.55, 0.0)
    settings: AffectSettings

    def __init__(self, settings: AffectSettings, locale: Locale) -> None:
        super().__init__(settings, locale)
        self._idle_lifts = self._lifts(0.0)

    def start(self, now: float) -> AffectState:
        s = self.settings
        return AffectState(s.valence_baseline, s.arousal_baseline, s.dominance_baseline, now)

    def receive(
        self, state: AffectState, message: Heard, now: float, seen: Any
    ) -> Step[AffectState]:
        match message:
            case Sample():
                return self._with_activity(state, message.activity, now), ()
            case WorkOutcome():
                return self._after_outcome(state, message, now)
            case Feel() | CardFeeling():
                return self._after_feeling(state, message, now)
            case Started():  # There is none until the pulse, if it is on, says otherwise.
                return self._with_activity(state, 0.0, now), ()
        assert_never(message)

    def _with_activity(self, state: AffectState, activity: float, now: float) -> AffectState:
        return AffectState(*self._axes(state, now), max(now, state.at), activity, state.card_moves)

    def _after_outcome(
        self, state: AffectState, outcome: WorkOutcome, now: float
    ) -> Step[AffectState]:
        kind = outcome.kind
        share: float = getattr(self.settings, f"{kind}_share") * outcome.weight
        if not share:
            return state, ()
        valence, arousal, dominance = self._axes(state, now)
        if kind in ("setback", "blame"):
            valence = dose(valence, share * (-1 - valence), kind, now, -1.0)
            arousal = dose(arousal, share * (1 - arousal), kind, now)
        else:
            cheer = max(0.0, self.settings.cheer_limit - valence)
            valence = dose(valence, share * cheer, kind, now, -1.0)
            dominance = dose(dominance, share * (1 - dominance), kind, now)
        after = AffectState(valence, arousal, dominance, now, state.activity, state.card_moves)
        return after, (Shaken(),)

    def _after_feeling(
        self, state: AffectState, feel: Feel | CardFeeling, now: float
    ) -> Step[AffectState]:
        valence, arousal, dominance = self._axes(state, now)
        cause = FELT + feel.cause if feel.cause else "feeling"
        cheer = feel.valence - abs(feel.valence) * valence
        rouse, moves = max(0.0, feel.arousal) - abs(feel.arousal) * arousal, state.card_moves
        if isinstance(feel, CardFeeling):
            cheer, rouse, moves = worn_off(moves, cheer, rouse, now)
        valence, arousal = dose(valence, cheer, cause, now, -1.0), dose(arousal, rouse, cause, now)
        return AffectState(valence, arousal, dominance, now, state.activity, moves), (Shaken(),)

    def shift(self, state: AffectState, seconds: float) -> AffectState:
        moves = tuple(replace(move, at=shifted(move.at, seconds)) for move in state.card_moves)
        return replace(super().shift(state, seconds), card_moves=moves)

    def _axes(self, state: AffectState, now: float) -> tuple[float, float, float]:
        if now <= state.at:
            return state.valence, state.arousal, state.dominance
        s, minutes = self.settings, (state.at - now) / MINUTE  # negative, as the exponents are
        cheer, rouse, yield_ = self._lifts(state.activity) if state.activity else self._idle_lifts
        valence_kept = exp(minutes / s.valence_tau)
        arousal_kept = exp(minutes / s.arousal_tau)
        dominance_kept = exp(minutes / s.dominance_tau)
        return (
            relax(state.valence, s.valence_baseline, valence_kept, "baseline", cheer, -1.0),
            relax(state.arousal, s.arousal_baseline, arousal_kept, "baseline", rouse),
            relax(state.dominance, s.dominance_baseline, dominance_kept, "baseline", yield_),
        )

    def _lifts(self, activity: float) -> tuple[float, float, float]:
        """How far activity moves the value that each axis is heading for."""
        s = self.settings
        return (
            s.valence_push * (activity - s.neutral_activity) * s.valence_tau / PUSH_MINUTES,
            s.arousal_push * activity * s.arousal_tau / PUSH_MINUTES,
            s.dominance_push * activity * s.dominance_tau / PUSH_MINUTES,
        )

    def view(self, state: AffectState, now: float, seen: Any) -> Affect:
        valence, arousal, dominance = self._axes(state, now)
        return Affect(valence, arousal, dominance, self._drift(valence, arousal, dominance))

    def _drift(self, valence: float, arousal: float, dominance: float) -> float:
        s = self.settings
        return distance(
            valence - s.valence_baseline,
            arousal - s.arousal_baseline,
            dominance - s.dominance_baseline,
        )

    def reading(self, view: Affect) -> AffectReading:
        return AffectReading(
            thousandths(view.valence),
            thousandths(view.arousal),
            thousandths(view.dominance),
            affect_label(view.valence, view.arousal),
        )

    def baseline(self, view: Affect) -> dict[str, Any]:
        axes = ("valence", "arousal", "dominance")
        return {axis: getattr(self.settings, f"{axis}_baseline") for axis in axes}

    def drift(self, view: Affect) -> float:
        return view.drift
