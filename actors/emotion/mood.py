"""How emotions move affect: each adds to the axes for as long as it is felt."""

from collections.abc import Iterable
from math import cbrt, exp
from operator import mul
from typing import TypedDict

from vagus.actors.curves import add_parts
from vagus.actors.emotion.actor import EmotionView, Felt
from vagus.actors.emotion.kinds import KINDS
from vagus.actors.locale import MINUTE
from vagus.actors.senses.affect_core import FELT, Affect, AffectCore, AffectState, distance

FEELS = ("joy", "distress")  # the emotions that a `Feel` gives
# For the bounds on how far emotions can move drift. Each does so by its reach at the most.
REACH = {name: distance(kind.valence, kind.arousal, kind.dominance) for name, kind in KINDS.items()}


class Seen(TypedDict):
    emotion: EmotionView


class AffectWithEmotions(AffectCore):
    """Stands in for `AffectCore` while emotions are on. Their part is in its view, not its state.

    The strongest emotion sets how far the mood moves, and all share in the direction by the cubes
    of their intensities. So no heap of trifles outweighs a grief.
    """

    def view(self, state: AffectState, now: float, seen: Seen) -> Affect:
        own, emotions = super().view(state, now, seen), seen["emotion"].emotions
        if not emotions:
            return own
        weights, kinds, fading, setting_in = [], [], [], 0.0
        for one in emotions:
            kinds.append(KINDS[one.name])
            if one.name in FEELS:
                waiting = self._yet_to_set_in(one, now)
                weights.append(one.intensity - waiting)
                setting_in += one.intensity + waiting
            else:
                weights.append(one.intensity)
                fading.append(one.intensity)
        cubes = [weight**3 for weight in weights]
        scale = max(weights) / total if (total := sum(cubes)) else 0.0
        shares = [scale * cube for cube in cubes]

        def moved(value: float, pulls: Iterable[float], low: float) -> float:
            return add_parts(value, list(map(mul, shares, pulls)), map(_cause, emotions), low)

        cheer, rouse, control, _ = zip(*kinds, strict=True)
        valence = moved(own.valence, cheer, -1.0)
        arousal, dominance = moved(own.arousal, rouse, 0.0), moved(own.dominance, control, 0.0)
        names = {one.name for one in emotions}
        reach = max(map(REACH.__getitem__, names))
        unspent = reach * _unspent(fading, setting_in, len(names) > 1)
        drift = self._drift(valence, arousal, dominance)
        return Affect(
            valence, arousal, dominance, drift, own, unspent, reach * emotions[0].intensity
        )

    def _yet_to_set_in(self, felt: Felt, now: float) -> float:
        """A `Feel` moves the mood at once by itself, so its emotion takes over as that fades."""
        return felt.intensity * exp(min(0.0, felt.since - now) / MINUTE / self.settings.valence_tau)


def _unspent(fading: list[float], setting_in: float, is_blend: bool) -> float:
    """Falls by at least as much as the emotions move the mood, in units of their reach.

    The size of the move follows the largest weight. In a blend of kinds its direction turns too,
    by no more than six times the fall in the cube root of the sum of the weights' cubes. A weight
    that is setting in may rise, so it counts in full.
    """
    size = (fading[0] if fading else 0.0) + setting_in
    return size + 6 * (cbrt(sum([one**3 for one in fading])) + setting_in) if is_blend else size


def _cause(felt: Felt) -> tuple[str, float]:
    return FELT + described(felt), felt.since


def described(felt: Felt) -> str:
    return f"{felt.name}: {felt.cause}" if felt.cause else felt.name
