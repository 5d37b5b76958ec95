"""A crash at every point where the store changes, and what people do between it and the restart."""

import json
import shutil

import pytest

from bench.soak import tally
from tests.persistence.disks import Filmed, files_under
from tests.runtime.reliability.beings import (
    ONE_OF_EACH,
    checkpoint,
    killed,
    marks_after_a_crash,
    marks_of,
    take,
    world_in,
)
from tests.support import driver_of
from vagus.actors.senses import unresolved_weight
from vagus.bus.requests import LoadCards

# The other senses commit nothing, and each frame opens a being.
FEW = {"disabled": ["workspace_pulse", "time_sense", "body", "face", "residue_trace"]}
IN_PLACE = {"dlc": {"in_place": True}}


async def film(home, steps, every):
    store = Filmed()
    world = world_in(home, store, **FEW)
    store.label = 0
    async with world.open_being() as being:
        for step in range(steps):
            await take(world, being, 1, step)
            store.label = step + 1
            if store.label % every == 0:
                await checkpoint(being)
    return store.frames


async def test_a_crash_at_any_point_loses_and_doubles_nothing(home, monkeypatch):
    monkeypatch.setattr(unresolved_weight, "RESOLVED_IN_FILE", 1)
    frames = await film(home, 2 * ONE_OF_EACH, every=ONE_OF_EACH)
    assert any("sensory/resolved/2026-03.jsonl" in files for _, files in frames)
    for acknowledged, files in frames:
        tally.steps_shown(await marks_after_a_crash(home, files, **FEW), acknowledged)


async def test_a_crash_at_any_point_of_recovery_loses_and_doubles_nothing(home):
    frames = await film(home, ONE_OF_EACH, every=ONE_OF_EACH)
    in_checkpoint = [files for steps, files in frames if steps == ONE_OF_EACH]
    with_half_a_plan, with_half_a_log = in_checkpoint[2], in_checkpoint[4]
    for crashed in (with_half_a_plan, with_half_a_log):
        async with world_in(home, store := Filmed(crashed), **FEW).open_being():
            recovery = list(store.frames)
        assert len(recovery) > 10
        for _, files in recovery:
            assert await marks_after_a_crash(home, files, **FEW) == tally.expected(ONE_OF_EACH)


async def load_tally(being, source):
    await driver_of(being).run(lambda engine: engine.ask(LoadCards({"tally": source})))


async def test_commands_after_a_card_was_edited_survive(home):
    async with killed(world := world_in(home), home) as being:
        source = {"card": tally.CARD | {"identity/profile.json": {"name": "Tally"}}}
        await load_tally(being, source)
        await take(world, being, ONE_OF_EACH)
    assert await marks_of(world) == tally.expected(ONE_OF_EACH)


async def test_an_edit_does_not_bring_back_a_deleted_state(home):
    async with killed(world := world_in(home), home) as being:
        await take(world, being, 1)
        await load_tally(being, {"card": tally.CARD})
    shutil.rmtree(home / ".dsh/cards/tally/state")
    assert (await marks_of(world))["left"] == 0


@pytest.mark.parametrize(
    ("deleted", "reset"),
    [
        ("sensory/unresolved_weight.json", {"open": [], "resolved": [], "counts": (0, 0)}),
        ("cards/tally/state/left.json", {"left": 0}),
        ("cards/tally/state/inventory.json", {"tokens": 0, "coins": 0}),
    ],
)
async def test_recovery_does_not_bring_back_a_deleted_file(home, deleted, reset):
    async with killed(world := world_in(home), home) as being:
        await take(world, being, ONE_OF_EACH)
    (home / ".dsh" / deleted).unlink()
    assert await marks_of(world) == tally.expected(ONE_OF_EACH) | reset


@pytest.mark.parametrize(
    "deleted",
    [
        "sensory/unresolved_weight.json",
        "cards/tally/state/left.json",
        "cards/tally/state/inventory.json",
    ],
)
async def test_a_change_to_a_file_that_was_deleted_under_the_being_is_kept(home, deleted):
    async with killed(world := world_in(home), home) as being:
        await take(world, being, ONE_OF_EACH)
        await checkpoint(being)
        async with driver_of(being).checkpointer._writing:  # The kill comes before the next.
            (home / ".dsh" / deleted).unlink()
            await take(world, being, 3, first=ONE_OF_EACH)
    assert await marks_of(world) == tally.expected(ONE_OF_EACH + 3)


async def test_a_card_in_place_carries_its_whole_life(home):
    async with killed(world := world_in(home, **IN_PLACE), home) as being:
        await take(world, being, ONE_OF_EACH)
    assert await marks_of(world) == tally.expected(ONE_OF_EACH)
    assert not (home / ".dsh/cards").exists()
    assert json.loads((home / "cards/tally/state/left.json").read_text())["channels"]["count"] == 2


@pytest.mark.parametrize("meanwhile", [{"disabled": ["dlc"]}, {}])
async def test_a_card_in_place_is_recovered_even_if_it_is_not_there_in_play(home, meanwhile):
    async with killed(world := world_in(home, **IN_PLACE), home) as being:
        await take(world, being, ONE_OF_EACH)
    async with world_in(home, **meanwhile).open_being():
        pass
    assert await marks_of(world) == tally.expected(ONE_OF_EACH)


async def test_a_copy_of_a_crashed_workspace_recovers_into_its_own_cards(home):
    async with killed(world := world_in(home, **IN_PLACE), home) as being:
        await take(world, being, ONE_OF_EACH)
    before, copy = files_under(home), shutil.copytree(home, home.with_name("copy"))
    assert await marks_of(world_in(copy, **IN_PLACE)) == tally.expected(ONE_OF_EACH)
    assert files_under(home) == before


async def test_what_a_disabled_actor_had_acknowledged_waits_for_it(home):
    async with killed(world := world_in(home), home) as being:
        await take(world, being, ONE_OF_EACH)
    async with world_in(home, disabled=["dlc", "unresolved_weight"]).open_being():
        pass
    assert await marks_of(world) == tally.expected(ONE_OF_EACH)


@pytest.mark.parametrize("path", ["../outside.json", "sensory/../../outside.json", "outside.json"])
async def test_a_ledger_writes_only_state_files(home, path, caplog):
    entry = {"type": "commit", "number": 0, "commit": {"created": {path: {}}}}
    (home / ".dsh/journal").mkdir(parents=True)
    (home / ".dsh/journal/ledger-v1-1.jsonl").write_text(json.dumps(entry))
    assert await marks_of(world_in(home)) == tally.expected(0)
    assert not list(home.rglob("outside.json"))
    assert "ledger-v1-1.jsonl is damaged" in caplog.text
