"""The constants of bonds. Times are minutes."""

from typing import Annotated

import attrs

from vagus.actors.settings import Share, Span, Within
from vagus.bus import limits


@attrs.frozen
class BondSettings:
    enabled: bool = False  # whether bonds form
    most_bonds: Annotated[int, Within(1, limits.BONDS)] = limits.BONDS

    # A message takes its portion of an allowance. A whole allowance is worth the gain.
    refill_half_life: Span = 360
    presence_portion: Share = 0.5
    overheard_portion: Share = 0.05
    familiarity_gain: Share = 0.04
    company_gain: Share = 0.02
    company_limit: Share = 0.3  # the affection that neutral talk leads to
    praise_portion: Share = 0.7
    praise_gain: Share = 0.085
    blame_portion: Share = 0.4
    blame_gain: Share = 0.15
    apology_mends: Share = 0.5
    apology_within: Span = 720  # how long after a cross word an apology counts, past its day
    # A deed draws on no allowance, and counts by the square of its effect.
    deed_familiarity: Share = 0.2  # of the way to 1, that a deed of 1 or -1 takes familiarity
    help_gain: Share = 0.4  # the affection that a deed of 1 adds
    harm_share: Share = 0.85  # of the way to -1, that a deed of -1 takes affection

    familiarity_half_life: Span = 525_600
    affection_half_life: Span = 259_200
    grudge_half_life: Span = 64_800

    acquaintance_familiarity: Share = 0.1
    friend_familiarity: Share = 0.3
    friend_affection: Share = 0.2
    close_familiarity: Share = 0.75
    close_affection: Share = 0.5
    strained_affection: Annotated[float, Within(-1, 0)] = -0.2
    stage_margin: Share = 0.08  # how far past its threshold a stage is kept
