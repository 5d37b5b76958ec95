import threading

import pytest

import vagus
from tests.runtime.api.cards.cards import write_card
from tests.runtime.api.cards.characters import as_json, as_png, drop, text_chunk, v2
from tests.runtime.habitat.support import PRAISE, opened, received, rows
from vagus.habitat import configurations, runner, worker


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


@pytest.fixture
def url(tmp_path):
    """A habitat in which another worker gave Sam a card, and tools, that are not the default."""
    write_card(tmp_path)
    drop(tmp_path, "mira.json", as_json(v2()))
    with opened(url := str(tmp_path / "beings.db"), workspace=tmp_path) as habitat:
        own = {"dlc": {"default_card": "pot"}, "memory": {"tools": True}, "bond": {"enabled": True}}
        habitat.configure("sam", **own)
    return url


@pytest.mark.parametrize(
    "is_own",
    [
        lambda being: "lighthouse" not in being.instructions,
        lambda being: "memory_search" in [tool.name for tool in being.tools],
        lambda being: being.card().id == "pot",
        lambda being: being.call("dlc_execute", {"command": "/heat"})["text"] == "Heat is 60.",
        lambda being: being.call("memory_search") == [],
        lambda being: being.call("sense_bond")["reading"]["stage"] == "stranger",
    ],
)
def test_own_settings_hold_from_the_first_use_in_a_new_worker(url, tmp_path, is_own):
    with opened(url, workspace=tmp_path) as habitat:
        assert is_own(habitat.being("sam"))


def test_a_new_worker_knows_the_beings_own_topics(url, tmp_path):
    with (
        opened(url, workspace=tmp_path) as habitat,
        habitat.being("sam").subscribe("sense/bond") as readings,
    ):
        habitat.being("sam").emit(PRAISE)
        assert received(readings, 1)[0].reading.affection > 0


def test_attributes_go_on_while_the_database_does_not_answer(url, tmp_path, monkeypatch):
    asked, answers = [], threading.Event()
    monkeypatch.setattr(runner, "SETTINGS_WAIT", 0.01)
    monkeypatch.setattr(worker.Worker, "load_settings", lambda *_: asked.append(answers.wait(60)))
    with opened(url, workspace=tmp_path) as habitat:
        ids = [habitat.being(name).card().id for name in ("sam", "kim", "lee")]
        answers.set()
    assert (ids, asked) == (["mira"] * 3, [True])
    assert habitat.being("sam").cards == ["mira", "pot"]


def test_a_default_card_that_is_not_there_is_refused(url, tmp_path):
    with opened(url, workspace=tmp_path) as habitat:
        with pytest.raises(vagus.InputError, match=r"no card 'mirra'.*mira"):
            habitat.configure("sam", dlc={"default_card": "mirra"})
        assert habitat.being("sam").card().id == "pot"
