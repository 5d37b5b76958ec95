import json

import pytest

from tests.actors.senses.scenes import scene

PULSE = "workspace_pulse"


async def samples(told):
    """Activity by the minute since the start of the day, as the state file has it."""
    await told.restart()
    rows = json.loads(told.world.store.read("sensory/pulse_samples.json"))["samples"]
    return {(row["t"] / 1000 - 1_767_571_200) / 60: row["a"] for row in rows}


async def test_an_empty_workspace():
    async with scene() as told:
        assert await told.read(PULSE) == {
            "scanned_at": "2026-01-05T09:00:00Z",
            "activity_level": 0,
            "quiet_minutes": 0,
            "recent_changes": [],
            "file_count": 0,
            "truncated": False,
            "samples": 720,
            "sample_span_minutes": 1438,
        }


@pytest.mark.parametrize(("files", "level"), [(1, 0.05), (7, 0.35), (19, 0.95), (20, 1), (300, 1)])
async def test_activity_is_live_and_lasts_for_less_than_half_an_hour(files, level):
    async with scene() as told:
        await told.edit(files)
        assert await told.read(PULSE, "activity_level file_count") == [level, files]
        await told.wait(seconds=1799.999)
        assert await told.read(PULSE, "activity_level") == level
        await told.wait(seconds=0.001)
        assert await told.read(PULSE, "activity_level recent_changes") == [0, []]


async def test_quiet_minutes_count_from_the_newest_file_however_old():
    async with scene() as told:
        await told.edit(1, at="2025-12-26 09:00")
        await told.wait(seconds=20)
        assert await told.read(PULSE, "quiet_minutes") == 14_400.3


async def test_a_time_in_the_future_is_no_activity_until_it_comes():
    async with scene() as told:
        await told.edit(1, at="2026-01-05 08:00")
        await told.edit(10, at="2026-01-05 09:10")
        assert await told.read(PULSE, "activity_level quiet_minutes recent_changes") == [0, 60, []]
        await told.wait(minutes=11)
        assert await told.read(PULSE, "activity_level quiet_minutes") == [0.5, 1]


async def test_recent_changes_are_the_twenty_newest_and_age_out():
    async with scene(workspace_pulse={"file_names": True}) as told:
        for n in range(25):
            await told.wait(minutes=1)
            await told.world.touch(f"src\\{n}.py")
        changes = await told.read(PULSE, "recent_changes")
        assert [change["path"] for change in changes] == [f"src/{n}.py" for n in range(24, 4, -1)]
        assert changes[0] == {"path": "src/24.py", "size": 0, "modified": "2026-01-05T09:25:00Z"}
        await told.wait(minutes=27)
        assert await told.read(PULSE, "recent_changes") == changes[:3]


async def test_folders_of_tools_are_skipped():
    skipped = ".git .dsh node_modules .cache dist build .venv venv __pycache__"
    async with scene() as told:
        await told.world.touch(*(f"app/{folder}/x" for folder in skipped.split()), "builder/x")
        assert await told.read(PULSE, "file_count activity_level") == [1, 0.05]


async def test_a_sample_counts_the_files_strictly_before_its_mark():
    async with scene() as told:
        await told.edit(4, at="2026-01-05 09:01:59.999")
        await told.edit(6, at="2026-01-05 09:02")
        await told.wait(minutes=34)
        kept = await samples(told)
    assert [kept[minute] for minute in (540, 542, 544, 570, 572)] == [0, 0.2, 0.5, 0.5, 0]
    assert list(kept) == list(range(574 - 1438, 575, 2))


@pytest.mark.parametrize("ran_before", [False, True])
async def test_missed_marks_of_the_last_day_are_rebuilt_from_file_times(ran_before):
    async with scene("2026-01-02 09:00") as told:
        await told.stop()
        if not ran_before:
            told.world.store = type(told.world.store)()
        await told.edit(20, at="2026-01-04 08:01")
        await told.edit(8, at="2026-01-05 07:01")
        await told.world.advance_to("2026-01-05 09:00")
        await told.start()
        kept = await samples(told)
    assert len(kept) == 720
    assert {at: a for at, a in kept.items() if a} == dict.fromkeys(range(422, 451, 2), 0.4)


async def test_the_baseline_is_a_moving_average_of_samples_and_drift_the_distance_from_it():
    async with scene() as told:
        await told.wait(minutes=1)
        await told.edit(10)
        await told.wait(minutes=4)  # two samples of 0.5, after 1 and 3 quiet minutes
        pulse = await told.tool(PULSE)
        assert pulse["baseline"] == {"activity_level": 0.18, "quiet_minutes": 0.8}
        assert pulse["drift"] == round((0.5 - 0.18) + (4 - 0.76) / 120, 3)
        await told.wait(days=1)
        await told.edit(1)
        assert (await told.tool(PULSE))["drift"] == 1


async def test_settings():
    table = {"window": 10, "full_activity_files": 3, "period": 600, "baseline_weight": 1}
    async with scene(workspace_pulse=table) as told:
        await told.wait(minutes=1)
        await told.edit(1)
        await told.wait(minutes=9)
        assert await told.read(PULSE, "activity_level samples") == [0.33, 144]
        assert (await told.tool(PULSE))["baseline"] == {"activity_level": 0.33, "quiet_minutes": 9}
        await told.wait(minutes=1)
        assert await told.read(PULSE, "activity_level") == 0
