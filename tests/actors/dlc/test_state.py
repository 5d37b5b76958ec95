import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack

from tests.actors.dlc.tables import Table, change
from vagus.actors.dlc.library import BUNDLED, load_cards
from vagus.actors.dlc.play.state import CardState


def assert_round_trips(state):
    decoded = msgpack.decode(msgpack.encode(state), type=CardState)
    assert repr(decoded) == repr(state)  # unlike ==, this sees types and the order of keys


def busy_table(count=3, **options):
    """A card whose commands fill every part of a state."""
    return Table(
        modifiers={
            "joy": {**change("state_set", random=9, duration_ticks=count), "cooldown_ticks": count},
            "age": change("state_set", "age", base=1e300, duration_ticks=count),
        },
        thresholds={"t": {"channel": "age", "value": 1, "cooldown_ticks": count}},
        items=[{"id": "hat", "type": "equippable", "max_quantity": count}],
        commands=[
            {"id": "play", "modifier": "joy", "cooldown_seconds": 0.1, "cooldown_ticks": count},
            {"id": "grow", "modifier": "age"},
            {"id": "find", "effects": [{"type": "item", "item_id": "hat", "quantity": count}]},
            {"id": "swim", "effects": [{"type": "state", "flag": "湿"}]},
        ],
        **options,
    )


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    moves=st.lists(st.sampled_from(["play", "grow", "find", "swim", "/use hat", "/reset", 1, 500])),
    count=st.sampled_from([3, 1e30]),
    seed=st.sampled_from([None, 0, -1, 2**70]),
    tick=st.sampled_from([300, "command"]),
)
def test_every_state_round_trips(moves, count, seed, tick):
    table = busy_table(count, seed=seed, tick=tick)
    for move in moves:
        table.now += 0.3
        table.tick(move) if isinstance(move, int) else table.do("execute", move, None)
        assert_round_trips(table.state)


def test_what_an_edit_left_dormant_round_trips():
    table = Table(entities={"pet": {"channels": {"joy": 1}}})
    state = table.game.adopt(Table().state, table.now)
    assert state.entities["pet"].dormant == {"age": 0}
    assert_round_trips(state)


@pytest.mark.parametrize("commands", [0, 1, 20])
def test_the_bundled_cards_state_is_small(commands):
    ((_, card),) = load_cards([BUNDLED / "ember"])[0].values()
    table = Table(card)
    for name in list(card.commands) * commands:
        table.do("execute", name, None)
    assert len(msgpack.encode(table.state)) < 300
    assert_round_trips(table.state)
