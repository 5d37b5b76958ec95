"""The commands, on a habitat's beings."""

import json
import time
import zipfile

import pytest

import vagus
from tests.runtime.habitat.support import BLAME, EMBER, PRAISE, Clock, opened, rows, sql
from tests.support import refusal, vagus_json
from tests.support import vagus as command
from vagus.actors.locale import DAY, HOUR
from vagus.habitat import copying

SETTINGS = {"profile": "companion", "timezone": "Asia/Tokyo", "dlc": EMBER}


def live(url, ids=("a",)):
    with opened(url, clock := Clock(time.time() - 4 * DAY), **SETTINGS) as habitat:
        for pause in (60, 3 * HOUR, 2.5 * DAY, 9 * HOUR):
            clock.now += pause
            habitat.take_urges()
            for being in map(habitat.being, ids):
                being.emit(PRAISE, BLAME, vagus.ToolResult(ok=False))
                being.card().execute("/pet")
                being.prompt_line()
        habitat.configure(ids[0], language="zh")


@pytest.fixture
def at(habitat_url):
    live(habitat_url)
    return "--habitat", habitat_url, "--being", "a"


def test_reading_uses_the_workers_settings_and_changes_nothing(at, habitat_url, tmp_path):
    before = rows(habitat_url)
    status = vagus_json("status", *at)
    assert (status["time_sense"]["timezone"], list(status["dlc"])) == ("Asia/Tokyo", ["ember"])
    assert vagus_json("why", "cortisol", *at)["causes"]
    assert command("report", "-o", page := tmp_path / "a.html", *at).returncode == 0
    assert 'lang="zh' in page.read_text("utf-8")
    (other := tmp_path / "other.toml").write_text('timezone = "UTC"')
    assert vagus_json("status", "--config", other, *at)["time_sense"]["timezone"] == "UTC"
    assert rows(habitat_url) == before


def test_a_replay_arrives_at_the_row(at):
    replayed = vagus_json("replay", *at)
    assert (replayed["confirmed"], replayed["difference"]) == (True, None)
    assert replayed["events"] >= 16


def test_calls_and_cards(at, habitat_url):
    add = "call", "sense_unresolved_weight", '{"add": "a"}', "--key", "k"
    assert vagus_json(*add, *at) == vagus_json(*add, *at)
    name = vagus_json("card", "backup", *at)["backup"]
    assert vagus_json("card", "restore", *at) == {"restored": name}
    status = vagus_json("status", "--being", "a", env={"VAGUS_HABITAT": habitat_url})
    assert status["unresolved_weight"]["count"] == 1


def test_one_option_alone_is_refused(tmp_path):
    for half in (["--being", "a"], ["--habitat", tmp_path / "beings.db"]):
        assert "go together" in refusal(command("status", *half, env={}))
    assert "no habitat at" in refusal(command("habitat", "list", "--habitat", tmp_path / "x"))
    assert list(tmp_path.iterdir()) == []


def test_export_import_list_and_erase(at, tmp_path):
    assert command("habitat", "export", file := tmp_path / "a.zip", *at).returncode == 0
    assert json.loads(zipfile.ZipFile(file).read("habitat.json")) == {"language": "zh"}
    assert "--replace" in refusal(command("habitat", "import", file, *at))
    assert command("habitat", "import", file, *at[:3], "b").returncode == 0
    assert command("habitat", "erase", *at).returncode == 0
    assert command("habitat", "list", *at[:2]).stdout == "b\n"
    assert "no being" in refusal(command("habitat", "erase", *at))


def stored(url):
    changes = "SELECT being, revision, ordinal, position, topic, message FROM vagus_changes"
    found = rows(url) | {"vagus_changes": sql(url, f"{changes} ORDER BY position")}
    return found, sql(url, "SELECT * FROM vagus_habitat")


def test_a_copy_loses_nothing_and_goes_on_if_it_was_cut_short(habitat_url, tmp_path, monkeypatch):
    live(source := str(tmp_path / "source.db"), ids=["a", "B", "ü", "用户", "z"])
    monkeypatch.setattr(copying, "BATCH", 2)
    next(cut := copying.copy_habitat(source, habitat_url))
    cut.close()
    assert vagus_json("habitat", "copy", source, habitat_url) == {"copied": 3}
    assert stored(habitat_url) == stored(source)
    assert vagus_json("habitat", "copy", habitat_url, back := tmp_path / "back.db")["copied"] == 5
    assert stored(str(back)) == stored(source)


def test_a_copy_overwrites_nothing(at, habitat_url, tmp_path):
    live(source := str(tmp_path / "source.db"))
    before = rows(habitat_url)
    assert "beings of its own" in refusal(command("habitat", "copy", source, habitat_url))
    assert rows(habitat_url) == before
