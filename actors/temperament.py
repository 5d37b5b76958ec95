"""Temperament and form: who a being is, as changes to the settings of its actors."""

from collections.abc import Mapping
from typing import Any

import attrs
from attrs import evolve

from vagus.actors.curves import clamp
from vagus.actors.settings import Signed

# The furthest that traits move each rest point. From the defaults, no rest has a tone of its own.
VALENCE_REACH, AROUSAL_REACH, DOMINANCE_REACH = 0.14, 0.12, 0.2
SETBACK_FACTOR = 1.5  # at a neuroticism of 1, and its inverse at -1
COMPANY_FACTOR = 1.5  # how much faster connection drains at an extraversion of 1
EMOTION_FACTOR = 1.25  # on the emotions and the deeds that a trait of 1 makes count for more


@attrs.frozen
class TemperamentSettings:
    """A trait that is not set counts as 0. If none is, the default card's temperament applies."""

    openness: Signed | None = None
    conscientiousness: Signed | None = None
    extraversion: Signed | None = None
    agreeableness: Signed | None = None
    neuroticism: Signed | None = None


def in_character(tables: Mapping[str, Any]) -> Mapping[str, Any]:
    """The settings tables, with the temperament and the body's form worked in."""
    if tables["body"].form == "human":
        tables = {**tables, "face": evolve(tables["body"], period=tables["face"].period)}
    traits = [trait or 0.0 for trait in attrs.astuple(tables["temperament"])]
    if not any(traits):
        return tables
    pleasure, arousal, dominance = _mehrabian(*traits)
    _, _, extraversion, agreeableness, neuroticism = traits
    affect, needs, hurt = tables["affect_core"], tables["need_tension"], SETBACK_FACTOR**neuroticism
    affect = evolve(
        affect,
        valence_baseline=min(max(affect.valence_baseline + VALENCE_REACH * pleasure, -1.0), 1.0),
        arousal_baseline=clamp(affect.arousal_baseline + AROUSAL_REACH * arousal),
        dominance_baseline=clamp(affect.dominance_baseline + DOMINANCE_REACH * dominance),
        setback_share=clamp(affect.setback_share * hurt),
        blame_share=clamp(affect.blame_share * hurt),
    )
    needs = evolve(needs, connection_tau=needs.connection_tau / COMPANY_FACTOR**extraversion)
    emotion, bond = tables["emotion"], tables["bond"]
    emotion = evolve(
        emotion,
        pleasant_gain=emotion.pleasant_gain * EMOTION_FACTOR**extraversion,
        unpleasant_gain=emotion.unpleasant_gain * EMOTION_FACTOR**neuroticism,
        goodwill_gain=emotion.goodwill_gain * EMOTION_FACTOR**agreeableness,
    )
    bond = evolve(
        bond,
        help_gain=clamp(bond.help_gain * EMOTION_FACTOR ** ((agreeableness + extraversion) / 2)),
        harm_share=clamp(bond.harm_share * EMOTION_FACTOR ** ((neuroticism - agreeableness) / 2)),
    )
    changed = {"affect_core": affect, "need_tension": needs, "emotion": emotion, "bond": bond}
    return {**tables, **changed}


def _mehrabian(o: float, c: float, e: float, a: float, n: float) -> tuple[float, float, float]:
    """Pleasure, arousal and dominance by Mehrabian (1996), each scaled to reach from -1 to 1.

    His fifth trait is emotional stability. ALMA prints the same weights under the name of its
    opposite, neuroticism, which would make the anxious content and calm.
    """
    stability = -n
    return (
        (0.21 * e + 0.59 * a + 0.19 * stability) / 0.99,
        (0.15 * o + 0.30 * a - 0.57 * stability) / 1.02,
        (0.25 * o + 0.17 * c + 0.60 * e - 0.32 * a) / 1.34,
    )
