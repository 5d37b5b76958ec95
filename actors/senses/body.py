"""How the inner state would look on a body, which has a tail and ears unless it is human."""

from typing import Any, Literal, TypedDict

from vagus.actors.curves import clamp
from vagus.actors.locale import Phrase
from vagus.actors.rounding import thousandths
from vagus.actors.rules import Reading
from vagus.actors.senses.affect_core import Affect
from vagus.actors.senses.appearance import (
    Appearance,
    AppearanceRules,
    AppearanceState,
    BodySettings,
)
from vagus.actors.senses.expression_bias import Expression
from vagus.actors.senses.need_tension import Needs
from vagus.actors.senses.time_sense import Time

Posture = Literal["slumped", "leaning", "upright", "perched"]
Tail = Literal["still", "thump", "flick", "beat", "slow"]
Ears = Literal["tilted", "drooped", "perked", "half"]
Hands = Literal["empty", "table", "pockets", "chin"]

PHRASES = {
    "posture": {
        "slumped": Phrase("slumped in the seat", "整个人瘫着"),
        "leaning": Phrase("leaning forward", "身子往前探"),
        "upright": Phrase("sitting upright", "坐得笔直"),
        "perched": Phrase("perched lightly", "轻轻地坐着"),
    },
    "tail": {
        "still": Phrase("tail still", "尾巴一动不动"),
        "thump": Phrase("tail thumping", "尾巴重重地拍着"),
        "flick": Phrase("tail flicking", "尾巴轻快地甩着"),
        "beat": Phrase("tail keeping a beat", "尾巴打着拍子"),
        "slow": Phrase("tail swaying slowly", "尾巴慢慢地晃"),
    },
    "ears": {
        "tilted": Phrase("ears tilted back", "耳朵向后撇"),
        "drooped": Phrase("ears drooping", "耳朵耷拉着"),
        "perked": Phrase("ears perked", "耳朵竖着"),
        "half": Phrase("ears half raised", "耳朵半立着"),
    },
    "hands": {
        "empty": Phrase("hands with nothing to hold", "手里空落落的"),
        "table": Phrase("fingers drumming on the table", "手指敲着桌面"),
        "pockets": Phrase("hands in pockets", "手揣在兜里"),
        "chin": Phrase("chin in hand", "托着下巴"),
    },
}


class Seen(TypedDict):
    time_sense: Time
    affect_core: Affect
    need_tension: Needs
    expression_bias: Expression


class Bearing(Appearance, frozen=True):
    energy: float
    alertness: float
    heaviness: float
    stillness: float
    valence: float


class BodyReading(Reading, frozen=True):
    """The posture and movement that the inner state gives, and a description (`tell`)."""

    posture: Posture
    tail: Tail | None
    ears: Ears | None
    hands: Hands
    tempo: Literal["quick", "slow", "even"]
    energy: float
    alertness: float
    heaviness: float
    stillness: float
    intensity: float
    tell: str
    changed: bool = False
    visible: bool = False


def posture(heaviness: float, initiative: float, alertness: float, dominance: float) -> Posture:
    if heaviness >= 0.62:
        return "slumped"
    if initiative >= 0.6 and alertness >= 0.55:
        return "leaning"
    return "upright" if dominance >= 0.6 else "perched"


def tail(energy: float, valence: float) -> Tail:
    if energy < 0.28:
        return "still"
    if valence <= -0.3 and energy >= 0.55:
        return "thump"
    if valence >= 0.3 and energy >= 0.55:
        return "flick"
    return "beat" if energy >= 0.6 else "slow"


def ears(valence: float, dominance: float, alertness: float) -> Ears:
    if valence <= -0.25:
        return "tilted" if dominance >= 0.6 else "drooped"
    return "perked" if alertness >= 0.6 else "half"


def hands(connection_deficit: float, resolution_deficit: float, heaviness: float) -> Hands:
    if connection_deficit >= 0.55:
        return "empty"
    if resolution_deficit >= 0.55:
        return "table"
    return "pockets" if heaviness >= 0.6 else "chin"


class Body(AppearanceRules[Bearing, BodyReading]):
    name = "body"
    about = Phrase(
        "Posture and gesture. Mention `tell` only when `visible` is true.",
        "姿态和小动作。只在 `visible` 为真时才提到 `tell`。",
    )
    settings_type = BodySettings
    visible_from = 0.62
    phrases = PHRASES

    def view(self, state: AppearanceState, now: float, seen: Seen) -> Bearing:
        affect, needs = seen["affect_core"], seen["need_tension"]
        valence, initiative = affect.valence, seen["expression_bias"].initiative
        late = 1.0 if seen["time_sense"].is_late_night else 0.0
        energy = clamp(0.62 * affect.arousal + 0.38 * (1.0 - needs.mean_deficit) - 0.12 * late)
        alertness = clamp(0.3 + 0.42 * (1.0 - needs.stimulation) + 0.28 * affect.arousal)
        heaviness = clamp(0.5 + 0.4 * (1.0 - energy) - 0.2 * initiative + 0.1 * late)
        stillness = clamp(1.0 - 0.7 * energy - 0.2 * needs.largest_deficit + 0.2 * heaviness)
        intensity = clamp(0.4 * energy + 0.35 * needs.largest_deficit + 0.25 * abs(valence))
        pose = (
            posture(heaviness, initiative, alertness, affect.dominance),
            "" if self.human else tail(energy, valence),
            "" if self.human else ears(valence, affect.dominance, alertness),
            hands(1.0 - needs.connection, 1.0 - needs.resolution, heaviness),
        )
        return Bearing(pose, intensity, state, energy, alertness, heaviness, stillness, valence)

    def reading(self, view: Bearing) -> BodyReading:
        posture, tail, ears, hands = view.pose
        return BodyReading(
            posture,
            tail or None,
            ears or None,
            hands,
            "quick" if view.energy >= 0.65 else "slow" if view.energy <= 0.3 else "even",
            thousandths(view.energy),
            thousandths(view.alertness),
            thousandths(view.heaviness),
            thousandths(view.stillness),
            thousandths(view.intensity),
            self._tell(view),
        )

    def _tell(self, view: Bearing) -> str:
        posture, tail, ears, hands = view.pose
        parts = [self.words["posture"][posture]]
        if tail:
            parts.append(self.words["tail"][tail])
        if ears and abs(view.valence) >= 0.25:
            parts.append(self.words["ears"][ears])
        if view.intensity >= 0.65 or hands == "empty":
            parts.append(self.words["hands"][hands])
        return self.comma.join(parts)

    def baseline(self, view: Bearing) -> dict[str, Any]:
        return {"energy": 0.55}

    def drift(self, view: Bearing) -> float:
        return abs(view.energy - 0.55)
