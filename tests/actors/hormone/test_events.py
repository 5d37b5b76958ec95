"""What each event adds, from 0.5 of everything, and what is kept and told of it."""

import json
from math import sqrt

import pytest

from tests.actors.hormone.scenes import (
    BLAME,
    HELLO,
    PRAISE,
    UNCOUPLED,
    expect,
    saved,
    scene,
    tools,
    turn,
    valence,
)
from vagus import Outcome, ToolResult, TurnEnd, Usage, UserMessage

HALVES = dict.fromkeys(("cortisol", "energy", "dopamine", "boredom"), 0.5)
HALF = {f"{name}_start": 0.5 for name in HALVES}
OK, FAILED, END = ToolResult(True), ToolResult(False), TurnEnd(1_300_000)
# Valence starts at 0.05.
UNMOVED, SUCCESS, SETBACK = 0.05, 0.05 + 0.03 * 0.95, 0.05 - 0.25 * 1.05


def after_work(cortisol):
    return 0.5 - 0.1 * (1 + 0.4 * cortisol - 0.5 * sqrt(0.5))


CLEAN = {"cortisol": 0.3, "energy": after_work(0.5), "dopamine": 0.85, "boredom": 0.25}
ROWS = {
    "message": ([HELLO], {"boredom": 0.2}, "user-chat", UNMOVED),
    "praise": ([PRAISE], {"boredom": 0.1, "dopamine": 0.9}, "praised", UNMOVED),
    "blame": ([BLAME], {"boredom": 0.2, "cortisol": 0.62}, "blamed", UNMOVED),
    "other source": ([UserMessage(PRAISE.text, source="assistant")], {}, None, UNMOVED),
    "success": ([OK], {}, None, UNMOVED),
    "failure": ([FAILED], {"cortisol": 0.58}, "tool-error", UNMOVED),
    "third failure": ([FAILED] * 3, {"cortisol": 0.89}, "errors-3", SETBACK),
    "broken streak": ([FAILED, FAILED, OK, FAILED], {"cortisol": 0.74}, "tool-error", UNMOVED),
    "no tools": ([Usage(5_000_000), END], {}, None, UNMOVED),
    "good outcome": ([Outcome(True)], {}, None, SUCCESS),
    "bad outcome": ([Outcome(False)], {}, None, SETBACK),
    "failed turn": (
        [FAILED, OK, END],
        {"cortisol": 0.58, "energy": after_work(0.58)},
        "turn-end",
        UNMOVED,
    ),
    "clean turn": ([OK, END], CLEAN, "turn-done", SUCCESS),
    "dropped tokens": ([Usage(5_000_000), END, OK, END], CLEAN, "turn-done", SUCCESS),
    "clamped": ([PRAISE] * 2, {"boredom": 0, "dopamine": 1}, "praised", UNMOVED),
}


@pytest.mark.parametrize(("events", "moved", "why", "mood"), ROWS.values(), ids=ROWS)
async def test_each_event(events, moved, why, mood):
    async with scene(hormone=HALF) as (world, being):
        for event in events:
            await being.emit(event)
        await expect(being, **HALVES | moved)
        assert await valence(being) == pytest.approx(mood, abs=0.00051)
        await world.advance(days=1, seconds=1)  # so that closing finds no turn to settle
    assert [row["why"] for row in saved(world)["history"][-1:]] == ([why] if why else [])


async def test_an_event_that_does_nothing_leaves_the_stored_time_alone():
    async with scene() as (world, being):
        started = world.now.timestamp()
        await world.advance(hours=1)
        for event in (Usage(9), END, OK, Outcome(False), UserMessage("hi", source="cron")):
            await being.emit(event)
        await being.emit(TurnEnd(session="other"))
        await world.advance(hours=25)  # the open turn is forgotten, so closing ends nothing
    assert saved(world)["updatedAt"] == started


async def test_every_third_failure_in_a_row_hurts_more():
    async with scene(hormone={"cortisol_start": 0}) as (_, being):
        for cortisol in (0.08, 0.16, 0.39, 0.47, 0.55, 0.78, 0.86):
            await tools(being, "x")
            await expect(being, cortisol=cortisol)
        assert await valence(being) == pytest.approx(-1 + 1.05 * 0.75**2, abs=0.0005)


@pytest.mark.parametrize(
    ("settings", "scale"),
    [
        ({"cortisol_start": 1, "dopamine_start": 0}, 1.4),
        ({"cortisol_start": 0, "dopamine_start": 0.64}, 0.6),
        ({"cortisol_start": 1, "cortisol_raises_cost": 9}, 2.5),
        ({"dopamine_start": 1, "dopamine_lowers_cost": 9}, 0.4),
        (UNCOUPLED | {"cortisol_start": 1, "dopamine_start": 1}, 1),
    ],
)
async def test_stress_makes_work_dearer_and_joy_cheaper_within_limits(settings, scale):
    async with scene(hormone=settings) as (_, being):
        await turn(being, ".", 1_300_000)
        await expect(being, energy=0.9 - 0.1 * scale)


