import re
import tomllib

import pytest

from tests.support import refusal, vagus, vagus_json
from vagus import Config
from vagus.config.setup import setup_of


def test_a_being_lives_by_the_file_that_was_written(tmp_path):
    choices = "--profile", "Companion", "--language", "ZH", "--timezone", "asia/kathmandu"
    done = vagus("init", *choices, "--workspace", tmp_path)
    assert done.stdout == f"Wrote {tmp_path / 'vagus.toml'}\n"
    assert tomllib.loads((tmp_path / "vagus.toml").read_text()) == {
        "profile": "companion",
        "language": "zh",
        "timezone": "Asia/Kathmandu",
    }
    status = vagus_json("status", "--workspace", tmp_path)
    assert status["time_sense"]["timezone"] == "Asia/Kathmandu"
    assert not status["silence_gate"]["reason"].isascii()


def test_with_no_choices_it_changes_no_default_and_its_examples_are_valid(tmp_path):
    assert vagus("init", cwd=tmp_path).returncode == 0
    text = (tmp_path / "vagus.toml").read_text()
    assert tomllib.loads(text) == {"language": "en"}
    examples = tomllib.loads(re.sub(r"(?m)^# (?=\[|\w+ = )", "", text))
    assert " ".join(examples) == "profile language timezone prompt hormone silence_gate"
    assert "quiet_from" in repr(Config(**examples))


def test_the_profile_dsh_keeps_its_tagged_lines(tmp_path):
    assert vagus("init", "--profile", "DSH", cwd=tmp_path).returncode == 0
    assert setup_of(tmp_path / "vagus.toml").settings.tables["prompt"].style == "tagged"


def test_config_names_the_file(tmp_path):
    path = tmp_path / "other.toml"
    assert vagus_json("init", "--config", path, cwd=tmp_path) == {"path": str(path)}
    assert list(tmp_path.iterdir()) == [path]


def test_it_never_overwrites(tmp_path):
    (tmp_path / "vagus.toml").write_text("mine, and not even TOML")
    assert "exists already" in refusal(vagus("init", "--profile", "coder", cwd=tmp_path))
    assert (tmp_path / "vagus.toml").read_text() == "mine, and not even TOML"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--timezone", "Europe/Berln"], "did you mean Europe/Berlin?"),
        (["--profile", "poet"], "companion"),
        (["--workspace", "missing"], "not a folder"),
    ],
)
def test_a_wrong_choice_writes_nothing(tmp_path, arguments, cause):
    assert cause in refusal(vagus("init", *arguments, cwd=tmp_path))
    assert not list(tmp_path.iterdir())
