"""Cards by other authors, which are kept beside the repository and are not part of it."""

import json

import pytest

from tests.actors.dlc.tables import Table
from tests.support import SHARED
from vagus.actors.card_lint.check import check_card
from vagus.actors.dlc.format.loading import load_card
from vagus.persistence.card_files import find_cards, read_card

CARDS = SHARED / "cards"
pytestmark = pytest.mark.skipif(not CARDS.is_dir(), reason="the published cards are absent")


def table_at(name):
    return Table(load_card(read_card(CARDS / name)))


def assemblies(name):
    narratives = json.loads((CARDS / name / "engine/narratives.json").read_text("utf-8"))
    return narratives["command_assembly"]


def text_for(table, assembly):
    """What an assembly of one step says, worked out from the JSON alone."""
    (step,) = assembly["pipeline"] if isinstance(assembly, dict) else assembly
    if isinstance(step, str):
        return step
    pairs = zip(step["brackets"], step["texts"], strict=True)
    return next(text for (low, high), text in pairs if low <= table[step["channel"]] < high)


def test_every_command_of_every_card_runs_and_its_state_travels():
    paths, errors = find_cards(CARDS), {}
    assert len(paths) == 8
    for path in paths:
        table = table_at(path.name)
        for command in table.game.card.commands:
            if error := table.do("execute", command, {}).error:
                errors[path.name, command] = error
        before, export = table.state, table.game.export(table.state, table.now)
        table.do("reset")
        table.do("import_state", export)
        assert table.state == before
    assert errors == {("demo-l3", "cmd_heal"): "The card has no modifier 'mod_eg_sv_shift'."}


def test_neko_tells_the_state_that_each_command_leaves():
    table, texts = table_at("neko"), assemblies("neko")
    assert len(table.game.card.commands) == 14
    for command in [*table.game.card.commands] * 4:
        table.now += 5
        assert table.run(command).text.split("\n")[0] == text_for(table, texts[command])


def test_tarot_has_its_own_reset_and_a_threshold_that_names_an_assembly():
    table, texts = table_at("tarot-v1"), assemblies("tarot-v1")
    *_, last = [table.run(text) for text in ["洗牌", *["抽牌"] * 3, *["翻牌"] * 3]]
    assert "threshold.cmd_spread_complete" in last.narrative_ids
    assert text_for(table, texts["cmd_spread_complete"]) in last.text
    assert table.run("/reset").text.startswith(text_for(table, texts["cmd_reset"]))
    assert (table["session_count"], table["cards_drawn"]) == (1, 0)


def test_check_finds_the_dangling_modifier_and_no_other_error():
    found = [p for path in find_cards(CARDS) for p in check_card(path) if p.severity == "error"]
    assert [p.message for p in found] == ["there is no modifier 'mod_eg_sv_shift'"] * 3


def test_the_state_of_an_earlier_engine_is_adopted():
    table, folder = table_at("my-card"), SHARED / "legacy-state/cards/my-card"
    stored = {f"state/{p.name}": json.loads(p.read_bytes()) for p in folder.glob("state/*.json")}
    table.state = table.game.load(stored, table.now)
    table.tick()
    assert (table["ch_g_a"], table["ch_g_decay"], table.owned) == (85, 25, {"item_key": 1})
    assert table.state.inventory.used_at == {"item_key": 1792836000}
