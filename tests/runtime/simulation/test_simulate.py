import json
import os
import re
from datetime import datetime

import pytest

from tests.support import examples, refusal, vagus

FIRST = '{"at": "2026-03-02T09:00:00Z", "type": "call", "tool": "sense_hormone"}'


def scenario(*lines):
    return "".join(json.dumps({"at": at, "type": kind} | rest) + "\n" for at, kind, rest in lines)


def simulate(text, *options, **process):
    done = vagus("simulate", "-", *options, input=text, **process)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def assert_agrees(found, wanted, place):
    if isinstance(wanted, dict):
        for key, value in wanted.items():
            assert_agrees(found[key], value, f"{place}.{key}")
    elif isinstance(wanted, float):
        step = 0.01 if place.endswith(("activity_level", "weight")) else 0.001
        assert found == pytest.approx(wanted, abs=step / 2 + 0.000_051), place
    else:
        assert found == wanted, place


def test_two_days_agree_with_an_independent_reading(shared, tmp_path):
    (tmp_path / "vagus.toml").write_text('profile = "dsh"')
    options = ["--timezone", "Asia/Shanghai", "--topics", "urge"]
    done = vagus("simulate", *options, shared / "scenarios/two-days.jsonl", cwd=tmp_path)
    lines = parsed(done.stdout)
    answers = [line for line in lines if line["type"] != "bus"]
    expected = parsed((shared / "scenarios/two-days.expected.jsonl").read_text())
    for found, wanted in zip(answers, expected, strict=True):
        assert datetime.fromisoformat(found["at"]) == datetime.fromisoformat(wanted["at"])
        if "prompt_names" in wanted:
            names = re.findall(r"(\w+) \d\.\d\d", found["result"])
            assert names == wanted["prompt_names"], wanted["at"]
        else:
            assert found["tool"] == wanted["tool"]
            assert_agrees(found["result"]["reading"], wanted["reading"], wanted["at"])
    urges = [line["at"][5:16] for line in lines if line["type"] == "bus"]
    assert urges == ["03-02T13:50", "03-02T17:50", "03-03T08:00", "03-03T19:15"]


def test_two_runs_print_the_same_bytes_and_leave_the_workspace_alone(workspace):
    text = scenario(
        ("2026-03-02 09:00", "user_message", {"text": "thanks"}),
        ("2026-03-02 09:01", "files", {"paths": [f"src/{n}.py" for n in range(25)]}),
        ("2026-03-02 09:02", "call", {"tool": "sense_unresolved_weight", "args": {"add": "x"}}),
        *[("2026-03-02 09:03", "tool_result", {"ok": False, "session": s}) for s in "abcabcabc"],
        ("2026-03-02 09:04", "call", {"tool": "dlc_execute", "args": {"command": "/help"}}),
        ("2026-03-02 09:04", "call", {"tool": "dlc_reset"}),
        ("2026-03-02 09:05", "stop", {}),
        ("2026-03-03 09:05", "start", {}),
        ("2026-03-03 13:05", "call", {"tool": "sense_face", "args": {"wrong": 1}}),
    )
    first, second = (
        simulate(text, "--topics", "*", cwd=workspace, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second
    assert {"urge", "dlc/change", "sense/body"} <= {line.get("topic") for line in parsed(first)}
    assert "unknown argument 'wrong'" in parsed(first)[-1]["error"]
    assert [path.name for path in workspace.iterdir()] == ["vagus.toml"]


def test_both_daylight_saving_changes(tmp_path):
    times = ["03-29 01:30", "03-29 03:30", "10-25 02:30", "10-25 02:30+01:00"]
    text = scenario(*((f"2026-{at}", "call", {"tool": "sense_time_sense"}) for at in times))
    lines = text.splitlines(keepends=True)
    summer = scenario(("2026-03-29 04:00", "stop", {}), ("2026-10-25 01:00", "start", {}))
    text = "".join([*lines[:2], summer, *lines[2:]])
    found = parsed(simulate(text, "--timezone", "Europe/Berlin", cwd=tmp_path))
    assert [line["at"][11:] for line in found] == [
        "01:30:00+01:00", "03:30:00+02:00", "02:30:00+02:00", "02:30:00+01:00",
    ]  # fmt: skip
    assert [line["result"]["reading"]["local_hour"] for line in found] == [1, 3, 2, 2]


def test_the_manuals_example_runs(tmp_path):
    text = examples("docs/commands.md", "json")[0]
    assert ["result" in line for line in parsed(simulate(text, cwd=tmp_path))] == [True, True]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"at": "2026-03-02T09:01:00Z", "type": "pro', "not valid JSON"),
        ('{"at": "2026-03-02T08:00:00Z", "type": "prompt"}', "out of order"),
    ],
)
def test_a_bad_line_is_named_before_anything_is_printed_or_stored(tmp_path, line, words):
    (tmp_path / "life.jsonl").write_text(f"{FIRST}\n\n{line}\n")
    done = vagus("simulate", "life.jsonl", "--state-dir", "state", cwd=tmp_path)
    assert f"life.jsonl, line 3: {words}" in refusal(done)
    assert done.stdout == ""
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [("--timezone", "Shanghai", "did you mean Asia/Shanghai?"), ("--topics", "urges", "'urges'")],
)
def test_a_bad_option_is_named_before_anything_is_stored(tmp_path, option, value, words):
    done = vagus("simulate", "-", option, value, "--state-dir", "state", cwd=tmp_path, input=FIRST)
    assert words in refusal(done)
    assert not any(tmp_path.iterdir())
