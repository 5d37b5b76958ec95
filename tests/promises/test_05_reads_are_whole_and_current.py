"""A read reflects every event before it, in the derived senses too, at one present instant."""

from itertools import count
from math import exp

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

import vagus
from tests.promises.lives import (
    SENSES,
    act,
    differences,
    exact,
    lives,
    seconds_up_to,
    under_every_profile,
)
from vagus.testing import World


def assert_derived_senses_agree(views):
    affect, needs = views["affect_core"], views["need_tension"]
    valence, arousal, dominance = affect["valence"], affect["arousal"], affect["dominance"]
    met = (needs["connection"] + needs["stimulation"] + needs["resolution"]) / 3
    late = views["time_sense"]["is_late_night"]
    derived = {
        "mask_score": views["expression_bias"]["mask_score"],
        "energy": views["body"]["energy"],
        "intensity": views["face"]["intensity"],
        "initiative": views["silence_gate"]["initiative"],
    }
    expected = {
        "mask_score": max(0, -valence) * (0.45 + 0.55 * dominance),
        "energy": max(0.0, 0.62 * arousal + 0.38 * met - 0.12 * late),
        "intensity": 0.4 * abs(valence) + 0.3 * arousal + 0.3 * views["face"]["warmth"],
        "initiative": views["expression_bias"]["initiative"],
    }
    assert not differences(derived, expected)


@under_every_profile
@settings(max_examples=40)
@given(life=lives())
async def test_after_any_event_every_way_of_reading_agrees(profile, life):
    world = life.world(profile)
    async with world.open_being() as being:
        for at, action in life.moments:
            await world.advance_to(life.at(at))
            await being.snapshot()  # which a later read must not be served from
            await act(world, being, action)
            assert_derived_senses_agree(await exact(being))
        now = await being.snapshot()
        assert now.at.timestamp() == world.now.timestamp()
        for name, reading in now.as_dict().items():
            if name == "workspace_pulse" and profile != "coder":  # its tool names no file
                reading["recent_changes"] = []
            assert (await being.call(f"sense_{name}"))["reading"] == reading


@under_every_profile
async def test_an_event_has_reached_the_farthest_sense_when_emit_returns(profile):
    config = vagus.Config(profile=profile, affect_core={"setback_share": 0.8})
    async with World(config=config).open_being() as being:
        for _ in range(3):
            assert (await being.snapshot()).face.expression == "neutral"
            await being.emit(vagus.ToolResult(ok=False))
        now = await being.snapshot()
    assert now.affect_core.valence < -0.75
    assert now.residue_trace.dominant_residue == "tense"
    assert (now.expression_bias.mask, now.face.expression) == ("strong", "guarded")


@under_every_profile
@settings(max_examples=40)
@given(seconds=seconds_up_to(900), asleep=st.booleans())
async def test_a_read_is_valued_at_any_present_instant(profile, seconds, asleep):
    table = {"resolution_start": 0.9, "resolution_tau": 360}
    rest = 0.5  # where it heads while nothing is unresolved
    world = World(config=vagus.Config(profile=profile, need_tension=table))
    async with world.open_being() as being:
        if asleep:
            world.set_clock(f"2026-01-05T09:{int(seconds // 60):02}:{seconds % 60:06.3f}")
        else:
            await world.advance(seconds=seconds)
        needs = (await exact(being, "need_tension"))["need_tension"]
    expected = rest + (0.9 - rest) * exp(-seconds / 60 / 360)
    assert needs["resolution"] == pytest.approx(expected, abs=1e-9)


@under_every_profile
async def test_a_snapshot_is_of_one_instant_while_the_clock_runs_and_others_emit(profile, tmp_path):
    readings = count(1_767_603_600, 7)  # seven seconds later each time that it is asked
    config = vagus.Config(profile=profile, timezone="UTC", residue_trace={"full_shock_drift": 0.5})
    opening = vagus.open_being(
        tmp_path, config=config, clock=readings.__next__, store=vagus.MemoryStore()
    )

    async def emit(event):
        for _ in range(30):
            await being.emit(event)

    async def read():
        for _ in range(40):
            now = await being.snapshot()
            assert {getattr(now, name).scanned_at for name in (*SENSES, "hormone")} == {now.at}
            assert now.face.mask_score == now.expression_bias.mask_score
            views = await exact(being, *SENSES)
            assert_derived_senses_agree(views)
            # In a wave that is half done, affect would have a shock that residue has not met.
            shock = min(1, views["affect_core"]["drift"] / 0.5)
            lingering = [left for left, _ in views["residue_trace"]["contributions"]]
            assert max(lingering, default=0) > shock - 0.02

    async with opening as being, trio.open_nursery() as nursery:
        nursery.start_soon(emit, vagus.Outcome(good=False))
        nursery.start_soon(emit, vagus.UserMessage("hello"))
        nursery.start_soon(read)
