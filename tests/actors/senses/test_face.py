import pytest

from tests.actors.senses.scenes import JUST, posed, reading_of

MASKED = {"v": -0.8, "d": 0.4}
CUT_OFFS = [
    ("eyes", MASKED | {"a": 0.5}, "narrow"),
    ("eyes", MASKED | {"a": 0.5 - JUST}, "away"),
    ("eyes", {"v": -0.3, "d": 0.55}, "narrow"),
    ("eyes", {"v": -0.3, "d": 0.55 - JUST, "a": 0.9}, "away"),
    ("eyes", {"v": -0.3 + JUST}, "level"),
    ("eyes", {"v": 0.45, "a": 0.55}, "wide"),
    ("eyes", {"v": 0.45, "a": 0.55 - JUST}, "half"),
    ("eyes", {"v": 0.45 - JUST, "a": 0.55}, "level"),
    ("eyes", {"a": 0.28}, "half"),
    ("eyes", {"a": 0.28 + JUST}, "level"),
    ("brows", {"v": 0.35}, "raised"),
    ("brows", {"v": 0.35 - JUST}, "relaxed"),
    ("brows", {"v": -0.25, "a": 0.5}, "knit"),
    ("brows", {"v": -0.25 + JUST, "a": 0.5}, "relaxed"),
    ("brows", {"v": -0.25, "a": 0.5 - JUST}, "relaxed"),
    ("mouth", MASKED, "pressed"),
    ("mouth", {"v": 0.65, "a": 0.6}, "open"),
    ("mouth", {"v": 0.65 - JUST, "a": 0.6}, "corner"),
    ("mouth", {"v": 0.65, "a": 0.6 - JUST}, "corner"),
    ("mouth", {"v": 0.4}, "corner"),
    ("mouth", {"v": 0.4 - JUST}, "relaxed"),
    ("mouth", {"v": -0.3}, "flat"),
    ("mouth", {"v": -0.3 + JUST}, "relaxed"),
    ("expression", MASKED | {"a": 0.1}, "guarded"),
    ("expression", {"v": 0.9, "a": 0.3}, "soft"),
    ("expression", {"v": 0.55, "a": 0.3 + JUST}, "amused"),
    ("expression", {"v": 0.55 - JUST}, "warm"),
    ("expression", {"v": 0.2}, "warm"),
    ("expression", {"v": 0.2 - JUST}, "neutral"),
    ("expression", {"v": -0.3}, "withdrawn"),
    ("expression", {"v": -0.3 + JUST}, "neutral"),
    ("leak", MASKED | {"a": 0.6}, "eyes out of step with the voice"),
    ("leak", MASKED | {"a": 0.6 - JUST}, None),
    ("leak", {"v": -0.4, "a": 0.9}, None),
    ("leak", {"v": 0.9, "a": 0.9}, None),
]


@pytest.mark.parametrize(("field", "pose", "expected"), CUT_OFFS)
async def test_each_rule_on_both_sides_of_its_cut_off(field, pose, expected):
    assert await reading_of("face", field, **pose) == expected


@pytest.mark.parametrize(
    ("v", "mask", "score", "warmth"),
    [
        (0.6, "none", 0, 0.33 + 0.24 + 0.09),
        (-0.4, "light", 0.268, (0.24 + 0.09) * 0.85),
        (-0.8, "strong", 0.536, (0.24 + 0.09) * 0.6),
    ],
)
async def test_warmth_and_intensity(v, mask, score, warmth):
    async with posed(v=v, a=0.5, d=0.4, deficits=(0.8, 0.1, 0.1)) as told:
        tool = await told.tool("face")
    reading = tool["reading"]
    assert (reading["mask"], reading["mask_score"]) == (mask, score)
    expected = [warmth, 0.4 * abs(v) + 0.15 + 0.3 * warmth, abs(warmth - 0.3)]
    found = [reading["warmth"], reading["intensity"], tool["drift"]]
    assert found == pytest.approx(expected, abs=0.00051)


@pytest.mark.parametrize(
    ("pose", "tell"),
    [
        ({"v": 0.35 - JUST}, "a level gaze, mouth relaxed"),
        ({"v": 0.35}, "a level gaze, mouth relaxed, brows raised"),
        ({"v": -0.35, "a": 0.6}, "eyes narrowed, mouth a flat line, brows knit"),
        (
            MASKED | {"a": 0.7},
            "eyes narrowed, lips pressed together, brows knit, eyes out of step with the voice",
        ),
    ],
)
async def test_the_tell(pose, tell):
    assert await reading_of("face", "tell", **pose) == tell


@pytest.mark.parametrize(("level", "visible"), [(0.6 + JUST, True), (0.6 - JUST, False)])
async def test_an_intense_look_stays_visible(level, visible):
    warmth = 0.55 * 0.6 + 0.3 * 0.4 + 0.15 * 0.45
    async with posed(v=0.6, a=(level - 0.24 - 0.3 * warmth) / 0.3) as told:
        await told.read("face")
        assert await told.read("face", "changed visible") == [False, visible]
