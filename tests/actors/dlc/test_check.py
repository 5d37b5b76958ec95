import pytest

from tests.actors.dlc.tables import change, files_of, write_card
from vagus.actors.card_lint.check import check_card
from vagus.actors.dlc.library import BUNDLED, new_card_files
from vagus.persistence.card_files import find_cards

MOVES = {"up": change(base=1), "down": change(base=-1)}


@pytest.fixture
def check(tmp_path):
    def check(**parts):
        found = check_card(write_card(tmp_path, files_of(**{"modifiers": MOVES, **parts})))
        return [f"{problem.severity} {problem}" for problem in found]

    return check


def event(*steps):
    return {"narratives": {"events": {"e": list(steps)}}}


def ranged(*brackets, channel="joy"):
    return {"op": "range", "channel": channel, "brackets": brackets, "texts": ["x"] * len(brackets)}


def test_nothing_is_wrong_with_the_bundled_card_or_a_new_one(tmp_path):
    (bundled,) = find_cards(BUNDLED)
    assert check_card(bundled) == check_card(write_card(tmp_path, new_card_files("猫 1"))) == []


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (
            {"items": [{"id": "a", "effect": {"type": "item", "item_id": "b"}}]},
            "error interaction/items.json: $[0].effect: there is no item 'b'",
        ),
        ({"modifiers": {"m": change(channel="x")}}, "$.m.effects.x: there is no channel 'x'"),
        ({"modifiers": {"m": change("grow")}}, "there is no type of change 'grow'"),
        ({"modifiers": {"m": {"target_entity": "x"}}}, "there is no entity 'x'"),
        ({"commands": [{"id": "a"}]}, "$[0]: there is no text for 'a'"),
        ({"thresholds": {"t": {"channel": "joy", "value": 5}}}, "there is no text for 't'"),
        (
            {"thresholds": {"e": {"channel": "joy", "operator": ">", "value": 100}}, **event()},
            "joy > 100 can never hold: the channel stays between 0 and 100",
        ),
        (
            {"thresholds": {"e": {"channel": "age", "value": 1}}, **event()},
            "the channel is always 0, as nothing moves it",
        ),
        (
            {"commands": [{"id": f"cmd_{n}", "triggers": ["Go"]} for n in ("status", "reset")]},
            "$[1]: the trigger 'Go' is shadowed: it runs 'cmd_status'",
        ),
        (
            event(ranged([0, 30], [40, 100])),
            "$.events.e[0]: no bracket covers joy from 31 below 40",
        ),
        (event(ranged([5, None])), "no bracket covers joy from 0 below 5"),
        (event(ranged([0, 90])), "no bracket covers joy from 91 up"),
        (event(ranged([1, 2], [5, 9], channel=None)), "covers the level from 3 below 5"),
        (event(ranged([0, 9], channel="x")), "there is no channel 'x'"),
        (event({**ranged([0, None]), "texts": []}), "1 brackets, but 0 texts"),
        (event({"op": "flag_check", "flag": "x"}), "there is no flag 'x'"),
        (event({"op": "dance"}), "there is no step 'dance'"),
        (event("{delta_jy}"), "$.events.e: there is no channel 'jy'"),
        ({"narratives": {"action.a": "{flag_x}"}}, "$.action.a: there is no flag 'x'"),
        (event({"op": "event", "event_id": "e"}), "in a loop: e → e"),
        ({"items": [{"id": "a", "max_quantty": 2}]}, "did you mean 'max_quantity'?"),
        ({"items": [{"id": "a", "uses_a_day": 2, "_why": "", "label": ""}]}, "nearest known one"),
        ({"files": {"card.json": {"id": "a", "temprament": {}}}}, "did you mean 'temperament'?"),
        ({"files": {"card.json": {"id": "a", "Form": "human"}}}, "did you mean 'form'?"),
        ({"narratives": {"evnts": {}}}, "$.evnts: this key is not read: did you mean 'events'?"),
        ({"items": {"items": [], "limit": 3}}, "$.limit: this key is not read"),
        ({"items": [{"id": "a", "rarity": "mythic"}]}, "$[0].rarity: 'mythic' is not one of"),
        (
            {"files": {"card.json": {"id": "a", "modules": {"memory": True}}}},
            "engine/entities.json is not used, as the module 'engine' is not enabled",
        ),
        (
            {"files": {"card.json": {"id": "a", "modules": {"engine": {"thresholds": "t.json"}}}}},
            "$.modules.engine.thresholds: there is no file 't.json'",
        ),
        ({"files": {"card.json": "{"}}, "error card.json: line 1: not valid JSON"),
    ],
)
def test_each_problem_is_found_once(check, parts, expected):
    (found,) = check(**parts)
    assert expected in found


def test_brackets_may_leave_out_what_cannot_be_told(check):
    rule = {"channel": "joy", "operator": "<=", "value": 10, "event_id": "e"}
    assert check(**event(ranged([0, 30], [31, 100]))) == []
    assert check(thresholds={"t": rule}, **event(ranged([0, 11]))) == []


def test_all_is_reported_at_once_and_nothing_that_only_follows_from_an_error(check):
    found = check(
        modifiers={"bad": change(base="x")},
        items="[1,]",
        commands=[{"id": "cmd_end", "effects": ["bad", "gone", {"type": "item", "item_id": "a"}]}],
    )
    assert found == [
        "error interaction/items.json: line 1: JSON allows no trailing comma",
        "error engine/modifiers.json: $.bad.effects.joy.base: expected a number, found 'x'",
        "error interaction/commands.json: $[0]: there is no modifier 'gone'",
    ]
