import pytest

from tests.actors.dlc.tables import Table, card_of, change
from vagus.bus.errors import CardError

UP = {"type": "modifier", "modifier_id": "up"}
ITEMS = [
    {"id": "item_tea", "name": "Green Tea", "effect": UP, "max_stack": 3, "rarity": "Rare"},
    {"id": "hat", "type": "equippable", "effects": [UP]},
    {"name": "bell", "stackable": False, "effects": [UP], "use_cooldown_seconds": 10},
    {"id": "dud", "effect": "gone", "rarity": "mythic"},
]


@pytest.fixture
def table():
    def trade(*pairs):
        return [{"type": "item", "item_id": name, "quantity": count} for name, count in pairs]

    return Table(
        items={"items": ITEMS},
        modifiers={"up": change(base=5)},
        commands=[
            {"id": "brew", "effects": trade(("item_tea", 2))},
            {"id": "swap", "effects": trade(("hat", 1), ("item_tea", -3))},
        ],
        narratives={"action.use.bell": "Ding."},
    )


def test_types_and_rarities():
    assert [(item.type, item.rarity) for item in card_of(items=ITEMS).items.values()] == [
        ("consumable", "rare"),
        ("equippable", "common"),
        ("permanent", "common"),
        ("consumable", "common"),
    ]


def test_the_item_effect_stacks_to_the_limit_and_takes_only_what_is_there(table):
    table.run("brew")
    assert table.refused("swap") == "That takes 3 × Green Tea, and the inventory has 2."
    table.run("brew")
    assert table.owned == {"item_tea": 3}
    table.run("swap")
    assert table.owned == {"hat": 1}


def test_a_consumable_is_spent(table):
    table.run("brew")
    assert table.run("/use green tea").text == "You use Green Tea."
    assert table.run("/use", item="tea").narrative_ids == ["action.use.item_tea"]
    assert (table["joy"], table.owned) == (20, {})
    assert table.refused("/use item_tea") == "There is no Green Tea in the inventory."


def test_an_equippable_toggles_and_acts_on_equipping(table):
    table.do("give", "hat", 1)
    assert [table.do("use", "hat") and table["joy"] for _ in range(3)] == [15, 15, 20]
    assert table.run("/inventory").text == "hat ×1 (common, equipped)"
    table.do("give", "hat", -1)
    assert table.state.inventory.equipped == ()
    assert table.run("/inventory").text == "The inventory is empty."


def test_a_permanent_item_stays_and_keeps_its_cooldown(table):
    table.do("give", "bell", 1)
    assert table.run("/use bell").text == "Ding."
    table.now += 3
    table.restart()
    assert "7 more seconds" in table.refused("/use bell")
    table.state = table.game.shift(table.state, -7)
    table.run("/use bell")
    assert (table["joy"], table.owned) == (20, {"bell": 1})


def test_an_item_that_fails_is_not_spent(table):
    table.do("give", "dud", 1)
    assert "'gone'" in table.refused("/use dud")


def test_refusals(table):
    assert "Did you mean bell?" in table.refused("/use bel")
    assert "which item" in table.refused("/use")
    for item, quantity in [("wand", 1), ("hat", -1), ("hat", 1.5), ("hat", float("nan"))]:
        with pytest.raises(CardError):
            table.do("give", item, quantity)
