import json
import re

import pytest

from tests.support import ACTORS, refusal, vagus, vagus_json
from vagus.cli.group import COMMANDS
from vagus.cli.messages import gist


def test_json_is_an_object_from_actor_to_reading(workspace):
    status = vagus_json("status", "--workspace", workspace)
    assert status.keys() == ACTORS.keys()
    assert status["need_tension"]["connection"]["saturation"] == pytest.approx(0.55, abs=0.01)
    assert gist("workspace_pulse", status["workspace_pulse"] | {"truncated": True}).endswith(
        "files 1 (truncated)"
    )


def test_the_table_fits_a_screen_and_users_text_stays_text(workspace):
    title = "[bold]fix\x1b[2J\nit[/x]"
    vagus_json("call", "sense_unresolved_weight", json.dumps({"add": title}), cwd=workspace)
    done = vagus("status", cwd=workspace)
    assert done.stderr == ""
    assert re.search(r"^connection +[█░]{12} +0\.5\d", done.stdout, re.MULTILINE)
    assert "[bold]fix" in done.stdout and "it[/x]" in done.stdout and "\x1b" not in done.stdout
    assert len(done.stdout.splitlines()) <= 24


def test_disabled_actors_have_no_rows(tmp_path):
    (tmp_path / "vagus.toml").write_text(f"disabled = {[n for n in ACTORS if n != 'face']}")
    assert vagus("status", cwd=tmp_path).stdout.split()[0] == "face"


@pytest.mark.parametrize(
    ("command", "settings", "words"),
    [
        (["run"], 'timezone = "Asia/Shangai"', ["timezone", "did you mean Asia/Shanghai"]),
        (["status"], "[hormone]\ndaily_budge = 5", ["hormone.daily_budge", "daily_budget?"]),
        (["call", "sense_face"], "language = en", ["not valid TOML", "line 1"]),
    ],
)
def test_a_bad_setting_is_named_and_nothing_is_made(tmp_path, command, settings, words):
    (tmp_path / "vagus.toml").write_text(settings)
    message = refusal(vagus(*command, "--workspace", tmp_path))
    assert all(word in message for word in ["vagus.toml", *words]), message
    assert [path.name for path in tmp_path.iterdir()] == ["vagus.toml"]


@pytest.mark.parametrize(
    "command", [["run"], ["status"], ["call", "sense_face"], ["simulate", "-"]]
)
def test_a_missing_workspace_is_named_and_not_made(tmp_path, command):
    message = refusal(vagus(*command, "--workspace", "typo", cwd=tmp_path, input=""))
    assert "typo is not a folder" in message
    assert not any(tmp_path.iterdir())


def test_a_mistyped_command_gets_a_hint():
    assert "did you mean status?" in refusal(vagus("statsu"))


def test_help_lists_every_command():
    done = vagus("--help")
    assert re.findall(r"^  (\w+)  ", done.stdout, re.MULTILINE) == list(COMMANDS), done.stderr
