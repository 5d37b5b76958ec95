"""What the others assume of an actor that is disabled."""

from math import exp

import pytest

import vagus
from tests.actors.senses.scenes import dsh_scene, posed, scene
from tests.promises.lives import SENSES


@pytest.mark.parametrize("name", [*SENSES, "hormone"])
async def test_it_has_no_tool_reading_message_or_file_and_the_others_live_on(name, caplog):
    async with scene(disabled=[name]) as told:
        async with told.being.subscribe() as bus:
            await told.edit(20)
            await told.emit(vagus.UserMessage("thanks"), vagus.Outcome(good=False))
            await told.wait(hours=3)
            assert not [message for message in bus.drain() if name in message.topic]
        await told.restart(days=2)
        assert set((await told.being.snapshot()).as_dict()) == {*SENSES, "hormone"} - {name}
        assert f"sense_{name}" not in [tool.name for tool in told.being.tools]
        with pytest.raises(vagus.InputError, match="no tool"):
            await told.tool(name)
        assert await told.tool("summary")
    path = "hormone/state.json" if name == "hormone" else f"sensory/{name}.json"
    assert told.world.store.read(path) is None
    assert not caplog.records


@pytest.mark.parametrize(
    ("name", "unusual"),
    [
        ("affect_core", {"v": -0.9, "a": 0.9, "d": 0.1}),
        ("need_tension", {"deficits": (0.9, 0.1, 1)}),
        ("time_sense", {"late": True}),
    ],
)
async def test_readers_assume_a_neutral_mood_deficits_of_four_tenths_and_daytime(name, unusual):
    async def derived(**pose):
        async with posed(**pose) as told:
            readings = [await told.read(sense) for sense in ("expression_bias", "body", "face")]
            gate = await told.read("silence_gate", "should_speak reason")
            return [reading | {"scanned_at": None} for reading in readings], gate

    assumed = await derived(v=0, a=0.35, d=0.55, deficits=(0.4, 0.4, 0.4))
    assert await derived(disabled=[name], **unusual) == assumed
    assert await derived(**unusual) != assumed


async def test_without_expression_initiative_is_a_half_and_there_is_no_mask():
    async with posed(v=-0.9, disabled=["expression_bias"]) as told:
        assert await told.read("face", "mask mask_score expression") == ["none", 0, "withdrawn"]
        assert (await told.read("silence_gate", "inputs"))["initiative"] == 0.5
        assert await told.read("body", "heaviness") == round(0.5 + 0.4 * 0.555 - 0.1, 3)


async def test_without_the_pulse_there_is_no_activity():
    async with dsh_scene(disabled=["workspace_pulse"]) as told:
        await told.work(20, minutes=60)
        fields = "elapsed_since_last_interaction last_activity_at basis"
        assert await told.read("time_sense", fields) == [None, None, "unavailable"]
        assert (await told.read("silence_gate", "inputs"))["activity_level"] == 0
        assert await told.read("affect_core", "valence") == round(-0.13 + 0.18 * exp(-1 / 3), 3)


@pytest.mark.parametrize("name", ["workspace_pulse", "affect_core", "need_tension"])
async def test_activity_does_not_outlast_the_days_in_which_an_actor_was_disabled(name):
    async with dsh_scene() as told:
        await told.work(20, minutes=10)
    store = told.world.store
    async with dsh_scene(told.world.now, store=store, disabled=[name]) as told:
        await told.wait(days=3)
    async with dsh_scene(told.world.now, store=store) as told:
        assert await told.read("affect_core", "valence arousal") == [-0.13, 0.35]
        assert (await told.read("need_tension", "connection"))["saturation"] == 0
