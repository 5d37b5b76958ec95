import os

import pytest
from rich.cells import cell_len

from tests.support import refusal, vagus, vagus_json
from vagus.cli.charts import sparkline


@pytest.fixture(scope="module")
def chapters():
    return vagus_json("demo")["chapters"]


def told(chapter, kind):
    return [moment["text"] for moment in chapter["moments"] if moment["kind"] == kind]


def test_each_chapter_shows_what_its_script_is_for(chapters):
    good, failing, night, silence, card = chapters
    assert max(good["curves"]["dopamine"]) > 0.6
    assert "enthusiasm" in told(good, "prompt")[0]
    assert max(failing["curves"]["cortisol"]) > 0.75
    assert "Reply briefly" in told(failing, "prompt")[-1]
    assert "full length" in told(night, "prompt")[0]
    assert told(failing, "mood")[0].startswith("tense")
    assert min(night["curves"]["energy"]) < 0.2
    assert "the migration" in told(silence, "urge")[0]
    days = [moment["at"][:10] for moment in silence["moments"] if moment["kind"] == "urge"]
    assert len(days) == len(set(days))
    assert any("roasts the chestnut" in text for text in told(card, "card"))
    assert "The stove needs a log" in told(card, "threshold")[0]
    assert card["curves"]["warmth"][-1] < max(card["curves"]["warmth"]) / 2


def test_a_friendship_forms_and_outlasts_a_quarrel():
    friendship = vagus_json("demo")["friendship"]
    bonds = told(friendship, "bond")
    assert [text.split()[-1] for text in bonds if "→" in text] == [
        "acquaintance",
        "friend",
        "close",
    ]
    before, hurt, mended = (float(text.split()[-1]) for text in bonds if "affection" in text)
    assert hurt < mended < before
    assert "close friend" in told(friendship, "prompt")[-2]
    assert "gently" in told(friendship, "prompt")[-1]


def test_the_page_tells_every_moment_in_80_columns_and_writes_nothing(chapters, tmp_path):
    homes = {"HOME": str(tmp_path), "DSH_HOME": str(tmp_path), "COLUMNS": "200"}
    done = vagus("demo", cwd=tmp_path, env=os.environ | homes)
    assert (done.returncode, done.stderr) == (0, "")
    assert max(map(cell_len, done.stdout.splitlines())) == 80
    page = " ".join(done.stdout.split())
    for moment in (moment for chapter in chapters for moment in chapter["moments"]):
        assert " ".join(moment["text"].split()) in page
    assert sparkline(chapters[1]["curves"]["cortisol"]) in page
    assert list(tmp_path.iterdir()) == []


def test_other_settings_give_another_life(tmp_path):
    config = tmp_path / "calm.toml"
    config.write_text('disabled = ["face"]\n[hormone]\nerror_cortisol = 0\nstreak_cortisol = 0\n')
    failing = vagus_json("demo", "--config", config)["chapters"][1]
    assert max(failing["curves"]["cortisol"]) < 0.3
    assert "missing.toml" in refusal(vagus("demo", "--config", tmp_path / "missing.toml"))


def test_a_sparkline_keeps_its_scale():
    assert sparkline([-5, 0, 0.5, 1, 5]) == "▁▁▅██"
    assert sparkline([3, 3], 3, 3) == "▁▁"
