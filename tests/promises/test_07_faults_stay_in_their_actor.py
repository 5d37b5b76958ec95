"""A failing actor keeps its last good state and says so, and the others carry on."""

from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

import vagus
from tests.promises.lives import (
    SENSES,
    Call,
    Life,
    Touch,
    act,
    differences,
    exact,
    live,
    plain,
    under_every_profile,
)
from tests.support import ACTORS

MORNING = Life(
    datetime(2026, 1, 5, 9, tzinfo=UTC),
    "UTC",
    [
        (10, Touch(12)),
        (20, vagus.Outcome(good=False)),
        (30, Call("sense_unresolved_weight", {"add": "the flaky test"})),
        (550, vagus.UserMessage("thanks")),
    ],
)
READABLE = (*SENSES, "hormone")


class Defect:
    """Makes one method of an actor's rules raise while it is `striking`."""

    def __init__(self, monkeypatch, name, method):
        self.active, sound = False, getattr(ACTORS[name], method)

        def defective(*arguments, **options):
            result = sound(*arguments, **options)
            if self.active:
                raise RuntimeError("injected")
            return result

        monkeypatch.setattr(ACTORS[name], method, defective)

    @contextmanager
    def striking(self):
        self.active = True
        try:
            yield
        finally:
            self.active = False


def faults(bus):
    return [(fault.source, fault.error, fault.switched_off) for fault in bus.drain()]


def one_fault_of(name):
    return [(name, "RuntimeError: injected", False)]


@under_every_profile
@pytest.mark.parametrize(
    ("name", "downstream"),
    [
        ("workspace_pulse", ()),
        ("time_sense", ("silence_gate",)),
        ("need_tension", ("expression_bias", "face")),
        ("hormone", ()),
        ("residue_trace", ()),
        ("silence_gate", ()),
        ("dlc", ()),
    ],
)
async def test_a_fault_in_a_tick(profile, name, downstream, monkeypatch):
    others = [other for other in ACTORS if other not in (name, *downstream)]
    world = MORNING.world(profile)
    async with world.open_being() as being:
        await live(world, being, MORNING)
        await world.advance_to("2026-01-05 09:10")
        sound = await exact(being, *others)

    defect, world = Defect(monkeypatch, name, "tick"), MORNING.world(profile)
    async with world.open_being() as being, being.subscribe("runtime/fault") as bus:
        await live(world, being, MORNING)
        with defect.striking():
            await world.advance_to("2026-01-05 09:10")
        assert faults(bus) == one_fault_of(name)
        assert not differences(await exact(being, *others), sound)
        await world.advance(hours=1)
        added = {"bond", "emotion"} if profile == "companion" else set()
        assert set((await being.snapshot()).as_dict()) == {*READABLE, *added}
        assert not bus.drain()


@under_every_profile
@pytest.mark.parametrize(
    ("name", "method", "action", "moved_anyway"),
    [
        ("hormone", "receive", vagus.UserMessage("thanks"), "need_tension"),
        ("need_tension", "receive", vagus.UserMessage("thanks"), "hormone"),
        ("affect_core", "receive", vagus.Outcome(good=False), None),
        ("residue_trace", "receive", vagus.Outcome(good=False), "affect_core"),
        ("silence_gate", "receive", vagus.Snooze(2e9), None),
        ("unresolved_weight", "answer", Call("sense_unresolved_weight", {"add": "more"}), None),
        ("body", "answer", Call("sense_body"), None),
        ("dlc", "answer", Call("dlc_execute", {"command": "/pet"}), None),
    ],
)
async def test_a_fault_in_a_letter_or_request(
    profile, name, method, action, moved_anyway, monkeypatch
):
    defect, world = Defect(monkeypatch, name, method), MORNING.world(profile)
    async with world.open_being() as being, being.subscribe("runtime/fault") as bus:
        await live(world, being, MORNING)
        before = await exact(being)
        with defect.striking(), pytest.raises(vagus.ActorError, match=f"{name} failed.*injected"):
            await act(world, being, action)
        assert faults(bus) == one_fault_of(name)
        after = await exact(being)
        assert after[name] == before[name]
        assert after[moved_anyway] != before[moved_anyway] if moved_anyway else after == before

        await act(world, being, action)
        assert (await exact(being))[name] != before[name]
        assert not bus.drain()


