"""The four values, and how time alone moves them from where the last event left them."""

from datetime import datetime, time

from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.curves import approach, dose
from vagus.actors.hormone.settings import HormoneSettings
from vagus.actors.locale import HOUR, MINUTE, Locale, within_hours
from vagus.actors.rules import Instant, Unit

HORMONES = ("cortisol", "energy", "dopamine", "boredom")
STRAINS = ("cortisol", "energy")  # those that bear on the work under way
SHORTEST_DAY = 20 * HOUR


class Levels(Struct, frozen=True, gc=False):
    cortisol: Unit
    energy: Unit
    dopamine: Unit
    boredom: Unit
    at: Instant
    last_work: Instant
    last_message: Instant
    debt: Unit = 0.0
    debt_at: Instant = 0.0
    # How many came lately, for habituation.
    clean_turns: float = 0.0
    praises: float = 0.0
    same_day_until: Instant | None = None  # after travel, a midnight before this is no new day


def project(levels: Levels, now: float, s: HormoneSettings, locale: Locale) -> Levels:
    at = levels.at
    if now <= at:
        return levels
    minutes = (now - at) / MINUTE
    alone = _minutes_past(levels.last_message + s.boredom_delay * MINUTE, at, now)
    fresh = 0.5 ** (minutes / s.habituation_half_life) if s.habituation else 0.0
    return Levels(
        _cortisol(levels, minutes, s),
        _energy(levels, now, s, locale),
        approach(levels.dopamine, 0.0, 0.5 ** (minutes / s.dopamine_half_life), "time"),
        approach(levels.boredom, 1.0, 0.5 ** (alone / s.boredom_half_life), "silence"),
        now,
        levels.last_work,
        levels.last_message,
        levels.debt,
        levels.debt_at,
        levels.clean_turns * fresh,
        levels.praises * fresh,
        levels.same_day_until,
    )


def _minutes_past(start: float, since: float, now: float) -> float:
    """How much of the time from `since` to `now` lies after `start`."""
    return 0.0 if now <= start else (now - (start if start > since else since)) / MINUTE


def relocated(levels: Levels, now: float, s: HormoneSettings, before: Locale) -> Levels:
    """The time so far passed by the old clock, and the new one brings no second night's rest."""
    today = before.felt(now).date()
    began = (datetime.combine(today, time(), before.zone) + before.lag).timestamp()
    # Within a day that travel has drawn out, the old clock's midnight brought no rest.
    drawn_out = levels.same_day_until is not None and levels.same_day_until >= began
    until = levels.same_day_until if drawn_out else began + SHORTEST_DAY
    return replace(project(levels, now, s, before), same_day_until=until)


def _cortisol(levels: Levels, minutes: float, s: HormoneSettings) -> float:
    calming = s.cortisol_half_life * (1.0 - s.dopamine_speeds_calming * levels.dopamine)
    return approach(levels.cortisol, 0.0, 0.5 ** (minutes / calming), "time")


def _energy(levels: Levels, now: float, s: HormoneSettings, locale: Locale) -> float:
    energy, local = levels.energy, locale.felt(now)
    since = max(levels.at, min(now, levels.same_day_until)) if levels.same_day_until else levels.at
    if local.toordinal() != locale.felt(since).toordinal():
        energy = dose(energy, s.new_day_energy, "new day")
    ceiling = 1.0 - debt_left(levels, now, s) if levels.debt else 1.0
    resting = _minutes_past(levels.last_work + s.rest_delay * MINUTE, levels.at, now)
    if resting > 0.0:
        night = within_hours(local, s.night_from, s.night_until)
        rested = s.night_energy if night else s.day_energy
        target = ceiling if ceiling < rested else rested
        half_life = s.energy_half_life * (1.0 + s.cortisol_slows_rest * levels.cortisol)
        energy = approach(energy, target, 0.5 ** (resting / half_life), "rest")
    return under_ceiling(energy, ceiling)


def debt_left(levels: Levels, now: float, s: HormoneSettings) -> float:
    paid = (now - levels.debt_at) / (s.debt_lasts * MINUTE)
    return 0.0 if paid >= 1.0 else levels.debt * (1.0 - paid) if paid > 0.0 else levels.debt


def under_ceiling(energy: float, ceiling: float) -> float:
    return energy if energy <= ceiling else dose(energy, 0.0, "sleep debt", high=ceiling)


def out_of_range(levels: Levels, s: HormoneSettings) -> tuple[str, ...]:
    names: tuple[str, ...] = ()
    if levels.cortisol > s.cortisol_above:
        names += ("cortisol",)
    if levels.energy < s.energy_below:
        names += ("energy",)
    if levels.dopamine > s.dopamine_above:
        names += ("dopamine",)
    if levels.boredom > s.boredom_above:
        names += ("boredom",)
    return names


def strains_of(levels: Levels, s: HormoneSettings) -> tuple[str, ...]:
    """Those out of range that bear on the work under way."""
    return tuple(name for name in out_of_range(levels, s) if name in STRAINS)


def strains_at(
    levels: Levels, now: float, among: tuple[str, ...], s: HormoneSettings, locale: Locale
) -> tuple[str, ...]:
    """The strains at a later time. Each tool result asks, so only those `among` are projected."""
    if now <= levels.at:
        return tuple(name for name in strains_of(levels, s) if name in among)
    names: tuple[str, ...] = ()
    if "cortisol" in among and _cortisol(levels, (now - levels.at) / MINUTE, s) > s.cortisol_above:
        names += ("cortisol",)
    if "energy" in among and _energy(levels, now, s, locale) < s.energy_below:
        names += ("energy",)
    return names
