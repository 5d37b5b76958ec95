from tests.actors.dlc.tables import Table, write_card
from vagus.actors.dlc.library import BUNDLED, load_cards, new_card_files
from vagus.persistence.card_files import find_cards


def table_at(folder):
    cards, messages = load_cards(find_cards(folder))
    assert messages == []
    ((_, card),) = cards.values()
    return Table(card)


def test_ember_can_be_won_over_and_flown():
    table = table_at(BUNDLED)
    table.senses["hormone.energy"] = 0.9
    assert "chilli" in table.refused("/fly")
    table.run("/market")
    petted = [table.run("/pet") for _ in range(10)]
    assert len({result.text for result in petted}) == 5
    assert "threshold.friends" in petted[-1].narrative_ids
    assert "does not come down" in table.run("/fly").text


def test_ember_sparks_for_a_while_and_grows_cold():
    table = table_at(BUNDLED)
    table.run("/market")
    table.run("/use chilli")
    assert "hiccups" in table.run("/look").text
    table.tick(3)
    assert "hiccups" not in table.run("/look").text
    assert table.tick(288).narrative_ids == ["threshold.hungry", "threshold.cold"]


def test_a_new_card_plays(tmp_path):
    table = table_at(write_card(tmp_path, new_card_files("fern")))
    assert table.game.card.id == "fern"
    table.run("/water")
    assert table.run("/look").text == "The fern is at 50 out of 100."
