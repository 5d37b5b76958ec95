"""How the inner state would look on a face, and what leaks past a mask."""

from typing import Any, Literal, TypedDict

from vagus.actors.locale import Phrase
from vagus.actors.rounding import thousandths
from vagus.actors.rules import Reading
from vagus.actors.senses.affect_core import Affect
from vagus.actors.senses.appearance import Appearance, AppearanceRules, AppearanceState
from vagus.actors.senses.expression_bias import Expression, Mask
from vagus.actors.senses.need_tension import Needs

Eyes = Literal["narrow", "away", "wide", "half", "level"]
Brows = Literal["raised", "knit", "relaxed"]
Mouth = Literal["pressed", "open", "corner", "flat", "relaxed"]
Look = Literal["guarded", "soft", "amused", "warm", "withdrawn", "neutral"]

WARMTH_SHOWN = {"strong": 0.6, "light": 0.85, "none": 1.0}
PHRASES = {
    "eyes": {
        "narrow": Phrase("eyes narrowed", "眯着眼"),
        "away": Phrase("eyes turned away", "目光移向别处"),
        "wide": Phrase("eyes wide and bright", "眼睛亮亮的"),
        "half": Phrase("eyes half closed", "半阖着眼"),
        "level": Phrase("a level gaze", "目光平静"),
    },
    "brows": {
        "raised": Phrase("brows raised", "眉毛扬起"),
        "knit": Phrase("brows knit", "眉头皱着"),
        "relaxed": Phrase("brows relaxed", "眉头舒展"),
    },
    "mouth": {
        "pressed": Phrase("lips pressed together", "抿着嘴"),
        "open": Phrase("an open smile", "咧嘴笑着"),
        "corner": Phrase("a smile at one corner", "嘴角上扬"),
        "flat": Phrase("mouth a flat line", "嘴角绷直"),
        "relaxed": Phrase("mouth relaxed", "嘴角放松"),
    },
    "leak": {
        "ears": Phrase("ear tips warm", "耳尖发烫"),
        "cheeks": Phrase("cheeks warm", "脸颊发烫"),
        "eyes": Phrase("eyes out of step with the voice", "眼神和语气对不上"),
    },
}


class Seen(TypedDict):
    affect_core: Affect
    need_tension: Needs
    expression_bias: Expression


class Countenance(Appearance, frozen=True):
    warmth: float
    leak: str | None
    expression: Expression
    valence: float


class FaceReading(Reading, frozen=True):
    """The facial expression, any feeling that leaks past a mask, and a description (`tell`)."""

    eyes: Eyes
    brows: Brows
    mouth: Mouth
    expression: Look
    warmth: float
    leak: str | None
    intensity: float
    mask: Mask
    mask_score: float
    tell: str
    changed: bool = False
    visible: bool = False


def eyes(masked: bool, valence: float, arousal: float, dominance: float) -> Eyes:
    if masked and arousal >= 0.5:
        return "narrow"
    if valence <= -0.3:
        return "narrow" if dominance >= 0.55 else "away"
    if valence >= 0.45:
        return "wide" if arousal >= 0.55 else "half"
    return "half" if arousal <= 0.28 else "level"


def brows(valence: float, arousal: float) -> Brows:
    if valence >= 0.35:
        return "raised"
    return "knit" if valence <= -0.25 and arousal >= 0.5 else "relaxed"


def mouth(masked: bool, valence: float, arousal: float) -> Mouth:
    if masked and valence < -0.1:
        return "pressed"
    if valence >= 0.65 and arousal >= 0.6:
        return "open"
    if valence >= 0.4:
        return "corner"
    return "flat" if valence <= -0.3 else "relaxed"


def look(masked: bool, valence: float, arousal: float) -> Look:
    if masked:
        return "guarded"
    if arousal <= 0.3:
        return "soft"
    if valence >= 0.55:
        return "amused"
    if valence >= 0.2:
        return "warm"
    return "withdrawn" if valence <= -0.3 else "neutral"


class Face(AppearanceRules[Countenance, FaceReading]):
    name = "face"
    about = Phrase(
        "The look on the face. Mention `tell` only when `visible` is true.",
        "脸上的神情。只在 `visible` 为真时才提到 `tell`。",
    )
    visible_from = 0.6
    phrases = PHRASES

    def view(self, state: AppearanceState, now: float, seen: Seen) -> Countenance:
        affect, needs = seen["affect_core"], seen["need_tension"]
        expression = seen["expression_bias"]
        valence, arousal, dominance = affect.valence, affect.arousal, affect.dominance
        masked, joy = expression.mask == "strong", valence if valence > 0.0 else 0.0
        felt = 0.55 * joy + 0.3 * (1.0 - needs.connection) + 0.15 * (1.0 - dominance)
        warmth = felt * WARMTH_SHOWN[expression.mask]
        leak = None
        if masked and (felt >= 0.55 or arousal >= 0.6):
            blush = "cheeks" if self.human else "ears"
            leak = self.words["leak"][blush if felt >= 0.55 else "eyes"]
        pose = (
            eyes(masked, valence, arousal, dominance),
            brows(valence, arousal),
            mouth(masked, valence, arousal),
            look(masked, valence, arousal),
        )
        intensity = 0.4 * abs(valence) + 0.3 * arousal + 0.3 * warmth
        return Countenance(pose, intensity, state, warmth, leak, expression, valence)

    def reading(self, view: Countenance) -> FaceReading:
        return FaceReading(
            *view.pose,
            thousandths(view.warmth),
            view.leak,
            thousandths(view.intensity),
            view.expression.mask,
            thousandths(view.expression.mask_score),
            self._tell(view),
        )

    def _tell(self, view: Countenance) -> str:
        eyes, brows, mouth, _ = view.pose
        parts = [self.words["eyes"][eyes], self.words["mouth"][mouth]]
        if abs(view.valence) >= 0.35 or view.leak:
            parts.append(self.words["brows"][brows])
        if view.leak:
            parts.append(view.leak)
        return self.comma.join(parts)

    def baseline(self, view: Countenance) -> dict[str, Any]:
        return {"warmth": 0.3}

    def drift(self, view: Countenance) -> float:
        return abs(view.warmth - 0.3)