@under_every_profile
@pytest.mark.parametrize("method", ["view", "reading", "stamp"])
async def test_a_fault_in_a_read(profile, method, monkeypatch):
    defects = {name: Defect(monkeypatch, name, method) for name in READABLE}
    world = MORNING.world(profile)
    async with world.open_being() as being, being.subscribe("runtime/fault") as bus:
        await live(world, being, MORNING)
        before = await exact(being)
        for name, defect in defects.items():
            bystander = "time_sense" if name == "hormone" else "hormone"
            with defect.striking():
                with pytest.raises(vagus.ActorError, match=f"{name} failed"):
                    await being.snapshot()
                with pytest.raises(vagus.ActorError, match=f"{name} failed"):
                    await being.call(f"sense_{name}")
                assert (await being.call(f"sense_{bystander}"))["active"]
            assert faults(bus) == 2 * one_fault_of(name)
        assert await exact(being) == before


async def test_a_pose_that_the_caller_never_got_does_not_count_as_shown(monkeypatch):
    defect = Defect(monkeypatch, "affect_core", "view")
    async with MORNING.world().open_being() as being:
        with defect.striking(), pytest.raises(vagus.ActorError, match="affect_core"):
            await being.call("sense_body")
        assert (await being.call("sense_body"))["reading"]["changed"]


@under_every_profile
async def test_one_that_keeps_failing_is_switched_off_and_says_so(profile, monkeypatch, caplog):
    defect, world = Defect(monkeypatch, "need_tension", "tick"), MORNING.world(profile)
    async with world.open_being() as being, being.subscribe("runtime/fault") as bus:
        with defect.striking():
            await world.advance(hours=2)
        assert [switched_off for _, _, switched_off in faults(bus)] == [False] * 4 + [True]
        assert "need_tension keeps failing and is switched off" in caplog.text
        with pytest.raises(vagus.ActorError, match="need_tension is switched off"):
            await being.call("sense_need_tension")
        await being.emit(vagus.UserMessage("still there?"))
        now = await being.snapshot()
        assert now.need_tension is None
        assert now.expression_bias.deficits.connection == 0.4
    async with world.open_being() as being:
        assert 0 < (await being.snapshot()).need_tension.connection.saturation < 0.55


async def test_faults_far_apart_never_switch_it_off(monkeypatch):
    defect, world = Defect(monkeypatch, "need_tension", "tick"), MORNING.world()
    async with world.open_being() as being, being.subscribe("runtime/fault") as bus:
        for _ in range(8):
            with defect.striking():
                await world.advance(minutes=5)
            await world.advance(hours=1)
        assert faults(bus) == 8 * one_fault_of("need_tension")


async def test_a_refused_request_is_no_fault():
    async with MORNING.world().open_being() as being, being.subscribe("runtime/fault") as bus:
        for _ in range(8):
            with pytest.raises(vagus.InputError):
                await being.call("sense_unresolved_weight", {"resolve": "nothing"})
        assert not bus.drain()


async def test_a_pulse_that_is_switched_off_leaves_no_activity_behind(monkeypatch):
    defect, world = Defect(monkeypatch, "workspace_pulse", "tick"), MORNING.world("dsh")
    async with world.open_being() as being:
        await live(world, being, MORNING)
        with defect.striking():
            await world.advance(days=2)
        now = await being.snapshot()
    assert (now.workspace_pulse, now.affect_core.valence) == (None, -0.13)


async def test_switching_off_takes_effect_at_its_own_mark_within_a_batch(monkeypatch):
    defect = Defect(monkeypatch, "need_tension", "tick")

    async def messages(minutes_at_a_time):
        world = MORNING.world()
        async with world.open_being() as being, being.subscribe() as bus:
            with defect.striking():
                for _ in range(60 // minutes_at_a_time):
                    await world.advance(minutes=minutes_at_a_time)
            return plain(bus.drain())

    assert not differences(await messages(60), await messages(1))
