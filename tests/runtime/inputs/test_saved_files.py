"""Scenarios, cards and imports as people save them, and dates as they spell them."""

import io
import json
import re
import shutil
from datetime import datetime, timedelta, timezone

import pytest

from tests.support import refusal, vagus, vagus_json
from vagus import VagusError
from vagus.actors.dlc.library import BUNDLED
from vagus.config.dates import parse_time
from vagus.simulation.scenario import read_scenario

ZONE = timezone(timedelta(hours=8))
AT = "2026-03-14T09:00:00+08:00"
CLEAN = f'{{"at": "{AT}", "type": "prompt"}}\n{{"at": "{AT}", "type": "usage", "tokens": 5}}\n'


def read(data):
    file = io.BytesIO(data if isinstance(data, bytes) else data.encode())
    return [(line.at, line.action) for line in read_scenario(file, "life.jsonl", ZONE)]


def as_windows_saves(text):
    return ("\ufeff" + text.replace("\n", "\r\n\r\n")).encode()


def test_a_scenario_from_windows_reads_as_the_clean_one():
    assert read(as_windows_saves(CLEAN)) == read(CLEAN.rstrip()) == read(CLEAN) != []


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14 09:00", "2026-03-14t01:00:00.000z", "2026/3/14 9:00", "14.03.2026 09:00",
        "3/14/2026 9:00 AM", "14 March 2026 09:00", "Sat, 14 Mar 2026 01:00:00 GMT",
        "2026年3月14日 09:00", "2026-03-14 01:00:00 UTC", " 20260314T090000+0800 ",
    ],
)  # fmt: skip
def test_other_spellings_of_a_time(spelling):
    assert read(CLEAN.replace(AT, spelling)) == read(CLEAN)


@pytest.mark.parametrize(
    "spelling",
    [
        "03/04/2026",
        "26-03-14",
        "09:00",
        "March 2026",
        "2026-03-14 09:00 CST",
        "2026-03-14 9:00 UTC+8",
    ],
)
def test_an_ambiguous_time_is_not_guessed(spelling):
    with pytest.raises(VagusError, match="ambiguous"):
        parse_time(spelling, "at")


def test_a_year_first_date_is_year_month_day():
    assert parse_time("2026/03/04", "at") == datetime(2026, 3, 4)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("// later", "JSON allows no comments"),
        ('{"at": 1,}', "JSON allows no trailing comma"),
        ("{“at”: 1}", "JSON needs straight double quotes"),
        ('{"text": "café"}'.encode("cp1252"), "not UTF-8"),
        ('{"tokens": NaN}', "$.tokens is not a finite number"),
        ('{"a": [0, {"b": 1e999}]}', "$.a[1].b is not a finite number"),
        ('{"text": "\\ud800"}', "$.text holds a lone surrogate"),
        pytest.param("[" * 70 + "]" * 70, "nested deeper than 64", id="deep"),
        pytest.param("[" * 200_000, "nested deeper than 64", id="deeper"),
        pytest.param("9" * 9_000, "a number has too many digits", id="digits"),
    ],
)
def test_a_wrong_line_gets_file_line_and_cause(line, cause):
    data = CLEAN.encode() + (line if isinstance(line, bytes) else line.encode())
    with pytest.raises(VagusError, match=re.escape(f"life.jsonl, line 3: {cause}")):
        read(data)


def test_a_card_through_the_command(tmp_path):
    card = shutil.copytree(BUNDLED / "ember", tmp_path / "ember")
    for file in card.rglob("*.json"):
        file.write_bytes(as_windows_saves(file.read_text("utf-8")))
    assert vagus_json("card", "check", card) == {"errors": 0, "warnings": 0, "problems": []}
    (card / "engine/modifiers.json").write_text('{\n"a": {},\n}')
    (card / "engine/entities.json").write_text("{}", "utf-16")
    done = vagus("card", "check", card)
    assert done.returncode == 1
    assert re.search(r"modifiers\.json.*line [23].*no trailing comma", done.stdout)
    assert re.search(r"entities\.json.*line 1.*not UTF-8", done.stdout)


def test_an_import_through_the_command(workspace):
    export = vagus_json("card", "export", cwd=workspace)
    text, file = json.dumps(export, indent=1), workspace / "export.json"
    file.write_bytes(as_windows_saves(text))
    vagus_json("card", "import", file, cwd=workspace)
    file.write_text(text.replace("\n", "\n// mine\n", 1))
    message = refusal(vagus("card", "import", file, cwd=workspace))
    assert "export.json, line 2: JSON allows no comments" in message
    assert len(vagus_json("card", "backup", "--list", cwd=workspace)["backups"]) == 1
