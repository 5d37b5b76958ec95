"""What time alone does. The values start at 0.2, 0.9, 0.1 and 0.05."""

import pytest

from tests.actors.hormone.scenes import HELLO, UNCOUPLED, expect, saved, scene, turn

MILLION_A_TENTH = UNCOUPLED | {"daily_budget": 10_000_000}


async def test_the_tool_reads_the_start_values():
    async with scene() as (_, being):
        answer = await being.call("sense_hormone")
    starts = {"cortisol": 0.2, "energy": 0.9, "dopamine": 0.1, "boredom": 0.05}
    assert answer["reading"] == starts | {"debt": 0, "scanned_at": "2026-03-02T09:00:00Z"}
    assert (answer["sense"], answer["baseline"], answer["drift"]) == ("hormone", starts, 0)


async def test_dopamine_halves_in_forty_minutes():
    async with scene(hormone={"dopamine_start": 0.8}) as (world, being):
        await world.advance(minutes=80)
        await expect(being, dopamine=0.2)


@pytest.mark.parametrize(("dopamine", "minutes"), [(0, 180), (0.4, 154.8), (1, 117)])
async def test_the_stored_dopamine_shortens_the_half_life_of_cortisol(dopamine, minutes):
    async with scene(hormone={"cortisol_start": 0.8, "dopamine_start": dopamine}) as (world, being):
        await world.advance(minutes=minutes)
        await expect(being, cortisol=0.4)


async def test_boredom_grows_from_25_minutes_after_a_message_and_loses_only_a_dose_to_the_next():
    async with scene() as (world, being):
        await world.advance(minutes=25)
        await expect(being, boredom=0.05)
        await world.advance(hours=5)
        await expect(being, boredom=0.525)
        await being.emit(HELLO)
        await world.advance(minutes=25)
        await expect(being, boredom=0.225)


@pytest.mark.parametrize(("cortisol", "hours"), [(0, 4), (1, 10)])
async def test_rest_begins_after_half_an_hour_and_the_stored_cortisol_slows_it(cortisol, hours):
    async with scene(hormone={"energy_start": 0.1, "cortisol_start": cortisol}) as (world, being):
        await world.advance(minutes=30)
        await expect(being, energy=0.1)
        await world.advance(hours=hours)
        await expect(being, energy=0.5)


async def test_work_puts_rest_off_but_a_turn_without_tools_does_not():
    async with scene(hormone=UNCOUPLED | {"energy_start": 0.1}) as (world, being):
        await world.advance(minutes=30)
        await turn(being, "x")
        await world.advance(minutes=30)
        await expect(being, energy=0.1)
        await turn(being, "")
        await world.advance(hours=4)
        await expect(being, energy=0.5)


@pytest.mark.parametrize("zone", ["UTC", "Asia/Shanghai", "America/St_Johns"])
async def test_energy_steps_up_at_local_midnight_and_at_seven(zone):
    tired = UNCOUPLED | {"energy_start": 0.05}
    async with scene("2026-03-02 23:30", timezone=zone, hormone=tired) as (world, being):
        await world.advance(minutes=29, seconds=59)
        await expect(being, energy=0.05)
        await world.advance(seconds=1)
        await expect(being, energy=0.85)
        await world.advance_to("2026-03-03 06:59:59")
        await expect(being, energy=0.45 + 0.4 * 0.5**1.75)
        await world.advance(seconds=1)
        await expect(being, energy=0.9 - 0.05 * 0.5**1.75)


@pytest.mark.parametrize(("day", "hours"), [("2026-03-08", 6), ("2026-11-01", 8)])
async def test_a_night_is_as_long_as_daylight_saving_makes_it(day, hours):
    empty = UNCOUPLED | {"energy_start": 0}
    async with scene(f"{day} 00:00", timezone="America/New_York", hormone=empty) as (world, being):
        await world.advance(hours=hours, seconds=-1)
        await expect(being, energy=0.45 * (1 - 0.5 ** ((hours - 0.5 - 1 / 3_600) / 4)))
        await world.advance(seconds=1)
        await expect(being, energy=0.9 * (1 - 0.5 ** ((hours - 0.5) / 4)))


async def test_night_work_leaves_a_debt_that_caps_energy_and_is_paid_in_a_day():
    settings = MILLION_A_TENTH | {"energy_half_life": 1}
    async with scene("2026-03-02 02:00", hormone=settings) as (world, being):
        await turn(being, ".", 2_000_000)
        await expect(being, energy=0.7, debt=0.26)
        await world.advance(hours=6)
        await expect(being, energy=0.805, debt=0.195)
        await world.advance(hours=18)
        await expect(being, debt=0)


async def test_a_new_debt_adds_to_what_is_left_up_to_a_limit():
    async with scene("2026-03-02 00:00", hormone=MILLION_A_TENTH) as (world, being):
        await turn(being, ".", 1_000_000)
        await world.advance(hours=6)
        await turn(being, ".", 1_000_000)
        await expect(being, debt=0.13 * 0.75 + 0.13)
        await turn(being, ".", 2_000_000)
        await world.advance(hours=12)
        await expect(being, debt=0.2)


async def test_the_new_ceiling_applies_once_the_cost_is_subtracted():
    settings = MILLION_A_TENTH | {"energy_start": 1}
    async with scene("2026-03-02 02:00", hormone=settings) as (_, being):
        await turn(being, ".", 1_000_000)
        await expect(being, energy=0.87, debt=0.13)


async def test_work_by_day_or_for_free_adds_no_debt():
    async with scene("2026-03-02 01:00", hormone=MILLION_A_TENTH) as (world, being):
        await turn(being, ".", 2_000_000)
        await world.advance(hours=3)
        await turn(being, ".", 0)
        await world.advance(hours=3)
        await turn(being, ".", 2_000_000)
        await expect(being, debt=0.195)


async def test_reads_and_ticks_store_nothing():
    async with scene() as (world, being):
        started = world.now.timestamp()
        for _ in range(6):
            await world.advance(minutes=58)
            await being.call("sense_hormone")
        await expect(being, cortisol=0.2 * 0.5 ** (348 / 173.7))
    assert (saved(world)["updatedAt"], saved(world)["values"]["cortisol"]) == (started, 0.2)
