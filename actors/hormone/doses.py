"""What each event adds. A function takes levels projected to the event, and returns new ones."""

from math import sqrt

from msgspec.structs import replace

from vagus.actors.curves import dose
from vagus.actors.hormone.levels import Levels, debt_left, under_ceiling
from vagus.actors.hormone.settings import HormoneSettings


def message(levels: Levels, s: HormoneSettings) -> Levels:
    boredom = dose(levels.boredom, -s.message_boredom, "message", levels.at)
    return replace(levels, boredom=boredom, last_message=levels.at)


def praise(levels: Levels, s: HormoneSettings, weight: float = 1.0) -> Levels:
    joy = weight * s.praise_dopamine / (1 + s.habituation * levels.praises)
    pleased = _reward(levels, joy, s.praise_boredom, "praise")
    return replace(pleased, praises=levels.praises + 1) if s.habituation else pleased


def blame(levels: Levels, s: HormoneSettings, weight: float = 1.0) -> Levels:
    return _stress(levels, weight * s.blame_cortisol, "blame")


def apology(levels: Levels, relief: float) -> Levels:
    return _stress(levels, -relief, "apology")


def failure(levels: Levels, s: HormoneSettings) -> Levels:
    return _stress(levels, s.error_cortisol, "tool failure")


def streak(levels: Levels, s: HormoneSettings) -> Levels:
    return _stress(levels, s.streak_cortisol, "failures in a row")


def rough_patch(levels: Levels, s: HormoneSettings) -> Levels:
    return _stress(levels, s.streak_cortisol, "most tools failing")


def work(levels: Levels, turns: int, tokens: float, night: bool, s: HormoneSettings) -> Levels:
    now = levels.at
    strain = s.cortisol_raises_cost * levels.cortisol
    ease = s.dopamine_lowers_cost * sqrt(levels.dopamine)
    scale = min(s.most_cost_scale, max(s.least_cost_scale, 1 + strain - ease))
    cost = (turns * s.turn_cost + tokens / s.daily_budget) * scale
    levels = replace(levels, energy=dose(levels.energy, -cost, "work", now), last_work=now)
    if not (night and cost > 0):
        return levels
    debt = min(s.debt_limit, debt_left(levels, now, s) + s.debt_per_cost * cost)
    return replace(levels, energy=under_ceiling(levels.energy, 1 - debt), debt=debt, debt_at=now)


def clean_turn(levels: Levels, s: HormoneSettings) -> Levels:
    calmer = _stress(levels, -s.done_cortisol, "clean turn")
    joy = s.done_dopamine / (1 + s.habituation * levels.clean_turns)
    pleased = _reward(calmer, joy, s.done_boredom, "clean turn")
    return replace(pleased, clean_turns=levels.clean_turns + 1) if s.habituation else pleased


def _stress(levels: Levels, amount: float, cause: str) -> Levels:
    return replace(levels, cortisol=dose(levels.cortisol, amount, cause, levels.at))


def _reward(levels: Levels, joy: float, relief: float, cause: str) -> Levels:
    return replace(
        levels,
        dopamine=dose(levels.dopamine, joy, cause, levels.at),
        boredom=dose(levels.boredom, -relief, cause, levels.at),
    )
