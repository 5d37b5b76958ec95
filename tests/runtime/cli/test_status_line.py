import json
import re
import subprocess
import sys
from contextlib import nullcontext

import pytest

from tests.support import ACTORS, refusal, running, vagus
from vagus import Deed, blocking


@pytest.fixture(autouse=True)
def outside_any_host(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


def line(folder, *arguments):
    done = vagus("status", "--line", *arguments, cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def hook(workspace, name, **fields):
    event = {"hook_event_name": name, "session_id": "s", "tool_name": "Bash\x1b[2J"} | fields
    vagus("hook", input=json.dumps(event), cwd=workspace)


def test_looking_makes_no_being(tmp_path):
    assert re.fullmatch(r"\w+ · energy 0\.\d\d · cortisol 0\.20\n", line(tmp_path))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("beside", [nullcontext, running], ids=["alone", "running"])
def test_it_tells_of_trouble_while_that_lasts_from_any_folder_of_the_project(workspace, beside):
    (workspace / "vagus.toml").touch()
    (below := workspace / "below").mkdir()
    with beside(workspace):
        for _ in range(4):
            hook(workspace, "PostToolUse", tool_response="no match")
        assert re.match(r"stuck: Bash\S* repeated 4 times · ", shown := line(below))
        assert shown.rstrip("\n").isprintable()
        for number in range(4):
            hook(workspace, "PostToolUseFailure", error=str(number))
        assert line(below).startswith("stuck: 4 failures in a row · ")
        hook(workspace, "Stop")
        assert "stuck" not in line(below)


def test_beside_a_running_being_it_loads_next_to_nothing(workspace):
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
    command = [sys.executable, "-c", f"{program} from vagus.cli import main; main()"]
    with running(workspace):
        said = subprocess.check_output([*command, "status", "--line"], cwd=workspace).decode()
    assert "energy" in said
    assert not {"click", "trio", "msgspec", "rich"} & set(said.split())


def test_it_has_the_strongest_emotion_but_not_its_cause(workspace):
    (workspace / "vagus.toml").write_text('profile = "companion"')
    with blocking.open_being(workspace) as being:
        being.emit(Deed(0.2, "bob"), Deed(-0.9, "ann", "burnt my orchard"))
    assert re.match(r"\w+ · anger 0\.\d\d · energy [^a-z]+ · cortisol", line(workspace))
    assert "burnt my orchard" in vagus("status", cwd=workspace).stdout


def test_actors_that_are_off_are_left_out(tmp_path):
    (tmp_path / "vagus.toml").write_text(f"disabled = {[n for n in ACTORS if n != 'affect_core']}")
    assert re.fullmatch(r"\w+\n", line(tmp_path))


def test_a_being_in_a_habitat_has_one_too(tmp_path):
    done = vagus("status", "--line", "--habitat", tmp_path / "h.db", "--being", "a", cwd=tmp_path)
    assert " · energy " in done.stdout, done.stderr


def test_bad_input_is_named(tmp_path):
    assert "typo is not a folder" in refusal(vagus("status", "--line", "--workspace", "typo"))
    assert "--json" in vagus("status", "--line", "--json", cwd=tmp_path).stderr
