"""Conditions, and limits on how often and how hard."""

import pytest

from tests.actors.dlc.tables import Table, card_of, change, files_of, write_card
from vagus.actors.card_lint import senses
from vagus.actors.card_lint.check import check_card
from vagus.actors.dlc.play.game import Game
from vagus.bus.errors import CardError
from vagus.config.setup import Setup

MODIFIERS = {"cheer": change(base=1)}
SENSES = {"hormone.energy": 0.5, "bond.stage": "friend", "time_sense.is_late_night": False}


def table_with(narratives=None, **keys):
    table = Table(
        modifiers=MODIFIERS,
        commands=[{"id": "cmd_go", "modifier": "cheer", **keys}],
        items=[{"id": "bell", "type": "permanent", "max_quantity": 9, "effect": "cheer", **keys}],
        narratives=narratives,
    )
    table.senses = SENSES
    table.do("give", "bell", 2)
    return table


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ({"channel": "joy", "value": 10}, True),
        ({"channel": "joy", "op": ">", "value": 10}, False),
        ({"channel": "pet.joy", "op": "in", "value": [5, 10]}, True),
        ({"flag": "awake"}, True),
        ({"flag": "awake", "set": False}, False),
        ({"item": "bell", "quantity": 2}, True),
        ({"item": "bell", "quantity": 3}, False),
        ({"item": "bell", "op": "==", "quantity": 0}, False),
        ({"sense": "hormone.energy", "op": "<", "value": 0.6}, True),
        ({"sense": "hormone.energy", "value": 0.6}, False),
        ({"sense": "bond.stage", "op": "in", "value": ["Friend", "close"]}, True),
        ({"sense": "bond.stage", "value": "friend"}, True),
        ({"sense": "bond.stage", "op": "!=", "value": "friend"}, False),
        ({"sense": "bond.stage", "op": "in", "value": "friendly"}, False),
        ({"sense": "bond.stage", "op": ">", "value": 1}, False),
        ({"sense": "time_sense.is_late_night", "value": False}, True),
        ({"sense": "face.mask", "op": "!=", "value": "strong"}, False),  # it is off
    ],
)
def test_a_condition_gates_commands_items_and_text_alike(condition, holds):
    for line in ("/go", "/use bell"):
        table = table_with(requires=[{"flag": "awake"}, condition])
        if holds:
            assert table.run(line).state_diff["joy"].after == 11
        else:
            assert " needs " in table.refused(line)
    step = {"op": "cond", "if": condition, "texts": "yes"}
    table = table_with({"action.go": [step]}, modifier=None)
    assert table.run("/go").text == "yes" * holds


@pytest.mark.parametrize(
    ("keys", "events", "said"),
    [
        ({}, {}, "/go needs joy >= 50."),
        ({}, {"refusal": "No."}, "No."),
        ({"refusal": "sulk"}, {"refusal": "No.", "sulk": "At {channel_joy}?"}, "At 10?"),
        ({"refusal": "Not for a {sense.bond.stage}."}, {}, "Not for a friend."),
    ],
)
def test_a_refusal_is_in_the_cards_words_if_it_has_any(keys, events, said):
    table = table_with({"events": events}, requires={"channel": "joy", "value": 50}, **keys)
    assert table.refused("/go") == said
    assert table.played.result.text == (said if keys or events else "")


@pytest.mark.parametrize("line", ["/go", "/use bell"])
def test_once_outlasts_a_restart_and_an_export_but_not_a_reset(line):
    table = table_with(once=True)
    table.run(line)
    export = table.game.export(table.state, table.now)
    table.restart()
    table.day += 400
    assert "only once" in table.refused(line)
    table.do("reset")
    table.do("give", "bell", 1)
    table.run(line)
    table.do("reset")
    table.do("import_state", export)
    assert "only once" in table.refused(line)


@pytest.mark.parametrize("line", ["/go", "/use bell"])
def test_a_daily_limit_counts_the_uses_that_ran_on_one_date(line):
    table = table_with(daily_limit=2, requires={"sense": "hormone.energy", "value": 0.1})
    table.senses = {}
    table.refused(line)
    table.senses = SENSES
    for _ in range(2):
        table.run(line)
        table.run(line)
        table.restart()
        assert "2 times a day" in table.refused(line)
        table.day -= 1  # a journey west
        table.refused(line)
        table.day += 2
    assert table["joy"] == 14


@pytest.mark.parametrize(
    ("own", "setting", "gain"), [(5, None, 5), (None, 3, 3), (5, 3, 3), (2, 3, 2)]
)
def test_the_lower_max_intensity_holds(own, setting, gain):
    table = table_with(max_intensity=own)
    table.game = Game(table.game.card, max_intensity=setting)
    result = table.run("/go 1000")
    assert (result.state_diff["joy"].delta, result.narrative_ids) == (gain, [f"action.go.{gain}"])


def test_an_items_max_intensity_cuts_its_effects_down():
    table = table_with(max_intensity=2, effects=[{"modifier_id": "cheer", "intensity": 50}])
    assert table.run("/use bell").state_diff["joy"].delta == 2


def test_shares_and_traits_past_one_do_not_load():
    feel = [{"id": "go", "effects": [{"type": "feel", "valence": 2}]}]
    manifest = {"card.json": {"id": "test", "temperament": {"openness": -3}}}
    with pytest.raises(CardError) as error:
        card_of(commands=feel, files=manifest)
    assert "valence: expected 1 or less" in str(error.value)
    assert "openness: expected -1 or more" in str(error.value)


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"requires": {"sense": "hormone.enrgy", "value": 1}}, "did you mean 'hormone.energy'"),
        ({"requires": {"sense": "bond.stage", "value": "lover"}}, "one of strained, stranger"),
        ({"requires": {"sense": "hormone.energy", "value": "low"}}, "is a number"),
        ({"requires": {"sense": "build.red", "value": 1}}, "unless the host adds"),
        ({"requires": {"sense": "bond.stage", "op": ">", "value": "friend"}}, "compares numbers"),
        ({"requires": {"item": "key"}}, "no item 'key'"),
        ({"requires": {"channel": "glee"}}, "no channel 'glee'"),
        ({"requires": {"flag": "dry"}}, "no flag 'dry'"),
        ({"requires": {"flag": "wet", "channel": "joy"}}, "write two"),
        ({"refusal": "sulk"}, "no text for 'sulk'"),
        ({"refusal": "I feel {sense.affect_core.lable}."}, "did you mean 'affect_core.label'"),
    ],
)
def test_check_finds_a_condition_that_cannot_be_meant(tmp_path, keys, warning):
    files = files_of(commands=[{"id": "cmd_go", **keys}], narratives={"action.go": "Go."})
    (problem,) = check_card(write_card(tmp_path, files))
    assert warning in problem.message


def test_check_knows_every_sense_that_comes_with_vagus():
    wired = {route.rules.name for route in Setup().routes}
    assert {sense.name for sense in senses.SENSES} == wired - {"dlc"}
