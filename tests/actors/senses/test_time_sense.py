from math import exp

import pytest

from tests.actors.senses.scenes import dsh_scene, scene

TIME = "time_sense"


async def test_the_reading_is_in_the_beings_zone():
    async with scene("2026-01-05T01:02:00Z", timezone="Asia/Shanghai") as told:
        await told.edit(1)
        await told.wait(seconds=200)
        assert await told.read(TIME) == {
            "scanned_at": "2026-01-05T09:05:20+08:00",
            "local_hour": 9,
            "local_minute": 5,
            "local_time": "09:05",
            "timezone": "Asia/Shanghai",
            "day_phase": "morning",
            "is_late_night": False,
            "elapsed_since_last_interaction": 3.3,
            "elapsed_unit": "minutes",
            "last_activity_at": "2026-01-05T09:02:00+08:00",
            "basis": "workspace_activity",
        }


@pytest.mark.parametrize(
    ("hour", "before", "after"),
    [
        (6, "night", "morning"),
        (12, "morning", "afternoon"),
        (18, "afternoon", "evening"),
        (23, "evening", "night"),
        (24, "night", "night"),
    ],
)
async def test_phases_change_on_the_hour(hour, before, after):
    async with scene(f"2026-01-05 {hour - 1:02}:59:59.999") as told:
        assert await told.read(TIME, "day_phase is_late_night") == [before, before == "night"]
        await told.wait(seconds=0.001)
        assert await told.read(TIME, "day_phase is_late_night") == [after, after == "night"]


async def test_the_baseline_is_the_days_first_tick_and_drift_goes_round_the_clock():
    async def compared():
        tool = await told.tool(TIME)
        return tool["baseline"]["local_hour"], tool["baseline"]["day_phase"], tool["drift"]

    async with scene("2026-01-05 07:58") as told:
        await told.wait(hours=3, minutes=2)
        assert await compared() == (8, "morning", 0.25)
        await told.restart(hours=12)
        assert await compared() == (8, "morning", 0.75)
        await told.wait(hours=1)
        assert await compared() == (0, "night", 0)
        await told.restart(hours=24 + 13)
        assert await compared() == (13, "afternoon", 0)


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize(
    ("zone", "start", "later", "morning_in"),
    [
        ("America/New_York", "2026-03-08 01:30", "2026-03-08T03:30:00-04:00", 150),
        ("America/New_York", "2026-11-01 01:30", "2026-11-01T01:30:00-05:00", 270),
        ("Europe/Berlin", "2026-03-29 01:30", "2026-03-29T03:30:00+02:00", 150),
        ("Europe/Berlin", "2026-10-25 02:30", "2026-10-25T02:30:00+01:00", 210),
    ],
)
async def test_daylight_saving_moves_the_clock_but_not_the_time_that_passes(
    zone, start, later, morning_in, running
):
    async with dsh_scene(start, timezone=zone) as told:
        await told.edit(1)
        await (told.wait if running else told.restart)(hours=1)
        fields = "scanned_at local_time elapsed_since_last_interaction"
        assert await told.read(TIME, fields) == [later, later[11:16], 60]
        resolution = await told.read("need_tension", "resolution")
        assert resolution["saturation"] == round(0.5 * exp(-60 / 360), 3)
        assert await told.read("workspace_pulse", "samples sample_span_minutes") == [720, 1438]
        await told.wait(minutes=morning_in - 1)
        assert await told.read(TIME, "is_late_night")
        await told.wait(minutes=1)
        assert await told.read(TIME, "local_time is_late_night") == ["06:00", False]
