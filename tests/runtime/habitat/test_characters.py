import vagus
from tests.runtime.api.cards.characters import as_png, drop, text_chunk, v2
from tests.runtime.habitat.support import PRAISE, opened, rows
from vagus.habitat import configurations


def test_a_character_card_that_appears_plays_for_each_user(habitat_url, tmp_path, monkeypatch):
    monkeypatch.setattr(configurations, "CARDS_CHECKED_EVERY", 0)
    with opened(habitat_url, workspace=tmp_path) as habitat:
        sam, kim = habitat.being("sam"), habitat.being("kim")
        sam.emit(PRAISE)
        assert sam.cards == []
        drop(tmp_path, "mira.png", as_png(text_chunk(b"chara", v2())))
        habitat.configure("sam", dlc={"user_name": "Sam"})
        for being in (sam, kim):
            being.emit(vagus.UserMessage("hello"))
        assert "Sam is stranded." in sam.instructions
        assert kim.card().greetings[0] == "Come in, User."
        assert sam.card().lore("lamp")[1] == "Mira's lamp burns whale oil."
        assert sam.why("dopamine").causes
    assert "whale" not in repr(rows(habitat_url))
