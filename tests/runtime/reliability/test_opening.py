"""Opening and closing: cancelled at any moment, with files deleted, or with actors disabled."""

import itertools
import json

import pytest
import trio

from bench.soak import tally
from tests.persistence.disks import files_under, store_with
from tests.runtime.reliability.beings import ONE_OF_EACH, marks_of, take, world_in
from tests.support import ACTORS
from vagus import Config, FileStore, MemoryStore, ToolResult, UserMessage, open_being
from vagus.testing import World

KEEPING = ("affect_core", "need_tension", "residue_trace", "unresolved_weight", "hormone")


async def lived(home, store):
    async with (world := world_in(home, store)).open_being() as being:
        await world.touch(*(f"src/{number}.py" for number in range(20)))
        await world.advance(minutes=20)
        await being.emit(UserMessage("thanks, that's perfect"))
        await being.emit(ToolResult(ok=False))
        await take(world, being, ONE_OF_EACH)
    return world


class CancelAfter(trio.abc.Instrument):
    def __init__(self, scope, steps):
        self._scope, self._steps = scope, steps

    def after_task_step(self, task):
        if task.name.startswith("vagus.") and task.name[6:] in ACTORS:
            return
        self._steps -= 1
        if self._steps == 0:
            trio.lowlevel.current_trio_token().run_sync_soon(self._scope.cancel)


async def test_cancellation_at_any_moment_frees_the_lock_and_keeps_the_steps(home):
    config, steps, outcomes = Config(disabled=["workspace_pulse"]), 0, set()
    for moment in itertools.count(1):
        stage = "opening"
        with trio.CancelScope() as scope:
            trio.lowlevel.add_instrument(instrument := CancelAfter(scope, moment))
            try:
                async with open_being(home, config=config) as being:
                    stage = "working"
                    await tally.take(being, steps)
                    steps, stage = steps + 1, "closing"
            finally:
                trio.lowlevel.remove_instrument(instrument)
        assert not list(home.rglob("holder.json")) + list(home.rglob("ledger-*"))
        async with open_being(home, config=config) as being:
            assert await tally.marks(being, FileStore(home / ".dsh")) == tally.expected(steps)
        if not scope.cancel_called:
            break
        outcomes.add(stage)
    assert {"opening", "closing"} <= outcomes


async def test_a_fault_before_the_first_wave_does_not_hang(home):
    world = world_in(home)
    world._prepare = lambda life: 1 / 0
    with pytest.raises(ZeroDivisionError):
        await marks_of(world)
    assert await marks_of(world_in(home)) == tally.expected(0)


@pytest.mark.parametrize("name", KEEPING)
async def test_deleting_an_actors_file_resets_that_actor_alone(home, name):
    world = await lived(home, MemoryStore())

    async def states(files):
        store = store_with(files)
        async with World(world.now, workspace=home, store=store).open_being() as being:
            now = await being.snapshot()
            return {name: getattr(now, name) for name in KEEPING}, await being.card().state()

    files = world.store.files
    path = "hormone/state.json" if name == "hormone" else f"sensory/{name}.json"
    (kept, card), (new, _) = await states(files), await states({})
    assert kept[name] != new[name]
    assert await states({p: d for p, d in files.items() if p != path}) == (
        kept | {name: new[name]},
        card,
    )


@pytest.mark.parametrize("name", ACTORS)
async def test_a_disabled_actors_files_stay_untouched(home, name):
    world = await lived(home, FileStore(home / ".dsh"))
    own = {"dlc": "cards/", "workspace_pulse": "pulse"}.get(name, name)
    for path in files_under(home / ".dsh"):
        if own in path:
            (home / ".dsh" / path).write_text("{ not even read")
    before = files_under(home / ".dsh")
    async with (world := world_in(home, start=world.now, disabled=[name])).open_being() as being:
        await being.emit(UserMessage("you got it wrong again"))
        await world.advance(hours=1)
    after = files_under(home / ".dsh")
    assert after != before
    theirs = [{p: d for p, d in files.items() if own in p} for files in (before, after)]
    assert theirs[0] == theirs[1] != {}


async def test_an_actor_that_is_enabled_again_was_not_busy_all_the_while(home):
    world = await lived(home, MemoryStore())
    async with (
        world := world_in(home, world.store, world.now, disabled=["need_tension"])
    ).open_being():
        await world.advance(days=2)
    async with world_in(home, world.store, world.now).open_being() as being:
        assert (await being.snapshot()).need_tension.stimulation.saturation < 0.1


async def test_workspaces_that_share_settings_keep_their_own_state(home):
    (settings := home.parent / "shared.toml").write_text('disabled = ["workspace_pulse"]')
    async with open_being(home, config=settings):
        assert json.loads((home / ".dsh/journal/holder.json").read_text())["staying"]
    assert not (home.parent / ".dsh").exists()
