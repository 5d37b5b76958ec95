"""A being whose bonds are too many for its row."""

import pytest

import vagus
from tests.runtime.habitat.support import Clock, opened, rows, sql
from vagus.actors.locale import DAY

SETTINGS = {"profile": "companion", "bond": {"most_bonds": 300}}
PEOPLE = [f"person {number}" for number in range(330)]


def meet(being, speakers, tone="praise"):
    being.emit(*(vagus.UserMessage("", speaker=speaker, tone=tone) for speaker in speakers))


def bonds(being):
    return [being.call("sense_bond", {"speaker": one})["reading"] for one in PEOPLE[::7]]


def pages(habitat_url):
    return dict(
        sql(habitat_url, "SELECT path, data FROM vagus_files WHERE path LIKE ?", "bond-pages/%")
    )


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def habitat(habitat_url, clock):
    with opened(habitat_url, clock, **SETTINGS) as habitat:
        meet(habitat.being("room"), PEOPLE[:290])
        yield habitat


def test_a_message_writes_one_page_and_the_row_stays_small(habitat_url, habitat):
    before = pages(habitat_url)
    meet(habitat.being("room"), PEOPLE[:1], "blame")
    assert sum(page != before[path] for path, page in pages(habitat_url).items()) == 1
    assert b"person 100" not in bytes(rows(habitat_url)["vagus_beings"][0][6])


def test_the_bonds_are_those_of_a_being_that_holds_them_whole(
    habitat_url, habitat, clock, monkeypatch
):
    def live(being):
        meet(being, PEOPLE[100:], "blame")  # some are new, and take the places of others
        return being.prompt_line(), bonds(being), being.why("affection")

    whole = habitat.being("whole")
    with monkeypatch.context() as patch:
        patch.setattr("vagus.habitat.bond_pages.MOST_IN_ROW", 1_000)
        meet(whole, PEOPLE[:290])
        clock.now += 2 * DAY
        expected = live(whole)
    assert live(habitat.being("room")) == expected
    assert any(bond["last_seen"] is None for bond in expected[1])


@pytest.mark.parametrize("is_on", [True, False])
def test_they_survive_an_export_even_while_bonds_are_off(habitat, is_on):
    before = bonds(habitat.being("room"))
    habitat.configure("room", bond={"enabled": is_on})
    habitat.being("room").emit(vagus.Outcome(good=True))
    habitat.import_("copy", habitat.export("room"))
    for name in ("room", "copy"):
        habitat.configure(name, bond={"enabled": True})
        assert bonds(habitat.being(name)) == before


@pytest.mark.parametrize("is_on", [True, False])
def test_no_row_names_a_speaker_who_is_forgotten(habitat_url, habitat, is_on):
    def is_named():
        cells = (cell for table in rows(habitat_url).values() for row in table for cell in row)
        return any(b"person 289" in cell for cell in cells if isinstance(cell, bytes))

    before = bonds(habitat.being("room"))
    habitat.configure("room", bond={"enabled": is_on})
    assert is_named()
    habitat.being("room").forget("person 289")
    assert not is_named()
    habitat.configure("room", bond={"enabled": True})
    assert bonds(habitat.being("room")) == before


def test_a_damaged_page_costs_only_its_own_bonds(habitat_url, habitat, caplog):
    sql(habitat_url, "UPDATE vagus_files SET data = ? WHERE path = ?", b"junk", "bond-pages/07")
    room = habitat.being("room")
    known = [
        room.call("sense_bond", {"speaker": one})["reading"]["last_seen"] for one in PEOPLE[:99]
    ]
    assert 0 < known.count(None) < 8
    assert "bond-pages/07 is damaged" in caplog.text
