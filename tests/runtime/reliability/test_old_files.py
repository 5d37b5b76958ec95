"""The plugins' files open with all that they hold."""

import json
import shutil

import pytest

from vagus import Config, FileStore, open_being
from vagus.testing import World

WRITTEN = "2026-10-24 10:00"
WRITTEN_AT = 1792836000
HORMONES = {"updatedAt": WRITTEN_AT, "version": 1} | {
    "values": {"cortisol": 0.8, "energy": 0.5, "dopamine": 0, "boredom": 0.1}
}


@pytest.fixture
def legacy(shared, home):
    shutil.copytree(shared / "cards/my-card", home / "cards/my-card")
    return shutil.copytree(shared / "legacy-state", home / ".dsh", copy_function=shutil.copyfile)


def stored(root, path):
    return json.loads((root / path).read_bytes())


async def test_the_plugins_state_opens_with_every_value(legacy, shared, caplog):
    world = World(WRITTEN, workspace=legacy.parent, store=FileStore(legacy))
    for _ in range(2):  # as the plugins wrote it, and as it is written back
        async with world.open_being() as being:
            now, card = await being.snapshot(), being.card("my-card")
            affect, needs, hormones = now.affect_core, now.need_tension, now.hormone
            assert (affect.valence, affect.arousal, affect.dominance) == (0.42, 0.58, 0.4)
            needs = needs.connection, needs.stimulation, needs.resolution
            assert [need.saturation for need in needs] == [0.9, 0.8, 0.7]
            assert (hormones.cortisol, hormones.energy, hormones.boredom) == (0.8, 0.5, 0.1)
            assert (hormones.debt, now.residue_trace.lingering) == (0.15, 0.377)
            assert now.workspace_pulse.samples == 3
            items = now.unresolved_weight
            assert (items.count, items.resolved_count, items.total_weight) == (2, 1, 0.78)
            channels = {"ch_g_a": 85, "ch_g_s": 20, "ch_g_decay": 30}
            assert await card.state() == {"e_g": {"channels": channels, "flags": {"f_on": 1}}}
            assert [(item.id, item.quantity) for item in await card.inventory()] == [
                ("item_key", 1)
            ]
            memory = await card.memory.recall()
            assert [e["content"] for e in memory.chatlog] == ["She ate at Noon.", "猫今天吃了吗"]
            assert [slot["summary"] for slot in memory.timeline] == ["asked about the cat"]
    assert "damaged" not in caplog.text
    for path, key in [
        ("sensory/unresolved_weight.json", "items"),
        ("sensory/residue_trace.json", "history"),
        ("sensory/pulse_samples.json", "samples"),
        ("hormone/state.json", "history"),
    ]:
        ours = stored(legacy, path)[key]
        for row in stored(shared / "legacy-state", path)[key]:
            assert any(row.items() <= kept.items() for kept in ours), (path, row)


async def test_the_plugins_keys_are_still_written(legacy, shared):
    world = World(WRITTEN, workspace=legacy.parent, store=FileStore(legacy))
    async with world.open_being():
        await world.advance(hours=1)
    for file in (original := shared / "legacy-state").rglob("*.json"):
        path = file.relative_to(original)
        ours = stored(legacy, path)
        assert ours["version"] == 1
        assert stored(original, path).keys() <= ours.keys(), path


async def test_a_cards_own_state_is_copied_once_and_left_as_it_was(legacy, home):
    shutil.copytree(legacy / "cards/my-card", home / "cards/my-card", dirs_exist_ok=True)
    shutil.rmtree(legacy)
    world = World(WRITTEN, workspace=home, store=FileStore(legacy))
    for expected in (85, 10):
        async with world.open_being() as being:
            card = being.card("my-card")
            assert (await card.state())["e_g"]["channels"]["ch_g_a"] == expected
            assert len((await card.memory.recall()).chatlog) == 2
        shutil.rmtree(legacy / "cards/my-card/state")
    assert stored(home, "cards/my-card/state/e_g.json")["channels"]["ch_g_a"] == 85


@pytest.fixture
def shared_hormones(home, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(home.parent))
    (file := home.parent / "hormone/state.json").parent.mkdir()
    file.write_text(json.dumps(HORMONES))
    return file


async def cortisol_in(workspace):
    async with open_being(workspace, config=Config(), clock=lambda: WRITTEN_AT) as being:
        return (await being.snapshot()).hormone.cortisol


async def test_a_new_being_starts_from_the_shared_hormone_file(home, shared_hormones, caplog):
    assert await cortisol_in(home) == 0.8
    assert f"start from a copy of {shared_hormones}" in caplog.text
    assert json.loads(shared_hormones.read_text()) == HORMONES
    (home / ".dsh/hormone/state.json").unlink()
    assert await cortisol_in(home) < 0.5


async def test_a_simulation_does_not(home, shared_hormones):
    async with World(WRITTEN, store=FileStore(home / ".dsh")).open_being() as being:
        assert (await being.snapshot()).hormone.cortisol < 0.5


@pytest.mark.parametrize(
    "text", ['{"values": {"cortisol": 0.', json.dumps(HORMONES | {"version": 2})]
)
async def test_a_shared_file_that_cannot_be_used_is_passed_over(
    home, shared_hormones, text, caplog
):
    shared_hormones.write_text(text)
    assert await cortisol_in(home) < 0.5
    assert "hormones start afresh" in caplog.text
    assert shared_hormones.read_text() == text
