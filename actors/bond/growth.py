"""One bond: how a message moves it, how time fades it, and which stage it is at.

Presence, praise and blame each draw on an allowance that refills over hours. So a bond grows by
the day, however much is said in one. A deed counts in full.
"""

from math import log2
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from vagus.actors.bond.settings import BondSettings
from vagus.actors.curves import approach, dose, replaced
from vagus.actors.locale import MINUTE, Locale
from vagus.actors.rules import Bipolar, Instant, Unit
from vagus.actors.senses.affect_core import FELT
from vagus.bus.events import Acquaint, Deed
from vagus.bus.messages import CharacterMessage, HumanMessage

Speech = HumanMessage | CharacterMessage
Mover = Speech | Deed | Acquaint
Stage = Literal["strained", "stranger", "acquaintance", "friend", "close"]
STAGES: tuple[Stage, ...] = ("strained", "stranger", "acquaintance", "friend", "close")
FAINTEST = 2.0**-60  # the familiarity below which all bonds rank alike


class Bond(Struct, frozen=True, gc=False):
    """Its values as they were at `last_seen`."""

    first_day: Annotated[int, Meta(ge=1, lt=2**31)]  # the local date's ordinal
    last_seen: Instant
    familiarity: Unit = 0.0
    affection: Bipolar = 0.0
    stage: Stage = "stranger"
    presence_left: Unit = 1.0
    praise_left: Unit = 1.0
    blame_left: Unit = 1.0
    harm: Annotated[float, Meta(ge=0, le=2)] = 0.0  # done on the day of the last cross word
    since_harm: Annotated[float, Meta(ge=0, le=1e12)] = 0.0  # seconds since that word
    mended: bool = False
    rank: Annotated[float, Meta(ge=0, le=1e15)] = 0.0  # orders bonds by familiarity, at any time


