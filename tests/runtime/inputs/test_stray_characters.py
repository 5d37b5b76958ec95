"""Files from old editors, web pages and data frames read as clean ones, or the cause is named."""

import io
import json
from datetime import UTC

import pytest

from vagus import InputError
from vagus.config.setup import setup_of
from vagus.persistence.text import parse_json
from vagus.simulation.scenario import read_scenario

AT = "2026-03-14 09:00"
ROWS = [
    {"at": AT, "type": "user_message"},
    {"at": AT, "type": "usage", "tokens": 5},
    {"at": AT, "type": "turn_end"},
]


def lines(rows, end="\n"):
    return "".join(json.dumps(row) + end for row in rows)


def read(text):
    return list(read_scenario(io.BytesIO(text.encode()), "life", UTC))


def test_cr_line_ends_count_as_lines():
    assert read(lines(ROWS, "\r")) == read(lines(ROWS))


def test_null_is_a_field_left_out():
    columns = dict.fromkeys(["text", "source", "tokens", "cached", "ok"])
    assert read(lines(columns | row for row in ROWS)) == read(lines(ROWS))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(ROWS), "line 1: a JSON array"),
        ("\n" + json.dumps(ROWS, indent=2), "line 2: a JSON array"),
        (json.dumps(ROWS[0], indent=2), "line 1: an object spread over lines"),
        (f"```json\n{lines(ROWS)}```", "line 1: a backtick .* Markdown"),
        (lines(ROWS, ",\n"), "line 1: JSON allows no trailing comma"),
        (lines([ROWS[1] | {"tokens": None}]), "line 1: usage needs tokens, which is null"),
        (lines(ROWS).replace(": ", ":\xa0"), r"line 1: no-break space \(U\+00A0\)"),
    ],
)
def test_a_scenario_of_another_shape_is_told_what_is_wrong(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('# 设置\xa0\nlanguage\xa0= "en"', r"line 2: no-break space \(U\+00A0\)"),
        ('language = "en"\xa0\n', "line 1: no-break space"),
        ('[hormone]\r\n\u3000mode = "observe"', "line 2: ideographic space"),
        ('\u200blanguage = "en"', "line 1: zero width space"),
        ("language = “en”", "line 1: left double quotation mark"),
        ('language ＝ "en"', "line 1: fullwidth equals sign"),
        ('# settings\rlanguage = "en"\r', "line 1: a line ends in CR alone"),
        ('```toml\nlanguage = "en"\n```', "line 1: a backtick .* Markdown"),
        ("language = 中文", "not valid TOML"),
    ],
)
def test_a_character_that_toml_cannot_take_is_named(tmp_path, text, cause):
    (tmp_path / "vagus.toml").write_bytes(text.encode())
    with pytest.raises(InputError, match=cause):
        setup_of(tmp_path / "vagus.toml")


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "[[{}]]", "a = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a.", '"=#" . ', "'\"'."])
def test_a_key_of_very_many_parts_is_refused_unparsed(tmp_path, form, part):
    (tmp_path / "vagus.toml").write_text("# it's long\n" + form.format(part * 20_000 + "a"))
    with pytest.raises(InputError, match="line 2: a key has more than 16 parts"):
        setup_of(tmp_path / "vagus.toml")


def test_dots_in_comments_and_text_are_no_key(tmp_path):
    dots = "a." * 100
    (tmp_path / "vagus.toml").write_text(f'# {dots}\nstate_dir = """\n"{dots}"""')
    assert setup_of(tmp_path / "vagus.toml").settings.general.state_dir == f'"{dots}'


def test_a_flood_of_unknown_keys_gets_a_short_answer(tmp_path):
    (tmp_path / "vagus.toml").write_text("".join(f"k{n} = 1\n" for n in range(1_000)))
    with pytest.raises(InputError, match="970 more unknown keys") as caught:
        setup_of(tmp_path / "vagus.toml")
    assert len(str(caught.value)) < 1_000


@pytest.mark.parametrize(
    ("text", "cause"), [("\n", "empty"), ('{\n\xa0"id": 1}', "line 2: no-break space")]
)
def test_a_cards_file_is_told_the_cause_too(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_json(text, "card.json")


def test_cr_lines_are_measured_one_by_one(monkeypatch):
    monkeypatch.setattr("vagus.bus.limits.SCENARIO_LINE_BYTES", 70)
    for end in ("\r", "\r\n"):
        assert read(lines(ROWS * 30, end)) == read(lines(ROWS * 30))
