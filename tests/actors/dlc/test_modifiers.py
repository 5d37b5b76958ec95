import pytest

from tests.actors.dlc.tables import PET, Table, change
from vagus.bus.errors import CardError


@pytest.mark.parametrize(
    ("kind", "base", "intensity", "joy"),
    [
        ("add", 5, 1, 15),
        ("add", 5, 3, 25),
        ("add", -50, 1, 0),
        ("set", 40, 2, 80),
        ("set", 500, 1, 100),
        ("multiply", 1.5, 2, 30),
        ("state_set", 70, 1, 70),
    ],
)
def test_changes_are_scaled_and_clamped(kind, base, intensity, joy):
    table = Table(modifiers={"m": change(kind, base=base)})
    table.modify("m", intensity)
    assert table["joy"] == joy


def test_chance_is_uniform_and_follows_the_seed():
    def draws(seed):
        table = Table(seed=seed, modifiers={"m": change("set", base=10, random=5)})
        return [table.modify("m", 2) and table["joy"] for _ in range(400)]

    values = draws(7)
    assert values == draws(7) != draws(8)
    assert 20 <= min(values) < 20.2 and 29.8 < max(values) < 30
    assert sum(values) / 400 == pytest.approx(25, abs=0.5)


def test_without_a_seed_each_start_has_its_own():
    game = Table(seed=None).game
    assert game.start(1.0) == game.start(1.0) != game.start(2.0)


def test_a_timed_value_returns_to_the_one_before_the_first_setting():
    table = Table(modifiers={"m": change("state_set", base=30, duration_ticks=2)})
    table.modify("m")
    table.tick()
    table.modify("m", 2)
    assert [table.tick() and table["joy"] for _ in range(3)] == [60, 10, 10]


def test_batch_restore_ends_the_oldest_timed_values():
    table = Table(
        modifiers={
            "joy": change("state_set", "joy", base=50, duration_ticks=9),
            "age": change("state_set", "age", base=50, duration_ticks=9),
            "end": change("batch_restore", "any"),
        }
    )
    for modifier in ("age", "joy", "age", "end"):
        table.modify(modifier)
    assert (table["age"], table["joy"]) == (0, 50)


def test_flag_toggle():
    table = Table(modifiers={"m": {"type": "flag_toggle", "flag": "wet"}})
    assert [table.modify("m").flags for _ in range(2)] == [{"wet": 1}, {"wet": 0}]


def test_a_cooldown_is_a_gap_in_ticks():
    table = Table(modifiers={"m": {**change(base=1), "cooldown_ticks": 2}})
    table.modify("m")
    table.tick()
    with pytest.raises(CardError, match="cooldown for 1 more tick"):
        table.modify("m")
    table.tick()
    assert table.modify("m").state_diff["joy"].after == 12


def test_each_entity_that_changes_is_published():
    table = Table(
        entities={**PET, "room": {"channels": {"joy": 1}, "flags": {"lit": 0}}, "idle": {}},
        modifiers={"a": change(base=0.26), "b": {**change(base=2), "target_entity": "room"}},
        commands=[{"id": "go", "effects": ["a", "b", {"type": "state", "flag": "lit"}]}],
    )
    result = table.run("go")
    assert {name: moved.delta for name, moved in result.state_diff.items()} == {
        "joy": 0.3,
        "room.joy": 2,
    }
    assert result.flags == {"room.lit": 1}
    pet, room = table.played.changes
    assert (pet.entity_id, pet.command, pet.channels_after["joy"]) == ("pet", "go", 10.26)
    assert (room.flags_before, room.flags_after, list(room.diff)) == (
        {"lit": 0},
        {"lit": 1},
        ["joy"],
    )
    assert (room.narrative_ids, room.timestamp) == (("action.go",), table.now * 1000)


def test_no_channel_becomes_infinite():
    table = Table(
        modifiers={"m": change("multiply", "age", base=1e300), "a": change("add", "age", base=9)}
    )
    for modifier in ("m", "a", "m", "m"):
        table.modify(modifier, 1e6)
    assert table["age"] == 1e300


@pytest.mark.parametrize("intensity", [float("nan"), float("inf"), -1, 10**400, "lots", True, []])
def test_a_bad_intensity_is_refused(intensity):
    table = Table(modifiers={"m": change(base=1)}, commands=[{"id": "go", "modifier": "m"}])
    assert "intensity is a number" in table.refused("go", intensity=intensity)
    with pytest.raises(CardError, match="intensity is a number"):
        table.modify("m", intensity)
