from collections import Counter

import pytest

from tests.actors.dlc.tables import Table, change

SEVERE = {"texts": {"mild": "mild", "medium": "medium", "intense": "intense", "peak": "peak"}}
EVENTS = {"severe": SEVERE, "faint": {"texts": {"mild": "mild", "peak": "peak"}}}


def table_of(steps, events=EVENTS, joy=20.5):
    """`go` raises joy from 10 to `joy`, then tells `steps`."""
    told = {"type": "command_narrative", "vars": {"who": "{channel_joy}", "size": "big"}}
    return Table(
        modifiers={"m": change("set", base=joy)},
        commands=[{"id": "cmd_go", "effects": ["m", told]}],
        narratives={"command_assembly": {"cmd_go": steps}, "events": events},
    )


def ranged(brackets, **more):
    return {"op": "range", "channel": "joy", "brackets": brackets, "texts": ["a", "b"], **more}


@pytest.mark.parametrize(
    ("step", "text"),
    [
        ("{channel_joy} {channel_pet.age} {flag_awake}", "20.5 0 1"),
        ("{before_joy} {after_joy} {delta_joy} {delta_age}", "10.0 20.5 +10.5 +0.0"),
        (
            "{who} {nobody} {channel_x} {0.__class__}",
            "{channel_joy} {nobody} {channel_x} {0.__class__}",
        ),
        ({"op": "interp", "template": "{size}"}, "big"),
        (ranged([[None, 20.5], [20.5, None]]), "b"),
        (ranged([[0, 20], [21, 50]]), "a"),
        (ranged([[0, 19], [21, 50]]), ""),
        (ranged([[0, 15], [15, 50]], read="before"), "a"),
        (ranged([[0, 1], [1, 3]], channel=None), "a"),
        ({"op": "switch", "key": "age", "cases": {"0": "young"}}, "young"),
        ({"op": "switch", "key": "awake", "cases": {"true": "up"}}, "up"),
        ({"op": "switch", "key": "wet", "cases": {"0": "dry"}}, "dry"),
        ({"op": "switch", "key": "size", "cases": {"big": "BIG"}}, "BIG"),
        ({"op": "switch", "key": "level", "cases": {"1": "one"}}, "one"),
        ({"op": "switch", "key": "joy", "cases": {}, "default": "else"}, "else"),
        ({"op": "switch", "key": "joy", "cases": {"default": "else"}}, "else"),
        ({"op": "cond", "if": {"flag": "awake"}, "texts": ["up"]}, "up"),
        (
            {
                "op": "cond",
                "base": "base",
                "if": [
                    {"channel": "joy", "op": "<", "value": 20},
                    {"channel": "joy", "value": 20},
                    {"flag": "wet", "set": False},
                ],
                "texts": ["low", "high", "dry"],
            },
            "base\nhigh\ndry",
        ),
        ({"op": "conditional", "condition": {"channel": "joy", "max": 20.5}, "text": "in"}, "in"),
        ({"op": "conditional", "condition": {"min": 2}, "text": "in"}, ""),
        ({"op": "rand", "variants": [{"text": "{variant}!", "id": "only"}]}, "only!"),
        ({"op": "rand", "variants": [{"text": "never", "weight": 0}]}, ""),
        ({"op": "text", "texts": ["first", "second"]}, "first"),
        ({"op": "event", "event_id": "severe"}, "medium"),
        ({"op": "event", "event_id": "severe", "severity": "peak"}, "peak"),
        ({"op": "event", "event_id": "severe", "severity": "critical"}, "intense"),
        ({"op": "event", "event_id": "faint", "severity": "intense"}, "mild"),
        ({"op": "event", "event_id": "absent"}, ""),
        ({"op": "flag_check", "flag": "wet", "texts": {"true": "y", "false": "n"}}, "n"),
        ({"op": "flag_check", "flag": "x", "default": True, "texts": {"true": "y"}}, "y"),
        ({"op": "dance"}, ""),
    ],
)
def test_steps(step, text):
    assert table_of([step]).run("go").text == text


@pytest.mark.parametrize(
    "assembly",
    ["a\nb", {"text": "a\nb"}, {"narrative": "a\nb"}, ["a", "", "b"], {"pipeline": ["a", "b"]}],
)
def test_shapes_of_an_assembly(assembly):
    assert table_of(assembly).run("go").text == "a\nb"


