import pytest

from tests.actors.senses.scenes import JUST, posed, reading_of

EXPRESSION = "expression_bias"


@pytest.mark.parametrize(
    ("v", "a", "tone"),
    [
        (-0.25, 0.55, "terse"),
        (-0.25, 0.55 - JUST, "withdrawn"),
        (-0.25 + JUST, 0.55, "neutral"),
        (-0.25 + JUST, 0.3, "neutral"),
        (0.3, 0.55, "playful"),
        (0.3, 0.55 - JUST, "warm"),
        (0.3 - JUST, 0.55, "warm"),
        (0.2, 0.3, "warm"),
        (0.2 - JUST, 0.3, "neutral"),
    ],
)
async def test_without_a_mask_the_underlying_tone_shows(v, a, tone):
    fields = "underlying_tone tone mask"
    assert await reading_of(EXPRESSION, fields, v=v, a=a, d=0) == [tone, tone, "none"]


@pytest.mark.parametrize(
    ("v", "d", "score", "mask"),
    [
        (-0.42, 1, 0.42, "strong"),
        (-0.42 + JUST, 1, 0.42, "light"),
        (-0.18, 1, 0.18, "light"),
        (-0.18 + JUST, 1, 0.18, "none"),
        (-0.8, 0, 0.36, "light"),
        (-0.8, 0.4, 0.536, "strong"),
        (0.9, 1, 0, "none"),
    ],
)
async def test_masks(v, d, score, mask):
    assert await reading_of(EXPRESSION, "mask_score mask", v=v, d=d) == [score, mask]


@pytest.mark.parametrize(
    ("v", "a", "lonely", "tones"),
    [
        (-0.8, 0.7, 0.55 + JUST, ["terse", "warm"]),
        (-0.8, 0.7, 0.55, ["terse", "neutral"]),
        (-0.3, 0.7, 0.9, ["terse", "neutral"]),
        (-0.3, 0.3, 0.9, ["withdrawn", "neutral"]),
    ],
)
async def test_a_mask_covers_the_tone(v, a, lonely, tones):
    pose = {"v": v, "a": a, "deficits": (lonely, 0.4, 0.4)}
    assert await reading_of(EXPRESSION, "underlying_tone tone", **pose) == tones


@pytest.mark.parametrize(
    ("v", "a", "deficits", "initiative"),
    [
        (0.2, 0.4, (0.2, 0.8, 0.2), 0.15 + 0.18 + 0.2 + 0.06 + 0.02),
        (-0.4, 0.4, (0.2, 0.8, 0.2), 0.15 + 0.18 + 0.2 + 0.03 + 0.02 - 0.05),
        (-0.8, 0.4, (0.2, 0.8, 0.2), 0.15 + 0.18 + 0.2 + 0.01 + 0.02 - 0.15),
        (1, 1, (1, 1, 1), 1),
        (-1, 0, (0, 0, 0), 0),
    ],
)
async def test_initiative(v, a, deficits, initiative):
    async with posed(v=v, a=a, deficits=deficits) as told:
        tool = await told.tool(EXPRESSION)
    assert tool["reading"]["initiative"] == round(initiative, 3)
    assert tool["drift"] == round(abs(initiative - 0.5), 3)


async def test_it_passes_the_deficits_on():
    fields = await reading_of(EXPRESSION, "deficits dominant_deficit", deficits=(0.1234, 0.5, 0.6))
    assert fields == [{"connection": 0.123, "stimulation": 0.5, "resolution": 0.6}, "resolution"]