async def test_the_cost_uses_the_projected_values():
    async with scene(hormone={"cortisol_start": 0, "dopamine_start": 1}) as (world, being):
        await world.advance(minutes=80)
        await turn(being, ".", 1_300_000)
        await expect(being, energy=0.9 - 0.1 * 0.75)


@pytest.mark.parametrize(("weight", "energy"), [(1, 0.5), (0.1, 0.68)])
async def test_each_token_counts_once_and_the_cached_ones_by_their_weight(weight, energy):
    settings = UNCOUPLED | {"daily_budget": 10_000, "cached_weight": weight}
    async with scene(hormone=settings) as (_, being):
        await being.emit(Usage(2_500, cached=2_000))
        await being.emit(Usage(500))
        await turn(being, ".", 1_000)
        await expect(being, energy=energy)


async def test_history_has_the_events_that_moved_the_stored_values_enough():
    async with scene(hormone={"boredom_start": 0}) as (world, being):
        await world.advance(minutes=1)
        await being.emit(HELLO)
        await world.advance(minutes=10)  # time alone moves them by 0.0234
        await being.emit(HELLO)
    cortisol = 0.2 * 0.5 ** (11 / 173.7)
    values = {"cortisol": cortisol, "energy": 0.9, "dopamine": 0.1 * 0.5 ** (11 / 40), "boredom": 0}
    [row] = saved(world)["history"]
    assert (row.pop("t"), row.pop("why")) == (world.now.timestamp(), "user-chat")
    assert row == pytest.approx(values, abs=0.0001)


async def test_history_keeps_the_last_400_across_a_restart_with_any_debt():
    async with scene("2026-03-02 02:00", hormone=UNCOUPLED) as (world, being):
        for _ in range(201):
            await turn(being, "x")
            await turn(being, ".")
    async with world.open_being() as being:
        await turn(being, ".", 1_000_000)
    *older, last = saved(world)["history"]
    assert (len(older), last["debt"]) == (399, 0.1)
    assert [row["why"] for row in older[-2:]] == ["tool-error", "turn-done"]
    assert not any("debt" in row for row in older)


async def test_an_edge_goes_out_once_each_way():
    settings = {"dopamine_start": 0.4}
    async with scene(hormone=settings) as (world, being), being.subscribe("hormone/edge") as edges:
        await being.emit(PRAISE)
        await world.advance(hours=7)
        seen = [(f"{e.at:%H:%M}", e.name, e.value, e.out_of_range) for e in edges.drain()]
    assert seen == [
        ("09:00", "dopamine", 0.8, True),
        ("09:20", "dopamine", 0.566, False),  # 0.6 is passed after 16.6 minutes
        ("15:15", "boredom", 0.555, True),  # 0.55 after 25 + 345.6
    ]


async def test_a_change_goes_out_only_if_the_reading_changed():
    async with scene() as (_, being), being.subscribe("hormone/change") as changes:
        await tools(being, "..x..")
        assert [change.reading.cortisol for change in changes.drain()] == [0.28]


@pytest.mark.parametrize("by_variable", [False, True])
async def test_observing_keeps_the_state_and_gives_no_line(by_variable, tmp_path, monkeypatch):
    if by_variable:
        monkeypatch.setenv("DSH_HORMONE_MODE", "observe")
    mode = "inject" if by_variable else "observe"
    async with scene(folder=tmp_path, profile="companion", hormone={"mode": mode}) as (_, being):
        await tools(being, "xxxxxx")
        await expect(being, cortisol=1)
        assert await being.prompt_line() == ""


@pytest.mark.parametrize("variable", ["1", "0"])
async def test_debugging_notes_each_event_without_its_text(variable, tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HORMONE_DEBUG", variable)
    async with scene(folder=tmp_path) as (world, being):
        await being.emit(UserMessage("great job, thanks. My password is swordfish"))
        await turn(being, "x", 7)
    notes = (world.store.read("hormone/events.jsonl") or b"").splitlines()
    t = world.now.timestamp()
    summaries = [
        {"t": t, "type": "human_message", "tone": "praise"},
        {"t": t, "type": "tool_result", "ok": False},
        {"t": t, "type": "turn_end", "tokens": 7},
    ]
    assert [json.loads(note) for note in notes] == (summaries if variable == "1" else [])
    assert not any(b"swordfish" in data for data in world.store.files.values())