def test_rand_follows_the_weights():
    table = table_of([{"op": "rand", "variants": [{"text": "often", "weight": 3}, "seldom"]}])
    counts = Counter(table.run("go").text for _ in range(400))
    assert 70 < counts["seldom"] == 400 - counts["often"] < 130


def test_an_event_can_depend_on_flags():
    events = {
        "a": {"text": "a", "condition": {"flag_set": "awake", "flag_unset": ["wet"]}},
        "b": {"text": "b", "condition": {"flag_set": ["awake", "wet"]}},
        "c": {"text": "c", "condition": {"flag_unset": "awake"}},
    }
    steps = [{"op": "event", "event_id": name} for name in events]
    assert table_of(steps, events).run("go").text == "a"


def test_effects_tell_the_state_at_their_point_and_thresholds_come_last():
    told = {"type": "command_narrative", "command_id": "cmd_other"}
    table = Table(
        modifiers={"m": change(base=5)},
        commands=[{"id": "go", "effects": [told, "m", told]}],
        thresholds={
            "a": {"channel": "joy", "value": 0, "event_id": "severe", "event_type": "peak"},
            "b": {"channel": "joy", "value": 0, "event_id": "cmd_other"},
        },
        narratives={"events": EVENTS, "command_assembly": {"other": "{channel_joy}"}},
    )
    assert table.run("go").text == "10\n15\nintense\n15"


FILES = {
    "narratives/templates/poke.json": {
        "STIMULATE": {"2": "poke 2"},
        "NARRATIVES": {"soft": {"1": "soft 1", "3": "soft 3"}, "hard": "hard"},
    },
    "narratives/events.json": {
        "narr_status_warn_hot": "hot",
        "narr_critical_ill": "ill",
        "narr_edge_v_2": "second",
        "narr_edge_v_1": "first",
        "shared": "from events.json",
    },
    "narratives/emergence.json": {"dream": {"text": "dream"}},
    "engine/narratives.json": {
        "action.wave": "wave",
        "action.wave.3": "wave 3",
        "threshold.flat": "flat",
        "events": {"shared": "from the engine"},
        "command_assembly": {"cmd_poke": "assembled"},
    },
}


@pytest.mark.parametrize(
    ("narrative_id", "text"),
    [
        ("action.wave.3", "wave 3"),
        ("action.wave.2", "wave"),
        ("action.poke.2", "poke 2"),
        ("command.poke.soft.3", "soft 3"),
        ("action.poke.soft", "soft 1"),
        ("action.poke.hard.5", "hard"),
        ("action.poke", "assembled"),
        ("threshold.flat", "flat"),
        ("threshold.hot", "hot"),
        ("event.ill", "ill"),
        ("threshold.shared", "from events.json"),
        ("threshold.poke", "assembled"),
        ("boundary.edge.v", "first\nsecond"),
        ("boundary.edge_v", "first\nsecond"),
        ("emergence.dream", "dream"),
        ("emergence.absent", ""),
    ],
)
def test_id_domains(narrative_id, text):
    command = {"id": "go", "effects": [{"type": "narrative", "event_id": narrative_id}]}
    assert Table(files=FILES, commands=[command]).run("go").text == text


def test_a_command_without_narrative_effects_tells_its_level():
    levels = {"narratives/poke.json": {"STIMULATE": {"1": "one", "3": "three"}}}
    table = Table(files=levels, commands=[{"id": "cmd_poke"}])
    assert [table.run(f"/poke {n}").text for n in (1, 2, 3, 9)] == ["one", "one", "three", "three"]


def test_a_card_can_word_the_system_ids():
    assert Table(narratives={"system.reset": "Anew."}).run("/reset").text == "Anew."
    assert Table(language="zh").run("/reset").text == "test已回到初始状态。"


def naming(name, times=1):
    return [{"op": "event", "event_id": name}] * times


def test_a_loop_of_events_is_an_error():
    table = table_of(naming("a"), {"a": naming("b"), "b": naming("a")})
    assert table.refused("go") == "Events name each other in a loop: a → b → a."


@pytest.mark.parametrize(
    ("depth", "times", "leaf", "message"),
    [(40, 2, "", "steps"), (4, 4, "x" * 1000, "characters"), (500, 1, "x", "nested")],
)
def test_narration_is_bounded(depth, times, leaf, message):
    events = {str(n): naming(str(n + 1), times) for n in range(depth)} | {str(depth): leaf}
    assert message in table_of(naming("0"), events).refused("go")
