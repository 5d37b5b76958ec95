"""Many beings in one world, and the example that is built on it."""

import runpy

import pytest
import trio

import vagus
from tests.support import REPOSITORY, examples
from tests.test_manual import output_of
from vagus.testing import World

EXAMPLE = runpy.run_path(str(REPOSITORY / "examples/village/village.py"))


async def test_each_being_has_its_own_store_workspace_and_settings_on_the_one_clock():
    world = World("2026-06-01 12:00", config=vagus.Config(timezone="Asia/Tokyo"))
    kind = vagus.Config(profile="companion")
    async with world.open_being("a", config=kind) as a, world.open_being("b") as b:
        await a.emit(vagus.Deed(-1))
        await world.touch("one.py", being="b")
        await world.advance(hours=5)
        first, second = await a.snapshot(), await b.snapshot()
        with pytest.raises(vagus.LockedError):
            await world.open_being("a")
    assert first.at.isoformat() == second.at.isoformat() == "2026-06-01T17:00:00+09:00"
    assert (first.workspace_pulse.file_count, second.workspace_pulse.file_count) == (0, 1)
    assert second.emotion is None
    assert (
        world.store_of("a").files.keys() > world.store_of("b").files.keys() > {*world.store.files}
    )
    async with world.open_being("a") as a:
        assert (await a.snapshot()).emotion == first.emotion
    with pytest.raises(vagus.InputError, match="no being called 'c'"):
        world.store_of("c")


async def test_a_cancelled_advance_leaves_no_being_ahead_of_the_clock():
    world = World()
    async with world.open_being("a") as a, world.open_being("b") as b, a.subscribe("urge") as urges:
        await a.emit(vagus.UserMessage("hello"))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: world.advance(days=400))
            urge = await anext(aiter(urges))
            nursery.cancel_scope.cancel()
        assert urge.at <= world.now == (await a.snapshot()).at == (await b.snapshot()).at


@pytest.mark.parametrize("page", ["docs/emotions.md", "docs/games.md"])
def test_a_pages_program_prints_what_it_says(page, tmp_path):
    assert output_of(*examples(page), tmp_path) == examples(page, "text")[0].splitlines()


async def test_the_village_prints_what_its_page_says(tmp_path, capsys):
    await EXAMPLE["main"](tmp_path / "saved.zip")
    assert [capsys.readouterr().out] == examples("examples/village/README.md", "text")


async def test_a_loaded_game_goes_on_as_the_saved_one_does(tmp_path):
    async def evening(village):
        await village.pass_time(hours=4)
        return [(await one.snapshot()).as_dict() for one in village.people.values()]

    async with EXAMPLE["Village"]() as village:
        await village.deed("weaver", -0.9, "a theft")
        await village.pass_time(hours=1)
        await village.save(tmp_path / "saved.zip")
        played_on = await evening(village)
    async with EXAMPLE["Village"](tmp_path / "saved.zip") as village:
        assert await evening(village) == played_on
    assert len(played_on) == 12
    assert all(one["emotion"]["emotions"] for one in played_on)
