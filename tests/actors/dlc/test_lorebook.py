import itertools
from collections import Counter
from datetime import UTC, datetime

import pytest

from tests.actors.dlc.tavern_book import CHAT, ENTRIES, GREETING, names_in
from vagus.actors.dlc.format import patterns
from vagus.actors.dlc.format.lorebook import Chat, Lorebook
from vagus.actors.dlc.format.macros import filled
from vagus.actors.dlc.format.written import JsonPath


def lore(text, *entries, problems=None, chat=(), seed=0, **book):
    problems = [] if problems is None else problems
    entries = [{"content": "found", "keys": ["lamp"]} | entry for entry in entries]
    lorebook = Lorebook({"entries": entries, **book}, JsonPath("card", "$"), problems)
    return lorebook.called_up(Chat([*chat, text], len(chat) + 1, seed=seed), "Mira", "Sam")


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
        (tavern() | {"keys": ["/: la+mp/i"]}, "LAAMP", "a lamp"),
        (tavern(), "这是lamp吧", "lamps"),
        (tavern() | {"keys": ["灯塔"]}, "去A灯塔2吧", "灯"),
        (tavern() | {"keys": ["café"]}, "a CAFÉ!", "cafés"),
        ({"extensions": {"match_whole_words": "true"}}, "a lamp", "clamp"),
        ({"content": "@@risu_only 4\n@@@exclude_keys oil\nfound"}, "lamp", "lamp oil"),
        ({"content": "@@scan_depth 1\n@@@dont_activate\nfound"}, "lamp", "oil"),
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
        {"content": "c", "insertion_order": " 10"},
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
        ("{{reverse:{{user}}}} {{odd}} {{{char}}} {{roll:0}}", "maS {{odd}} {Mira} {{roll:0}}"),
        ("a{{newline}}b{{NEWLINE::2}}c{{space}}{{noop}}d\n\n{{ Trim }}\ne", "a\nb\n\nc de"),
        ("{{roll:3d1+2}} {{roll::1D1-1}} {{roll 1}} {{random x}}", "5 0 1 x"),
        ("{{time}}, {{date}}, {{weekday}}", "12:05 AM, March 2, 2026, Monday"),
        ("{{isodate}} {{isotime}} {{time_UTC-2}}", "2026-03-02 00:05 10:05 PM"),
    ],
)
def test_macros(text, expected):
    assert filled(text, "Mira", "Sam", datetime(2026, 3, 2, 0, 5, tzinfo=UTC)) == expected


def test_a_die_shows_every_face_and_no_other():
    assert set(filled("{{roll:1d20}} " * 400, "", "").split()) == set(map(str, range(1, 21)))


def test_a_chat_calls_up_what_it_does_in_sillytavern():
    chat = [GREETING]
    for text, expected, reply in CHAT:
        assert names_in(" ".join(lore(text, *ENTRIES, chat=chat))) == set(expected.split()), text
        chat += [text, reply]


def test_chance_follows_the_odds_and_the_seed():
    entries = [
        tavern(probability="30"),
        tavern(group="sky", group_weight=75) | {"content": "sun"},
        tavern(group="sky", group_weight=25) | {"content": "snow"},
    ]
    runs = [[lore("lamp", *entries, seed=seed) for seed in range(400)] for _ in range(2)]
    counts = Counter(itertools.chain(*runs[0]))
    assert runs[0] == runs[1] and counts["sun"] + counts["snow"] == 400
    assert 95 < counts["found"] < 145 and 75 < counts["snow"] < 125


@pytest.mark.parametrize(
    ("decorator", "replies"),
    [("activate_only_after 3", [3, 4]), ("activate_only_every 2", [0, 2, 4])],
)
def test_decorators_count_the_replies(decorator, replies):
    entry = {"content": f"@@{decorator}\nfound"}
    assert [n for n in range(5) if lore("lamp", entry, chat=["hm"] * 2 * n)] == replies


def test_the_depth_is_the_decorators_or_the_entrys_or_the_books():
    entries = [
        {"content": "book"},
        {"content": "entry", "extensions": {"scan_depth": 1}},
        {"content": "@@scan_depth 3\ndecorator", "extensions": {"scan_depth": 1}},
    ]
    assert lore("hm", *entries, chat=["lamp"]) == ["decorator"]
    assert lore("hm", *entries, chat=["lamp"], scan_depth=2) == ["book", "decorator"]
    assert lore("hm", *entries, chat=["lamp", "hm"], scan_depth=2) == ["decorator"]


def test_the_budget_drops_the_least_important():
    a, b, c = ({"content": letter * 40, "insertion_order": n} for n, letter in enumerate("abc"))

    def kept(*entries):
        return "".join(content[0] for content in lore("lamp", *entries, token_budget=25))

    assert kept(a, b, c) == "bc"
    assert kept(a | {"priority": 9}, b, c) == "ac"
    assert kept(a | {"extensions": {"ignore_budget": True}}, b, c) == "abc"


def test_sillytaverns_entries_call_each_other_to_the_end_unless_the_book_forbids_it():
    chain = [tavern() | {"keys": [f"k{n}"], "content": f"k{n + 1}"} for n in range(30)]
    assert len(lore("k0", *chain)) == 30
    assert lore("k0", *chain, recursive_scanning=False) == ["k1"]
