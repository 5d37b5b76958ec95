from hypothesis import given, settings
from hypothesis import strategies as st

from tests.actors.dlc.tables import Table, change
from vagus.actors.dlc.play.move import CHAIN_DEPTH
from vagus.actors.dlc.play.ticks import MOST_LEAPS

COUNT = {"count": change(channel="fired", base=1)}


def channels(decay=0, **more):
    joy = {"initial": 10, "min": 0, "max": 20, "decay_per_tick": decay}
    return {"pet": {"channels": {"joy": joy, "fired": 0, **more}}}


def rule(operator, value, *effects, **keys):
    return {"channel": "joy", "operator": operator, "value": value, "effects": list(effects)} | keys


def test_effects_apply_and_fire_what_they_cross_in_the_same_result():
    gift = {"type": "item", "item_id": "cake"}
    table = Table(
        entities=channels(),
        modifiers={"up": change(base=5), **COUNT},
        thresholds={
            "top": rule(">=", 20, gift, {"type": "narrative", "event_id": "more"}),
            "glad": rule(">=", 15, "up", "count", once=True),
        },
        items=[{"id": "cake", "max_quantity": 9}],
        narratives={"events": {"glad": "Glad.", "top": "At {channel_joy}.", "more": "Cake!"}},
    )
    result = table.modify("up")
    assert result.narrative_ids == ["threshold.glad", "threshold.top"]
    assert (result.text, table.owned) == ("Glad.\nAt 20.\nCake!", {"cake": 1})
    table.restart()
    assert table.modify("up").narrative_ids == ["threshold.top"]
    assert table["fired"] == 1


def test_an_effect_that_fails_refuses_nobody():
    price = {"type": "item", "item_id": "cake", "quantity": -1}
    thresholds = {"any": rule(">=", 0, price, "count")}
    table = Table(
        entities=channels(), modifiers=COUNT, thresholds=thresholds, items=[{"id": "cake"}]
    )
    table.modify("count")
    assert table["fired"] == 2


def test_two_that_undo_each_other_stop_at_the_stated_depth():
    table = Table(
        entities=channels(),
        modifiers={"fill": change("set", base=20), "drain": change("set", base=0), **COUNT},
        thresholds={
            "full": rule(">=", 20, "drain", "count"),
            "dry": rule("<=", 0, "fill", "count"),
        },
    )
    table.modify("fill")
    assert table["fired"] == CHAIN_DEPTH == 8


def test_a_cycle_runs_through_a_gap_and_ends_in_a_vast_one():
    table = Table(
        entities=channels(decay=1),
        modifiers={"fill": change("set", base=10), **COUNT},
        thresholds={"dry": rule("<=", 0, "fill", "count", {"type": "memory", "template": "Dry."})},
    )
    table.tick(25)
    assert (table["joy"], table["fired"]) == (5, 2)
    table.restart()
    table.modify("fill")
    assert (table.played.memories, table.state.memories) == (["Dry.", "Dry."], ())
    table.tick(10**9)
    assert table["fired"] == 2 + MOST_LEAPS


changes = st.builds(
    change,
    st.sampled_from(["add", "set", "state_set"]),
    base=st.integers(-20, 20),
    random=st.sampled_from([0, 0, 3]),
    duration_ticks=st.integers(1, 9),
)
rules = st.builds(
    lambda operator, value, effect, **keys: rule(operator, value, effect, "count", **keys),
    st.sampled_from([">=", ">", "<=", "<", "==", "!="]),
    st.integers(0, 20),
    st.sampled_from("abc"),
    once=st.sampled_from([False, False, True]),
    cooldown_ticks=st.sampled_from([0, 0, 4]),
)


@settings(max_examples=150)
@given(
    st.fixed_dictionaries(dict.fromkeys("abc", changes)),
    st.lists(rules, min_size=1, max_size=5),
    st.sampled_from([1, 0.5, -1]),
    st.sampled_from([0, 0, 0.2]),
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 60)), min_size=1, max_size=4),
)
def test_no_chain_runs_for_ever_and_a_gap_is_its_ticks(modifiers, rules, decay, chance, moves):
    modifiers["c"]["trigger_probability"] = chance
    parts = {"modifiers": modifiers | COUNT, "thresholds": dict(zip("vwxyz", rules, strict=False))}
    leaping, stepping = (Table(entities=channels(decay), **parts) for _ in range(2))
    for modifier, ticks in moves:
        before = leaping["fired"]
        assert leaping.modify(modifier) == stepping.modify(modifier)
        assert leaping["fired"] - before <= CHAIN_DEPTH * len(rules)
        stop = leaping.game.next_stop(leaping.state, ticks)
        firing = [tick for tick in range(1, ticks + 1) if stepping.tick().narrative_ids]
        leaping.tick(ticks)
        assert leaping.state == stepping.state
        assert stop == next(iter(firing), None)
