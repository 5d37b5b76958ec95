"""How emotions move affect: each adds to the axes for as long as it is felt."""

from math import exp
from typing import TypedDict

from vagus.actors.curves import add_parts
from vagus.actors.emotion.actor import EmotionView, Felt
from vagus.actors.emotion.kinds import KINDS
from vagus.actors.locale import MINUTE
from vagus.actors.senses.affect_core import FELT, Affect, AffectCore, AffectState

# For `Affect.unspent`, which bounds how far fading emotions can move drift.
REACH = 0.4  # No emotion moves it further.
STEEPEST = 7  # times that, for each unit of one weight, in a blend of several kinds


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
        waiting = [self._yet_to_set_in(one, now) for one in emotions]
        weights = [one.intensity - left for one, left in zip(emotions, waiting, strict=True)]
        cubes = sum(weight**3 for weight in weights)
        scale = max(weights) / cubes if cubes else 0.0
        pulls = [
            (scale * weight**3, KINDS[one.name], FELT + described(one), one.since)
            for one, weight in zip(emotions, weights, strict=True)
        ]
        axes = [
            add_parts(value, [(share * kind[axis], why, at) for share, kind, why, at in pulls], low)
            for axis, value, low in (
                (0, own.valence, -1.0),
                (1, own.arousal, 0.0),
                (2, own.dominance, 0.0),
            )
        ]
        slope = REACH * (STEEPEST if len({one.name for one in emotions}) > 1 else 1)
        unspent = slope * (sum(one.intensity for one in emotions) + sum(waiting))
        return Affect(axes[0], axes[1], axes[2], self._drift(*axes), own, unspent)

    def _yet_to_set_in(self, felt: Felt, now: float) -> float:
        """A `Feel` moves the mood at once by itself, so its emotion takes over as that fades."""
        if felt.name not in ("joy", "distress"):
            return 0.0
        return felt.intensity * exp(min(0.0, felt.since - now) / MINUTE / self.settings.valence_tau)


def described(felt: Felt) -> str:
    return f"{felt.name}: {felt.cause}" if felt.cause else felt.name
