import pytest

import vagus
import vagus.blocking
from vagus.habitat import search

IDS = ["ada", "book-club", "CLUB-7", "100%_a\\b", "Straße", "İzmir", "Οδός", "Élodie", "小雨"]
FOUND = {
    "club": ["CLUB-7", "book-club"],
    "Ada": ["ada"],
    "ＡＤＡ": ["ada"],  # as a Chinese keyboard types it
    "STRASSE": ["Straße"],
    "izm": ["İzmir"],
    "ΟΔΌΣ": ["Οδός"],
    "e\u0301lo": ["Élodie"],
    "雨": ["小雨"],
    "%": ["100%_a\\b"],
    "_": ["100%_a\\b"],
    "\\": ["100%_a\\b"],
    "a\nb": [],
    "\0": [],
    "\ud800": [],
    "x" * 10_000: [],
}


def test_any_part_of_an_id_is_found_in_any_case(habitat_url, monkeypatch):
    monkeypatch.setattr(search, "BATCH", 2)
    with vagus.blocking.open_habitat(habitat_url) as habitat:
        for being in IDS:
            habitat.configure(being, language="en")
        assert {text: habitat.ids(containing=text) for text in FOUND} == FOUND
        assert habitat.ids(containing="A", limit=2) == ["100%_a\\b", "Straße"]
        assert habitat.ids(after="Straße", containing="A") == ["ada"]
        assert habitat.ids("b", containing="CLUB") == ["book-club"]
        with pytest.raises(vagus.InputError, match="containing must be text"):
            habitat.ids(containing=None)
