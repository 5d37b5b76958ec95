"""A running being looks at its cards on real time, so these tests wait for it."""

import shutil

import pytest
import trio

import vagus
from tests.runtime.api.cards.cards import edit, heat, write, write_card
from tests.runtime.api.cards.characters import as_json, drop, v2
from vagus.history.audit import audit
from vagus.live import card_watch
from vagus.persistence.file_store import FileStore

CONFIG = vagus.Config(dlc={"tick": "command"}, disabled=["workspace_pulse"])


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(card_watch, "SHORTEST_PAUSE", 0.02)


async def until(condition):
    with trio.fail_after(60):
        while not condition():
            await trio.sleep(0.02)


async def test_an_edit_takes_effect_and_keeps_the_state(tmp_path):
    folder = write_card(tmp_path)
    async with vagus.open_being(tmp_path, config=CONFIG) as being:
        card = being.card()
        await card.execute("/boil")
        edit(folder / "engine/entities.json", '"steam":', '"salt": {"initial": 3}, "steam":')
        edit(folder / "engine/narratives.json", "Heat is", "Now at")
        write(folder / "card.json", {"card_id": "pot", "card_name": "Kettle"})
        await until(lambda: card.name == "Kettle")
        assert "Kettle" in being.instructions
        assert (await card.execute("/heat")).text == "Now at 59."
        assert "cooldown" in (await card.execute("/boil")).error
    async with vagus.open_being(tmp_path, config=CONFIG) as being:
        pot = {"channels": {"heat": 58, "salt": 3, "steam": 9}, "flags": {"lid": 1}}
        assert await being.card().state() == {"pot": pot}
        assert (await being.card().inventory())[0].quantity == 2


async def test_a_broken_edit_is_a_fault_and_the_last_good_card_runs_on(tmp_path):
    folder = write_card(tmp_path)
    async with (
        vagus.open_being(tmp_path, config=CONFIG) as being,
        being.subscribe("runtime/fault") as faults,
    ):
        edit(folder / "engine/modifiers.json", '"base": 10', '"base": 20,')
        with trio.fail_after(60):
            fault = await anext(faults)
        assert fault.source == "dlc" and "modifiers.json" in fault.error
        assert (await being.card().execute("/heat")).text == "Heat is 60."
        edit(folder / "engine/modifiers.json", '"base": 20,', '"base": 20')
        write(folder / "card.json", {"card_id": "pot", "card_name": "Mended"})
        await until(lambda: being.card().name == "Mended")
        assert (await being.card().execute("/heat")).text == "Heat is 79."


async def test_a_card_that_is_taken_away_and_put_back_has_its_state(tmp_path):
    folder = write_card(tmp_path)
    async with vagus.open_being(tmp_path, config=CONFIG) as being:
        card = being.card()
        await card.apply_modifier("heat")
        shutil.move(folder, tmp_path / "away")
        await until(lambda: not being.cards)
        with pytest.raises(vagus.VagusError):
            await card.execute("/heat")
        shutil.move(tmp_path / "away", folder)
        await until(lambda: being.cards)
        assert await heat(card) == 60


async def test_a_folder_that_appears_is_noticed_and_that_is_replayed(tmp_path):
    async with vagus.open_being(tmp_path, config=CONFIG) as being:
        drop(tmp_path, "mira.json", as_json(v2()))
        await until(lambda: being.cards)
        assert "lighthouse" in being.instructions and len(being.card().lore("lamp")) == 2
        drop(tmp_path, "mira.json", as_json(v2(first_mes="Again?")))
        await until(lambda: being.card().greetings[0] == "Again?")
        setup = being._runner.graph.setup
    assert audit(FileStore(tmp_path / ".dsh"), setup).confirmed


async def test_beings_share_a_card_and_the_watch_outlives_the_first_of_them(tmp_path):
    folder = write_card(tmp_path)
    config = vagus.Config(dlc={"cards_dir": folder.parent}, disabled=["workspace_pulse"])
    for name in "ab":
        (tmp_path / name).mkdir()
    async with vagus.open_being(tmp_path / "a", config=config) as stays:
        async with vagus.open_being(tmp_path / "b", config=config) as leaves:
            write(folder / "card.json", {"card_id": "pot", "card_name": "Kettle"})
            await until(lambda: stays.card().name == leaves.card().name == "Kettle")
            assert stays._runner.games["pot"].card is leaves._runner.games["pot"].card
        write(folder / "card.json", {"card_id": "pot", "card_name": "Urn"})
        await until(lambda: stays.card().name == "Urn")


async def test_form_and_temperament_follow_the_default_card(tmp_path):
    async def rest():
        return (await being.call("sense_affect_core"))["baseline"]["valence"]

    async with vagus.open_being(tmp_path, config=CONFIG) as being:
        await being.emit(vagus.Travel("Asia/Tokyo"))
        plain = await rest()
        drop(tmp_path, "mira.json", as_json(v2()))
        await until(lambda: being.cards)
        snapshot = await being.snapshot()
        assert (snapshot.body.tail, snapshot.time_sense.timezone) == (None, "Asia/Tokyo")
        (tmp_path / "cards/mira.json").unlink()
        sunny = {"card_id": "pot", "card_name": "Sunny", "temperament": {"agreeableness": 1}}
        write(write_card(tmp_path) / "card.json", sunny)
        await until(lambda: being.cards == ["pot"] and being.card().name == "Sunny")
        assert (await being.snapshot()).body.tail
        assert await rest() > plain + 0.05
        await being.emit(vagus.Feel(0.5))
        setup = being._runner.graph.setup
    assert audit(FileStore(tmp_path / ".dsh"), setup).confirmed
