"""What the latest speakers have done to the mood, so that none of them can hold it for long."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from vagus.actors.hormone.settings import HormoneSettings
from vagus.actors.locale import MINUTE
from vagus.actors.rules import Instant

KEPT = 32  # speakers; whoever keeps praising or blaming stays among them
FORGOTTEN_AFTER = 10  # half-lives

Amount = Annotated[float, Meta(ge=0)]


class Speaker(Struct, frozen=True, gc=False, array_like=True):
    at: Instant
    praises: Amount = 0.0
    blames: Amount = 0.0
    stress: Amount = 0.0  # the cortisol that their blame added, and no apology has eased


Speakers = dict[str, Speaker]  # the latest last; the one user's id is empty


def hear(
    speakers: Speakers, name: str, tone: str, now: float, s: HormoneSettings
) -> tuple[Speakers, float]:
    """Also returns the weight of praise or blame, or the cortisol that an apology takes away."""
    one = _faded(speakers.get(name) or Speaker(now), now, s)
    if tone == "praise":
        effect = (1 - s.praise_wear) ** one.praises if name else 1.0
        one = replace(one, praises=one.praises + 1)
    elif tone == "blame":
        effect = (1 - s.blame_wear) ** one.blames if name else 1.0
        one = replace(one, blames=one.blames + 1, stress=one.stress + effect * s.blame_cortisol)
    else:
        effect, one = s.apology_relief * min(1.0, one.stress), replace(one, stress=0.0)
    oldest = now - FORGOTTEN_AFTER * s.wear_half_life * MINUTE
    others = [pair for pair in speakers.items() if pair[0] != name and pair[1].at > oldest]
    return dict([*others[1 - KEPT :], (name, one)]), effect


def _faded(one: Speaker, now: float, s: HormoneSettings) -> Speaker:
    minutes = max(0.0, now - one.at) / MINUTE
    kept, calmed = 0.5 ** (minutes / s.wear_half_life), 0.5 ** (minutes / s.cortisol_half_life)
    return Speaker(now, one.praises * kept, one.blames * kept, one.stress * calmed)
