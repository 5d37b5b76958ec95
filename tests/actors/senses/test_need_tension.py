from math import exp

import pytest

from tests.actors.senses.scenes import JUST, NEEDS, dsh_scene, reading_of, rounded, scene
from vagus import UserMessage

NEED = "need_tension"
START, TAUS, REFILLS = (0.55, 0.45, 0.5), (240, 120, 360), (0.18, 0.14, 0.12)
SETTLE = "windows_integrated active_windows dialogue_turns basis"
HELLO = UserMessage("hello")


def drained(values, activity, minutes):
    rests = [refill * activity * tau / 30 for refill, tau in zip(REFILLS, TAUS, strict=True)]
    rows = zip(values, rests, TAUS, strict=True)
    return [min(1, rest + (s - rest) * exp(-minutes / tau)) for s, rest, tau in rows]


async def saturations(told):
    return [need["saturation"] for need in await told.read(NEED, " ".join(NEEDS))]


async def test_a_first_start():
    async with scene() as told:
        tool = await told.tool(NEED)
        assert tool["baseline"] == dict(zip(NEEDS, START, strict=True))
        expected = {"saturation": 0.45, "deficit": 0.55, "label": "ok", "hint": ""}
        assert tool["reading"]["stimulation"] == expected
        assert await told.read(NEED, "dominant_deficit last_dialogue_at") == ["stimulation", None]
        assert await told.read(NEED, SETTLE) == [0, 0, 0, "baseline"]


@pytest.mark.parametrize(("files", "refilling"), [(0, 0), (3, 0), (4, 0.2), (20, 1)])
async def test_activity_refills_from_a_fifth_upwards(files, refilling):
    async with dsh_scene() as told:
        await told.work(files, minutes=62)
        expected = drained(drained(START, 0, 2), refilling, 60)
        assert await saturations(told) == rounded(*expected)
        drift = sum(abs(s - start) for s, start in zip(expected, START, strict=True)) / 3
        assert (await told.tool(NEED))["drift"] == round(drift, 3)


async def test_a_need_stops_at_one_and_drains_from_there():
    async with dsh_scene() as told:
        await told.work(20, minutes=300)
        await told.wait(minutes=30)
        full = drained(drained(START, 0, 2), 1, 328)
        assert await saturations(told) == [1, round(full[1], 3), 1]
        await told.wait(minutes=60)
        assert await saturations(told) == rounded(*drained(full, 0, 60))


async def test_three_messages_count_between_two_marks_and_a_fourth_moves_only_the_time():
    async with dsh_scene() as told:
        for n in (1, 2, 3):
            await told.emit(HELLO)
            assert await saturations(told) == rounded(0.55 + 0.08 * n, 0.45 + 0.05 * n, 0.5)
        await told.restart(minutes=4)
        await told.emit(HELLO)
        assert await saturations(told) == rounded(*drained((0.79, 0.6, 0.5), 0, 4))
        assert await told.read(NEED, "last_dialogue_at") == "2026-01-05T09:04:00Z"
        await told.wait(minutes=1)
        await told.emit(HELLO)
        connection, stimulation, resolution = drained((0.79, 0.6, 0.5), 0, 5)
        assert await saturations(told) == rounded(connection + 0.08, stimulation + 0.05, resolution)


async def test_a_message_fills_a_need_no_further_than_one():
    async with scene(need_tension={"connection_start": 0.97}) as told:
        await told.emit(HELLO)
        await told.wait(hours=4)
        assert (await saturations(told))[0] == round(exp(-1), 3)


@pytest.mark.parametrize(
    ("cwd", "source", "counts"),
    [
        (None, "user", True),
        ("proj", "user", True),
        ("proj/src/deep", "user", True),
        ("other/../proj/", "user", True),
        ("proj2", "user", False),
        ("proj/..", "user", False),
        ("proj", "scheduler", False),
    ],
)
async def test_only_a_human_in_this_workspace_counts(tmp_path, cwd, source, counts):
    (tmp_path / "proj").mkdir()
    async with scene(workspace=tmp_path / "proj") as told:
        await told.emit(UserMessage("hello", source, cwd and f"{tmp_path}/{cwd}"))
        assert (await saturations(told))[0] == (0.63 if counts else 0.55)
        assert bool(await told.read(NEED, "last_dialogue_at")) == counts


async def test_the_latest_settle_tells_its_basis():
    async with scene() as told:
        await told.wait(minutes=5)
        assert await told.read(NEED, SETTLE) == [1, 0, 0, "decay_only"]
        await told.emit(HELLO, HELLO)
        assert await told.read(NEED, SETTLE) == [1, 0, 0, "decay_only"]
        await told.wait(minutes=5)
        assert await told.read(NEED, SETTLE) == [1, 0, 2, "dialogue"]
        await told.emit(HELLO)
        await told.edit(4)
        await told.wait(minutes=5)
        assert await told.read(NEED, SETTLE) == [1, 1, 1, "samples"]


@pytest.mark.parametrize(
    ("minutes", "edits", "slots", "active"),
    [
        (15 * 60, [], 30, 0),
        (15 * 60 + 1, [], 31, 0),
        (7, [], 1, 0),
        (240, ["10:09"], 8, 1),  # sampled from 10:10 to 10:40, which is the third slot exactly
        (240, ["10:11"], 8, 2),
        (240, ["10:11", "10:21", "12:09"], 8, 3),
        (10 * 24 * 60, [], 480, 0),
    ],
)
async def test_a_gap_is_walked_in_half_hours_from_its_start(minutes, edits, slots, active):
    async with scene("2026-01-05 09:10") as told:
        await told.stop()
        for at in edits:
            await told.edit(10, at=f"2026-01-05 {at}")
        await told.restart(minutes=minutes)
        basis = "samples" if active else "decay_only"
        assert await told.read(NEED, SETTLE) == [slots, active, 0, basis]


async def test_a_slot_is_walked_sample_by_sample():
    async with dsh_scene() as told:
        await told.stop()
        await told.edit(6, at="2026-01-05 09:11")
        await told.edit(10, at="2026-01-05 09:19")
        await told.restart(hours=1)
        expected = START
        for activity, minutes in [(0, 12), (0.3, 8), (0.8, 22), (0.5, 8), (0, 10)]:
            expected = drained(expected, activity, minutes)
        assert await saturations(told) == rounded(*expected)


@pytest.mark.parametrize(
    ("saturation", "label"), [(0.7, "full"), (0.7 - JUST, "ok"), (0.4, "ok"), (0.4 - JUST, "low")]
)
async def test_labels_and_a_hint_only_when_low(saturation, label):
    async with scene(need_tension={"connection_start": saturation}) as told:
        need = await told.read(NEED, "connection")
    assert (need["label"], bool(need["hint"])) == (label, label == "low")


@pytest.mark.parametrize("lacking", NEEDS)
async def test_the_summary_names_the_dominant_deficit(lacking):
    reading = await reading_of(NEED, deficits=[0.9 if n == lacking else 0.7 for n in NEEDS])
    assert reading["dominant_deficit"] == lacking
    assert [n for n in NEEDS if reading[n]["hint"] == reading["summary"]] == [lacking]
