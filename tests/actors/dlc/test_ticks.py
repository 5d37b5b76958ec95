import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.actors.dlc.tables import Table, change
from vagus.actors.dlc.play.game import Game


def fading(**channel):
    return {"e": {"channels": {"joy": channel}}}


@pytest.mark.parametrize(
    ("channel", "values"),
    [
        ({"initial": 5, "decay_per_tick": 2}, [3, 1, 0, 0]),
        ({"initial": 5, "decay_per_tick": 4, "min": -4}, [1, -3, -4, -4]),
        ({"initial": -5, "decay_per_tick": 2}, [-5, -5, -5, -5]),
        ({"initial": 5, "decay_per_tick": -2, "max": 10}, [7, 9, 10, 10]),
        ({"initial": 0.4, "decay_per_tick": 0.1}, [0.3, 0.2, 0.1, 0]),
    ],
)
def test_decay(channel, values):
    table = Table(entities=fading(**channel))
    assert [table.tick() and table["joy"] for _ in values] == values


@pytest.mark.parametrize("ticks", [0, 1, 10**9])
def test_a_card_at_rest_keeps_its_state_object(ticks):
    table = Table(entities=fading(decay_per_tick=1))
    before = table.state
    table.tick(ticks)
    assert table.state is before
    assert table.played.changes == []


def test_a_tick_fires_only_thresholds_that_have_just_become_true():
    table = Table(
        entities=fading(initial=4, decay_per_tick=1),
        thresholds={"t": {"channel": "joy", "operator": "<=", "value": 2, "event_id": "narr_low"}},
        narratives={"threshold.low": "Down to {channel_joy}."},
    )
    assert [table.tick().text for _ in range(3)] == ["", "Down to 2.", ""]


def test_one_change_sums_up_ten_years():
    table = Table(
        entities=fading(initial=2_000_000, decay_per_tick=1),
        thresholds={"t": {"channel": "joy", "operator": "==", "value": 1_500_000}},
    )
    table.tick(1_051_200)
    (published,) = table.played.changes
    assert (published.command, published.narrative_ids) == ("tick", ("threshold.t",))
    assert published.diff["joy"].after == 948_800


def test_chance_is_drawn_for_the_last_288_ticks():
    table = Table(modifiers={"m": {**change("add", "age", base=1), "trigger_probability": 1}})
    table.tick(5000)
    assert table["age"] == 288


def test_a_chance_modifier_keeps_its_odds_and_its_cooldown():
    grow = change("add", "age", base=1)
    table = Table(modifiers={"m": {**grow, "trigger_probability": 0.25}})
    table.tick(288)
    assert 50 < table["age"] < 95
    table = Table(modifiers={"m": {**grow, "trigger_probability": 1, "cooldown_ticks": 4}})
    table.tick(12)
    assert table["age"] == 3


def test_with_tick_by_command_one_passes_after_each():
    table = Table(
        tick="command",
        entities=fading(initial=9, decay_per_tick=1),
        commands=[{"id": "rare", "cooldown_ticks": 2}, {"id": "wait"}],
    )
    table.run("rare")
    assert [published.command for published in table.played.changes] == ["rare", "tick"]
    assert "1 more tick" in table.refused("rare")
    table.run("/help")
    table.run("wait")
    table.run("rare")
    assert table["joy"] == 6


def test_with_a_timer_a_commands_cooldown_ticks_do_not_count():
    table = Table(commands=[{"id": "rare", "cooldown_ticks": 2}])
    assert table.run("rare") == table.run("rare")


@pytest.mark.parametrize(("rate", "end"), [(1e299, 0), (-1e299, 1e300), (1e-20, 5)])
def test_extreme_rates_stay_in_range(rate, end):
    table = Table(
        entities=fading(initial=5, decay_per_tick=rate),
        thresholds={"t": {"channel": "joy", "value": 5e299}},
    )
    table.tick(10**12)
    assert table["joy"] == end


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    rates=st.tuples(*[st.sampled_from([0, 0.1, 0.25, 1, 7, -0.5, 1 / 3, -100 / 288])] * 2),
    bounds=st.sampled_from([(0, 100), (10, 70), (1 / 3, 200 / 3), (-3000, 3000)]),
    held=st.sampled_from([0, 10, 33.3, 50, 60, 100, 2999.9]),
    duration=st.integers(1, 500),
    rules=st.lists(
        st.tuples(
            st.sampled_from(["joy", "rest"]),
            st.sampled_from([">=", ">", "<=", "<", "==", "!="]),
            st.sampled_from([1 / 3, 59.9, *range(0, 101, 10)]),
            st.sampled_from([0, 3, 200, 999]),
        ),
        max_size=6,
    ),
    odds=st.sampled_from([0, 0, 0, 0.1]),
    ticks=st.integers(0, 900),
)
def test_single_ticks_add_up_to_one_advance(rates, bounds, held, duration, rules, odds, ticks):
    ticks = ticks % 289 if odds else ticks
    channels = {
        name: {"initial": 60, "min": bounds[0], "max": bounds[1], "decay_per_tick": rate}
        for name, rate in zip(("joy", "rest"), rates, strict=True)
    }
    table = Table(
        entities={"e": {"channels": channels}},
        modifiers={
            "hold": change("state_set", base=held, duration_ticks=duration),
            # A card with any chance at all is ticked one by one, which makes it the reference.
            "luck": {**change(random=9), "trigger_probability": odds or 1e-300},
        },
        thresholds={
            f"t{n}": {"channel": name, "operator": op, "value": value, "cooldown_ticks": wait}
            for n, (name, op, value, wait) in enumerate(rules)
        },
    )
    table.modify("hold")
    card = table.game.card
    game = Game(card if odds else evolve(card, modifiers={}))
    at_once = game.advance(table.state, ticks, table.now)
    ids = [name for _ in range(ticks) for name in table.tick().narrative_ids]
    assert at_once.state.entities == table.state.entities
    assert at_once.state.draws == (table.state.draws if odds else 0)
    assert at_once.result.narrative_ids == list(dict.fromkeys(ids))
