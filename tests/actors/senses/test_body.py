import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.actors.senses.scenes import JUST, posed, reading_of

shares = st.floats(0, 1)


def energy(level):
    """The arousal that gives this energy by day, with deficits of 0.4."""
    return {"a": (level - 0.38 * 0.6) / 0.62}


def heaviness(level):
    """With valence 0 and deficits of 0.4, heaviness is 0.7128 - 0.258 arousal."""
    return {"a": (0.7128 - level) / 0.258}


def alertness(level, bored=0.4):
    return {"a": (level - 0.3 - 0.42 * bored) / 0.28}


def initiative(level):
    """With arousal 0.8, valence 0 and equal deficits."""
    return {"a": 0.8, "deficits": [(level - 0.24) / 0.7] * 3}


@settings(max_examples=25)
@given(v=st.floats(-1, 1), a=shares, deficits=st.tuples(shares, shares, shares), late=st.booleans())
async def test_the_five_quantities(v, a, deficits, late):
    async with posed(v=v, a=a, deficits=deficits, late=late) as told:
        tool, wish = await told.tool("body"), await told.read("expression_bias", "initiative")
    energy = max(0, 0.62 * a + 0.38 * (1 - sum(deficits) / 3) - 0.12 * late)
    heaviness = min(1, 0.5 + 0.4 * (1 - energy) - 0.2 * wish + 0.1 * late)
    expected = {
        "energy": energy,
        "alertness": 0.3 + 0.42 * deficits[1] + 0.28 * a,
        "heaviness": heaviness,
        "stillness": min(1, 1 - 0.7 * energy - 0.2 * max(deficits) + 0.2 * heaviness),
        "intensity": 0.4 * energy + 0.35 * max(deficits) + 0.25 * abs(v),
    }
    assert {key: tool["reading"][key] for key in expected} == pytest.approx(expected, abs=0.00061)
    assert tool["drift"] == pytest.approx(abs(energy - 0.55), abs=0.00051)


LONGING = {"deficits": (0.9, 0.2, 0.9)}
CUT_OFFS = [
    ("posture", heaviness(0.62 + JUST) | {"d": 0.9}, "slumped"),
    ("posture", heaviness(0.62 - JUST), "perched"),
    ("posture", initiative(0.6 + JUST) | {"d": 0.9}, "leaning"),
    ("posture", initiative(0.6 - JUST), "perched"),
    ("posture", alertness(0.55 + JUST, bored=0.2) | LONGING, "leaning"),
    ("posture", alertness(0.55 - JUST, bored=0.2) | LONGING, "perched"),
    ("posture", {"a": 0.5, "d": 0.6}, "upright"),
    ("posture", {"a": 0.5, "d": 0.6 - JUST}, "perched"),
    ("tail", energy(0.28 - JUST), "still"),
    ("tail", energy(0.28 + JUST), "slow"),
    ("tail", energy(0.55 + JUST) | {"v": -0.3}, "thump"),
    ("tail", energy(0.55 - JUST) | {"v": -0.3}, "slow"),
    ("tail", energy(0.7) | {"v": -0.3}, "thump"),
    ("tail", energy(0.7) | {"v": -0.3 + JUST}, "beat"),
    ("tail", energy(0.55 + JUST) | {"v": 0.3}, "flick"),
    ("tail", energy(0.55 - JUST) | {"v": 0.3}, "slow"),
    ("tail", energy(0.7) | {"v": 0.3 - JUST}, "beat"),
    ("tail", energy(0.6 + JUST), "beat"),
    ("tail", energy(0.6 - JUST), "slow"),
    ("ears", {"v": -0.25, "d": 0.6, "a": 0.9}, "tilted"),
    ("ears", {"v": -0.25, "d": 0.6 - JUST}, "drooped"),
    ("ears", {"v": -0.25 + JUST}, "half"),
    ("ears", alertness(0.6 + JUST), "perked"),
    ("ears", alertness(0.6 - JUST), "half"),
    ("hands", {"a": 0.9, "deficits": (0.55, 0.4, 0.9)}, "empty"),
    ("hands", {"a": 0.9, "deficits": (0.55 - JUST, 0.4, 0.55)}, "table"),
    ("hands", {"a": 0.9, "deficits": (0.4, 0.4, 0.55 - JUST)}, "chin"),
    ("hands", heaviness(0.6 + JUST), "pockets"),
    ("hands", heaviness(0.6 - JUST), "chin"),
    ("tempo", energy(0.65 + JUST), "quick"),
    ("tempo", energy(0.65 - JUST), "even"),
    ("tempo", energy(0.3 + JUST), "even"),
    ("tempo", energy(0.3 - JUST), "slow"),
]


@pytest.mark.parametrize(("field", "pose", "expected"), CUT_OFFS)
async def test_each_rule_on_both_sides_of_its_cut_off(field, pose, expected):
    assert await reading_of("body", field, **pose) == expected


def intensity(level):
    """With energy 0.8 and deficits of 0.4."""
    return energy(0.8) | {"v": (level - 0.32 - 0.14) / 0.25}


@pytest.mark.parametrize(
    ("pose", "parts"),
    [
        ({"v": 0.25 - JUST}, ["tail"]),
        ({"v": 0.25}, ["tail", "ears"]),
        ({"v": -0.25}, ["tail", "ears"]),
        ({"deficits": (0.6, 0.4, 0.4)}, ["tail", "hands"]),
        (intensity(0.65 - JUST), ["tail", "ears"]),
        (intensity(0.65 + JUST), ["tail", "ears", "chin"]),
    ],
)
async def test_the_tell_has_the_posture_and_the_parts_that_stand_out(pose, parts):
    _, *phrases = (await reading_of("body", "tell", **pose)).split(", ")
    assert [phrase.split()[0] for phrase in phrases] == parts


@pytest.mark.parametrize(("level", "visible"), [(0.62 + JUST, True), (0.62 - JUST, False)])
async def test_an_intense_pose_stays_visible(level, visible):
    async with posed(**intensity(level)) as told:
        await told.read("body")
        assert await told.read("body", "changed visible") == [False, visible]
