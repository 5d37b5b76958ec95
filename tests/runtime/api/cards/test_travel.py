import shutil

import pytest

from tests.runtime.api.cards.cards import FILES, files_in, heat, world_in, write, write_card
from vagus.bus.errors import CardError, InputError, VagusError

STORED = {"entity_id": "pot", "channels": {"heat": 77}, "flags": {"lid": 1}}
SAID = {"ts": 1, "role": "user", "content": "from before"}


async def test_export_reset_import_gives_everything_back(tmp_path):
    write_card(tmp_path)
    world = world_in(tmp_path)
    async with world.open_being() as being, being.subscribe("dlc/change") as changes:
        card = being.card()
        await card.execute("/gamble")
        await card.execute("/boil")
        export = await card.export_state()
        await card.reset()
        assert (await heat(card), await card.inventory()) == (50, [])
        assert (await card.memory.recall("/boil")).chatlog
        await card.import_state(export)
        assert [change.command for change in changes.drain()][-2:] == ["cmd_reset", "import"]
    async with world.open_being() as being:
        card = being.card()
        assert await card.export_state() == export
        assert (await card.inventory())[0].quantity == 2
        for steam in (9, 9, 0):
            await world.advance(minutes=5)
            assert (await card.state())["pot"]["channels"]["steam"] == steam


async def test_the_latest_backup_is_the_last_one_made_whatever_the_clock_does(tmp_path):
    write_card(tmp_path)
    write(
        tmp_path / ".dsh/cards/pot/state/.backups/pot_old.dlc-state", {"entities": {"pot": STORED}}
    )
    world, names = world_in(tmp_path, tick="command"), ["pot_old.dlc-state"]
    for clock in ("2026-01-05 09:00", "2026-01-05 09:00", "2025-06-01 09:00"):
        world.set_clock(clock)
        async with world.open_being() as being:
            for _ in range(2):
                await being.card().apply_modifier("heat")
                names.append(await being.card().backup())
    async with world.open_being() as being:
        card = being.card()
        assert await card.backups() == names
        await card.reset()
        await card.restore()
        assert await heat(card) == 110
        await card.restore(names[2])
        assert await heat(card) == 70
        await card.restore(names[0])
        assert await heat(card) == 77


@pytest.mark.parametrize(
    "spoil",
    [
        {"card_id": "other"},
        {"entities": {"../../outside": STORED}},
        {"entities": {"pot": {"channels": {"heat": "hot"}}}},
        {"entities": {"pot": {"channels": {"heat": float("inf")}}}},
        {"inventory": {"quantities": {"tea": -1}}},
    ],
)
async def test_a_bad_import_is_refused_whole(tmp_path, spoil):
    write_card(tmp_path)
    async with world_in(tmp_path).open_being() as being:
        card = being.card()
        export = await card.export_state()
        await card.execute("/heat")
        with pytest.raises(InputError):
            await card.import_state(export | spoil)
        assert (await heat(card), await card.backups()) == (60, [])


async def test_stored_data_is_copied_on_first_use_only(tmp_path):
    folder = write_card(tmp_path)
    write(folder / "state/pot.json", STORED)
    write(folder / "MEMORY/chatlog/2026-01-01.jsonl", SAID)
    before, world = files_in(folder), world_in(tmp_path)
    for expected in (77, 87):
        async with world.open_being() as being:
            assert await heat(being.card()) == expected
            await being.card().execute("/heat")
            assert (await being.card().memory.recall("before")).chatlog == [SAID]
    assert files_in(folder) == before


async def test_in_place_one_folder_carries_the_whole_life(tmp_path):
    folder = write_card(tmp_path / "here")
    async with world_in(tmp_path / "here", in_place=True).open_being() as being:
        await being.card().execute("/heat")
        name = await being.card().backup()
    assert not files_in(tmp_path / "here/.dsh/cards")
    shutil.copytree(folder, tmp_path / "there/cards/pot")
    async with world_in(tmp_path / "there", in_place=True).open_being() as being:
        card = being.card()
        assert (await heat(card), await card.backups()) == (60, [name])
        assert (await card.memory.recall()).chatlog[0]["content"] == "Heat is 60."


async def test_no_id_or_name_reaches_outside(tmp_path):
    workspace = tmp_path / "deep/workspace"
    write_card(workspace)
    write(write_card(workspace, "bad_id") / "card.json", {"card_id": "../../../escape"})
    entities = {"../../../../../escape": FILES["engine/entities.json"]["pot"]}
    write(write_card(workspace, "bad_entity") / "engine/entities.json", entities)
    write(workspace / "x.dlc-state", {"entities": {"pot": STORED}})
    async with world_in(workspace).open_being() as being:
        assert being.cards == ["pot"]
        await being.card().backup()
        with pytest.raises(CardError, match="no backup"):
            await being.card().restore("../../../../../x.dlc-state")
        for tool in ("dlc_get_state", "dlc_reset", "dlc_recall"):
            with pytest.raises(CardError, match="no card"):
                await being.call(tool, {"card_id": "../pot"})
        with pytest.raises(InputError, match="not a date"):
            await being.call("dlc_recall", {"start": "../../x"})
    assert not list(tmp_path.rglob("escape*"))


@pytest.mark.parametrize("in_place", [False, True])
async def test_a_link_in_a_card_leads_nowhere(tmp_path, in_place):
    outside = tmp_path / "outside"
    write(outside / "chatlog/2026-01-05.jsonl", SAID)
    (write_card(tmp_path / "workspace") / "MEMORY").symlink_to(outside)
    before, found = files_in(outside), []
    try:
        async with world_in(tmp_path / "workspace", in_place=in_place).open_being() as being:
            await being.card().execute("/heat")
            found = (await being.card().memory.recall()).chatlog
    except VagusError as error:
        assert in_place and "link" in str(error)
    assert SAID not in found
    assert files_in(outside) == before
