"""Whatever is done to a card or an export, the outcome is a result or a VagusError."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.actors.dlc.tables import Table, write_card
from vagus.actors.card_lint.check import check_card
from vagus.actors.dlc.format.loading import load_card
from vagus.actors.dlc.library import BUNDLED
from vagus.bus.errors import VagusError
from vagus.persistence.card_files import CardSource, read_card

SOURCE = read_card(BUNDLED / "ember")
WORDS = """type op effects channel flag texts default min max count cases key if modules enabled
add set multiply state_set batch_restore flag_toggle trigger_probability cooldown_ticks switch
flag_check event range item memory narrative pipeline condition ember trust pet cold fizzing
cmd_use cmd_status STIMULATE NARRATIVES action.pet.2 ../x {delta_trust}""".split()  # noqa: SIM905
TEXT = st.sampled_from([*WORDS, "", "\x1b", "\ud800"])
EXTREMES = st.sampled_from([1e300, -1e300, 5e-324, 10**30, 10**400, float("nan")])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 300) | EXTREMES | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
EDITS = st.lists(st.tuples(st.randoms(use_true_random=True), TEXT, VALUES), min_size=1, max_size=2)
SEEDED = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mutated(original, edits):
    document = json.loads(json.dumps(original))
    for chance, word, value in edits:
        spots = list(places(document))
        # A value of the same type gets past the loader, and into play.
        alike = [(holder, key) for holder, key in spots if type(holder[key]) is type(value)]
        holder, key = chance.choice(chance.choice([alike or spots, spots]))
        edit = chance.choice(["replace", "replace", "add", "delete"])
        if edit == "delete":
            del holder[key]
        else:
            holder[word if edit == "add" and isinstance(holder, dict) else key] = value
    return document


def play_through(table):
    for text in [*table.game.completions(), "/pet 1000000"]:
        table.do("execute", text, {})
        assert all(published.card_id for published in table.played.changes)
    for ticks in (1, 10**6):
        table.tick(ticks)
    json.dumps(table.game.dump(table.state), allow_nan=False, ensure_ascii=False).encode()
    before = table.state
    table.restart()
    assert table.state == before


@SEEDED
@given(EDITS, st.sampled_from([300, "command"]))
def test_mutated_cards(edits, tick):
    files = mutated(SOURCE.files, edits)
    with tempfile.TemporaryDirectory() as folder:
        texts = {name: json.dumps(value) for name, value in files.items() if name in SOURCE.files}
        problems = check_card(write_card(Path(folder), texts))
    try:
        card = load_card(CardSource("mutated", files))
    except VagusError:
        assert problems or files.keys() != SOURCE.files.keys()
    else:
        table = Table(card, tick=tick)
        assert table.game.instructions()
        play_through(table)


@SEEDED
@given(EDITS)
def test_mutated_exports(edits):
    table = Table(load_card(SOURCE))
    for text in ("/market", "/use chilli", "/pet 20"):
        table.run(text)
    with suppress(VagusError):
        table.do("import_state", mutated(table.game.export(table.state, table.now), edits))
    play_through(table)
