import json

import pytest

from tests.actors.dlc.tables import PET, START, Table, change
from vagus.bus.errors import CardError

PARTS = {
    "modifiers": {
        "luck": {**change("add", "age", random=9), "trigger_probability": 0.5},
        "hold": {**change("state_set", base=50, duration_ticks=4), "cooldown_ticks": 9},
    },
    "thresholds": {"t": {"channel": "joy", "value": 50, "cooldown_ticks": 7}},
    "items": [{"id": "hat", "type": "equippable", "use_cooldown_seconds": 5}],
    "commands": [
        {"id": "roll", "modifier": "luck"},
        {"id": "hold", "effects": ["hold", {"type": "state", "flag": "x"}], "cooldown_seconds": 9},
    ],
    "narratives": {"action.roll": [{"op": "rand", "variants": list("abcdef")}]},
}


@pytest.fixture
def table():
    table = Table(seed=None, **PARTS)
    table.do("give", "hat", 1)
    for text in ("roll", "hold", "/use hat"):
        table.run(text)
    table.tick()
    return table


def test_export_reset_import_gives_back_the_same_state(table):
    before = table.state
    export = json.loads(json.dumps(table.game.export(before, table.now)))
    table.do("reset")
    assert table.state != before
    table.do("import_state", export)
    assert table.state == before
    assert table.played.backup
    assert [published.command for published in table.played.changes] == ["import"]


@pytest.mark.parametrize("seed", [7, None])
def test_a_restart_gives_the_same_draws(seed):
    steady, restarted = Table(seed=seed, **PARTS), Table(seed=seed, **PARTS)
    for _ in range(10):
        restarted.now += 1
        restarted.restart()
        assert (restarted.run("roll"), restarted.tick(3)) == (steady.run("roll"), steady.tick(3))


def test_the_files_keep_their_keys(table):
    files = table.game.dump(table.state)
    assert tuple(files) == table.game.paths
    assert files["state/pet.json"]["meta"] == {
        "_state_set": {"joy": {"original": 10, "remaining": 3}},
        "_cooldowns": {"hold": 8},
        "_threshold_cd": {"t": 6},
    }
    assert files["state/inventory.json"]["last_used"] == {"hat": START * 1000}


@pytest.mark.parametrize(
    "inventory",
    [
        {"quantities": {"hat": 1}, "equipped": ["hat"], "last_used": {"hat": START * 1000}},
        {"slots": {"hat": 1}, "equipped": ["hat"], "used_at": {"hat": START}},
        {"slots": [{"item_id": "hat"}], "equipped": {"hat": True}, "used_at": {"hat": START}},
    ],
)
def test_the_inventories_of_other_engines(table, inventory):
    loaded = table.game.load({"state/inventory.json": inventory}, START + 1)
    assert loaded.inventory == table.state.inventory


def test_a_saved_state_is_fitted_to_the_card(table):
    saved = {"channels": {"joy": 900, "old": 3}, "meta": {"_threshold_cd": {"t": 10**9, "u": 1}}}
    state = table.game.load({"state/pet.json": saved}, START)
    assert table.game.entities(state)["pet"]["channels"] == {"joy": 100, "age": 0}
    assert table.game.dump(state)["state/pet.json"]["channels"]["old"] == 3
    assert state.entities["pet"].threshold_waits == {"t": 7}


@pytest.mark.parametrize(
    ("path", "document"),
    [
        ("state/pet.json", []),
        ("state/pet.json", {"channels": {"joy": float("inf")}}),
        ("state/inventory.json", {"quantities": {"hat": -1}}),
        ("state/.card.json", {"draws": "many"}),
    ],
)
def test_a_wrong_shape_names_its_document(table, path, document):
    with pytest.raises(CardError, match=f"^{path}"):
        table.game.load({path: document}, START)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"card_id": "other"}, "for the card 'other'"),
        ({"protocol_version": "4.0"}, "unknown version"),
        ({"entities": {}}, "no entity"),
        ({"entities": None}, r"\$\.entities"),
        ({"card_id": None, "entities": {"../x": {"channels": {}}}}, "has the entity '../x'"),
        ({"card_id": None, "entities": {"pet": {"channels": {"hp": 1}}}}, "none of the card's"),
        ({"entities": {"pet": {"channels": {"joy": "high"}}}}, "entity 'pet'"),
        ({"entities": {"pet": {"channels": {"joy": float("nan")}}}}, "not a finite number"),
        ({"inventory": {"quantities": {"hat": -1}}}, "inventory"),
    ],
)
def test_a_damaged_import_is_refused(table, damage, message):
    with pytest.raises(CardError, match=message):
        table.do("import_state", table.game.export(table.state, START) | damage)


def test_an_import_without_an_inventory_leaves_it_alone(table):
    table.do("import_state", {"entities": {"pet": {"channels": {"joy": 7}}}})
    assert (table["joy"], table.owned) == (7, {"hat": 1})


def test_an_edit_keeps_the_state_and_undoing_it_loses_nothing(table):
    age = table["age"]
    for entities in ({"pet": {"channels": {"joy": {"max": 20}, "new": 4}}}, {"other": {}}):
        edited = Table(entities=entities).game
        table.state = edited.advance(edited.adopt(table.state, START), 1, START).state
        assert list(edited.entities(table.state)) == list(entities)
    table.state = Table(entities=PET).game.adopt(table.state, START)
    assert (table["joy"], table["age"], table.owned) == (20, age, {"hat": 1})