class Growth:
    """The formulas, for one being's settings and calendar."""

    def __init__(self, settings: BondSettings, locale: Locale) -> None:
        self._settings, self._locale = settings, locale

    def day(self, instant: float) -> int:
        return self._locale.local(instant).toordinal()

    def first(self, now: float) -> Bond:
        """A stranger's, just before their first message."""
        return Bond(self.day(now), now)

    def faded(self, bond: Bond, now: float) -> Bond:
        """The bond at a later time, if nothing was said meanwhile."""
        if (seconds := now - bond.last_seen) <= 0:
            return bond
        s, minutes = self._settings, seconds / MINUTE
        half_life = s.affection_half_life if bond.affection > 0 else s.grudge_half_life
        affection = approach(bond.affection, 0.0, 0.5 ** (minutes / half_life), "time")
        familiarity = bond.familiarity * 0.5 ** (minutes / s.familiarity_half_life)
        spent = 0.5 ** (minutes / s.refill_half_life)
        return Bond(
            bond.first_day,
            now,
            familiarity,
            affection,
            self._stage(bond.stage, familiarity, affection),
            1 - (1 - bond.presence_left) * spent,
            1 - (1 - bond.praise_left) * spent,
            1 - (1 - bond.blame_left) * spent,
            bond.harm,
            bond.since_harm + seconds if bond.harm else 0.0,
            bond.mended,
        )

    def after(self, bond: Bond | None, event: Mover, now: float) -> Bond:
        """The bond once this has happened with its speaker."""
        bond = self.faded(bond, now) if bond else self.first(now)
        if isinstance(event, Deed):
            bond = self._after_deed(bond, event)
        elif isinstance(event, Acquaint):
            affection = replaced(bond.affection, event.affection, "acquainted", now)
            bond = Bond(bond.first_day, now, event.familiarity, affection)
        else:
            return self._after_speech(bond, event, now)
        stage = self._stage(bond.stage, bond.familiarity, bond.affection)
        return self.ranked(replace(bond, stage=stage))

    def _after_deed(self, bond: Bond, deed: Deed) -> Bond:
        s, affection, weight = self._settings, bond.affection, deed.effect**2
        if deed.effect > 0:
            reach = s.help_gain * min(1.0, 1 - affection)
        else:
            reach = -s.harm_share * (1 + affection)
        cause = FELT + deed.cause if deed.cause else "deed"
        affection = dose(affection, reach * weight, cause, bond.last_seen, -1.0)
        familiarity = bond.familiarity + s.deed_familiarity * weight * (1 - bond.familiarity)
        return replace(bond, familiarity=familiarity, affection=affection)

    def _after_speech(self, bond: Bond, message: Speech, now: float) -> Bond:
        s = self._settings
        portion = s.presence_portion if message.addressed else s.overheard_portion
        presence = bond.presence_left * portion
        familiarity = bond.familiarity + s.familiarity_gain * presence * (1 - bond.familiarity)
        if message.tone == "praise":
            bond = self._praised(bond)
        elif message.tone == "blame":
            bond = self._blamed(bond)
        elif message.tone == "apology":
            bond = self._apologised_to(bond)
        elif message.addressed and 0 <= bond.affection < s.company_limit:
            warmth = s.company_gain * presence * (s.company_limit - bond.affection)
            bond = replace(bond, affection=dose(bond.affection, warmth, "company", now))
        stage = self._stage(bond.stage, familiarity, bond.affection)
        if message.tone == "blame":  # It adds to familiarity, but is no moment to grow closer.
            stage = min(stage, bond.stage, key=STAGES.index)
        left = bond.presence_left - presence
        return self.ranked(replace(bond, familiarity=familiarity, stage=stage, presence_left=left))

    def ranked(self, bond: Bond) -> Bond:
        """All familiarity fades at one rate, so its logarithm at a fixed time keeps the order."""
        halvings = max(0.0, bond.last_seen) / MINUTE / self._settings.familiarity_half_life
        return replace(bond, rank=halvings + log2(max(1.0, bond.familiarity / FAINTEST)))

    def _praised(self, bond: Bond) -> Bond:
        taken = bond.praise_left * self._settings.praise_portion
        gain = self._settings.praise_gain * taken * min(1.0, 1 - bond.affection)
        affection = dose(bond.affection, gain, "praise", bond.last_seen, -1.0)
        return replace(bond, affection=affection, praise_left=bond.praise_left - taken)

    def _blamed(self, bond: Bond) -> Bond:
        if not self._harmed_today(bond):
            bond = replace(bond, harm=0.0, mended=False)
        taken = bond.blame_left * self._settings.blame_portion
        harm = self._settings.blame_gain * taken * min(1.0, 1 + bond.affection)
        return replace(
            bond,
            affection=dose(bond.affection, -harm, "blame", bond.last_seen, -1.0),
            blame_left=bond.blame_left - taken,
            harm=min(2.0, bond.harm + harm),
            since_harm=0.0,
        )

    def _apologised_to(self, bond: Bond) -> Bond:
        s = self._settings
        in_time = bond.since_harm <= s.apology_within * MINUTE or self._harmed_today(bond)
        if bond.mended or not (bond.harm and in_time):
            return bond
        mend = s.apology_mends * bond.harm
        affection = dose(bond.affection, mend, "apology", bond.last_seen, -1.0)
        return replace(bond, affection=affection, mended=True)

    def _harmed_today(self, bond: Bond) -> bool:
        return self.day(max(0.0, bond.last_seen - bond.since_harm)) == self.day(bond.last_seen)

    def _stage(self, held: Stage, familiarity: float, affection: float) -> Stage:
        """A stage that is `held` is lost only a margin past its threshold, so none flickers."""
        s = self._settings
        if affection <= s.strained_affection + (s.stage_margin if held == "strained" else 0.0):
            return "strained"
        needs: tuple[tuple[Stage, float, float], ...] = (
            ("close", s.close_familiarity, s.close_affection),
            ("friend", s.friend_familiarity, s.friend_affection),
            ("acquaintance", s.acquaintance_familiarity, -1.0),
        )
        for stage, least_familiarity, least_affection in needs:
            slack = s.stage_margin if STAGES.index(held) >= STAGES.index(stage) else 0.0
            if familiarity + slack >= least_familiarity and affection + slack >= least_affection:
                return stage
        return "stranger"
