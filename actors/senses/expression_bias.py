"""The tone that mood suggests, the mask over it, and how much the being wants to speak."""

from typing import Any, Literal, TypedDict

import attrs
import msgspec
from msgspec import Struct

from vagus.actors.curves import clamp
from vagus.actors.locale import Phrase
from vagus.actors.rounding import thousandths
from vagus.actors.rules import Reading, Rules, Step
from vagus.actors.senses.affect_core import Affect, AffectCore
from vagus.actors.senses.need_tension import NeedName, Needs, NeedTension
from vagus.actors.settings import Period
from vagus.bus.events import Compacted
from vagus.bus.messages import LineShown
from vagus.bus.results import Result

Tone = Literal["terse", "withdrawn", "playful", "warm", "neutral"]
Mask = Literal["strong", "light", "none"]
RESTRAINT = {"strong": 0.15, "light": 0.05, "none": 0.0}


@attrs.frozen
class ExpressionSettings:
    period: Period = 300
    masking: bool = True  # whether a bad mood is hidden, in the tone, on the face and on an avatar


class Seen(TypedDict):
    affect_core: Affect
    need_tension: Needs


class ExpressionState(Struct, frozen=True, gc=False):
    told_tone: Tone = "neutral"  # the one that the prompt line last gave


class Expression(Struct, frozen=True, gc=False):
    underlying_tone: Tone
    mask: Mask
    mask_score: float
    initiative: float
    affect: Affect
    needs: Needs
    told_tone: Tone = "neutral"


class Deficits(Result, frozen=True, gc=False):
    """How far each of the three needs is unmet."""

    connection: float
    stimulation: float
    resolution: float


class ExpressionReading(Reading, frozen=True):
    """The tone that shows, the tone that is felt behind any mask, and the drive to speak."""

    tone: Tone
    underlying_tone: Tone
    mask: Mask
    mask_score: float
    initiative: float
    deficits: Deficits
    dominant_deficit: NeedName


def underlying_tone(valence: float, arousal: float) -> Tone:
    if valence <= -0.25 and arousal >= 0.55:
        return "terse"
    if valence <= -0.25:
        return "withdrawn"
    if valence >= 0.3 and arousal >= 0.55:
        return "playful"
    if valence >= 0.2:
        return "warm"
    return "neutral"


def mask_of(mask_score: float) -> Mask:
    if mask_score >= 0.42:
        return "strong"
    if mask_score >= 0.18:
        return "light"
    return "none"


def shown_tone(mask: Mask, underlying_tone: Tone, connection_deficit: float) -> Tone:
    if mask == "strong" and connection_deficit > 0.55:
        return "warm"
    if mask == "strong":
        return "neutral"
    if mask == "light" and underlying_tone == "terse":
        return "neutral"
    if mask == "light" and underlying_tone == "withdrawn":
        return "neutral"
    return underlying_tone


class ExpressionBias(Rules[ExpressionState, Expression, ExpressionReading]):
    name = "expression_bias"
    about = Phrase(
        "The tone to speak in, what it masks, and the wish to speak.",
        "说话的语气、掩饰的程度，以及想开口的意愿。",
    )
    settings_type = ExpressionSettings
    state_type = ExpressionState
    neutral = Expression("neutral", "none", 0.0, 0.5, AffectCore.neutral, NeedTension.neutral)

    def receive(
        self, state: ExpressionState, message: LineShown | Compacted, now: float, seen: Any
    ) -> Step[ExpressionState]:
        if message.session:  # the hormone actor keeps what a named session was told
            return state, ()
        if isinstance(message, Compacted):
            return ExpressionState(), ()
        if message.tone:
            return msgspec.convert({"told_tone": message.tone}, ExpressionState), ()
        return state, ()

    def view(self, state: ExpressionState, now: float, seen: Seen) -> Expression:
        affect, needs = seen["affect_core"], seen["need_tension"]
        valence, arousal = affect.valence, affect.arousal
        is_masked = valence < 0.0 and self.settings.masking
        score = -valence * (0.45 + 0.55 * affect.dominance) if is_masked else 0.0
        mask = mask_of(score)
        wish = 0.15 + 0.45 * needs.mean_deficit + 0.25 * needs.largest_deficit
        wish += 0.05 * (valence + 1.0) + 0.05 * arousal
        initiative = clamp(clamp(wish) - RESTRAINT[mask])
        tone = underlying_tone(valence, arousal)
        return Expression(tone, mask, score, initiative, affect, needs, state.told_tone)

    def reading(self, view: Expression) -> ExpressionReading:
        needs = view.needs
        return ExpressionReading(
            shown_tone(view.mask, view.underlying_tone, 1.0 - needs.connection),
            view.underlying_tone,
            view.mask,
            thousandths(view.mask_score),
            thousandths(view.initiative),
            Deficits(
                thousandths(1.0 - needs.connection),
                thousandths(1.0 - needs.stimulation),
                thousandths(1.0 - needs.resolution),
            ),
            needs.dominant,
        )

    def baseline(self, view: Expression) -> dict[str, Any]:
        return {"initiative": 0.5}

    def drift(self, view: Expression) -> float:
        return abs(view.initiative - 0.5)
