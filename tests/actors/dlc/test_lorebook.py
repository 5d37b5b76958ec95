import itertools

import pytest

from vagus.actors.dlc.format import patterns
from vagus.actors.dlc.format.lorebook import Lorebook
from vagus.actors.dlc.format.macros import filled
from vagus.actors.dlc.format.written import JsonPath


def lore(text, *entries, problems=None, **book):
    problems = [] if problems is None else problems
    entries = [{"content": "found", "keys": ["lamp"]} | entry for entry in entries]
    lorebook = Lorebook({"entries": entries, **book}, JsonPath("card", "$"), problems)
    return lorebook.called_up(text, "Mira", "Sam")


def tavern(logic=0, **extensions):
    return {"use_regex": True, "extensions": {"selectiveLogic": logic, **extensions}}


SECOND = {"selective": True, "secondary_keys": ["oil", "wick"]}


@pytest.mark.parametrize(
    ("entry", "calls", "does_not"),
    [
        ({}, "two LAMPS", "a lamb"),
        ({"keys": ["灯塔", "", None]}, "去灯塔吧", "灯"),
        ({"keys": "wick, {{user}}"}, "sam", "user"),
        ({"case_sensitive": True}, "lamp", "Lamp"),
        ({"case_sensitive": None, "enabled": None, "extensions": None}, "Lamp", ""),
        (SECOND, "lamp oil", "lamp"),
        (SECOND | {"selective": False}, "lamp", "oil"),
        (SECOND | {"secondary_keys": []}, "lamp", "oil"),
        (SECOND | {"use_regex": True}, "lamp oil", "lamp"),
        (SECOND | tavern(1), "lamp oil", "lamp oil wick"),
        (SECOND | tavern(2), "lamp", "lamp oil"),
        (SECOND | tavern(3), "lamp oil wick", "lamp oil"),
        (tavern(match_whole_words=True), "a lamp!", "clamp"),
        (tavern() | {"keys": ["C++"]}, "c++", "CC"),
        (tavern() | {"keys": ["/^la+mp/i"]}, "LAAMP", "a lamp"),
        ({"keys": ["la.p"]}, "la.p", "lamp"),
        (SECOND | {"keys": [r"\bla.p\b"], "use_regex": True, "constant": True}, "LAMP", "clamp"),
        ({"keys": [r"/[\u4e00-\u9fff]A/"], "use_regex": True}, "灯A", "灯a"),
        ({"keys": [r"/\blamp\b/"], "use_regex": True}, "这是lamp吧", "lamps"),
        ({"keys": [r"/ЛАМП[\dа]\u{1F600}/i"], "use_regex": True}, "лампа😀", "лампы😀"),
        ({"keys": [r"(?<!c)(l)\1*amp"], "use_regex": True}, "llamp", "clamp"),
        ({"keys": ["(a+)+$"], "use_regex": True}, "aa", "a" * 50_000 + "!"),
        ({"content": "@@depth 4\n@@@role user\n@@exclude_keys oil\n\nfound"}, "lamp", "lamp oil"),
        ({"content": "@@additional_keys oil,wick\nfound"}, "lamp wick", "lamp"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_calls_an_entry_up(entry, calls, does_not):
    assert (lore(calls, entry), lore(does_not, entry)) == (["found"], [])


def test_entries_come_once_in_their_order_unless_they_are_off():
    assert lore(
        "lamp lamp",
        {"content": "c", "insertion_order": 10},
        {"content": "a", "insertion_order": -1, "constant": True, "keys": ["x"]} | tavern(),
        {"content": "@@activate\nb", "keys": None},
        {"content": "off", "enabled": False, "constant": True},
        {"content": "@@dont_activate\noff"},
        {"content": " "},
        {"content": None},
    ) == ["a", "b", "c"]


def test_entries_call_each_other_only_if_the_book_says_so():
    entries = {"content": "A{{hidden_key:oil}}"}, {"keys": ["oil"], "content": "lamp"}
    assert lore("lamp", *entries) == ["A"]
    assert lore("lamp", *entries, recursive_scanning=True) == ["A", "lamp"]


@pytest.mark.parametrize(
    "pattern",
    [
        "(lamp",
        "((l{999}){999})?lamp",
        "(" * 40 + "l" + ")+" * 40,
        "(l{999}){e<=0}{999}",
        "(?x)(l{9 9 9}) {9 9 9}",
        pytest.param("(" * 499 + ")" * 499, id="deep"),
        "(?a)(?u)l",
    ],
)
def test_a_pattern_that_is_invalid_or_could_stall_is_refused_and_the_rest_work(pattern):
    bad = {"keys": [pattern], "use_regex": True, "content": "bad"}
    assert lore("(lamp", bad, {}, problems=(problems := [])) == ["found"]
    assert [(p.path, "is refused" in p.message) for p in problems] == [("$.entries[0]", True)]


def test_a_pattern_that_runs_out_of_time_costs_no_other_entry(caplog):
    slow = {"keys": ["(a|aa)+$"], "use_regex": True, "content": "slow"}
    assert lore("a" * 99 + " lamp!", slow, {"keys": ["la.p"], "use_regex": True}) == ["found"]
    assert "took too long" in caplog.text


def test_a_look_up_ends_however_many_patterns_are_slow(caplog, monkeypatch):
    monkeypatch.setattr(patterns, "monotonic", itertools.count(0, 0.3).__next__)
    slow = [{"keys": [f"(a|aa)+{n}?$"], "use_regex": True, "content": "slow"} for n in range(300)]
    assert lore("a" * 99 + " lamp!", *slow, {}) == ["found"]
    assert len(caplog.records) == 3


def test_patterns_have_one_allowance_together():
    entries = [{"keys": [f"[ab]{{900}}{n}"], "use_regex": True} for n in range(40)]
    assert lore("ab" * 50_000, *entries, problems=(problems := [])) == []
    assert 10 < len(problems) < 30


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{CHAR}} <bot> <Char> {{ user }}", "Mira Mira Mira Sam"),
        ("a{{// note on {{char}}}}{{comment: b}}{{hidden_key:c}}", "a"),
        (r"{{random:x\,y}} {{pick::{{char}}::{{char}}}} {{roll:d1}}", "x,y Mira 1"),
        ("{{reverse:{{user}}}} {{time}} {{{char}}} {{roll:0}}", "maS {{time}} {Mira} {{roll:0}}"),
    ],
)
def test_macros(text, expected):
    assert filled(text, "Mira", "Sam") == expected
