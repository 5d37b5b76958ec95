import pytest

from tests.actors.dlc.tables import Table, change

COMMANDS = [
    {"id": "cmd_pet", "name": "Cuddle", "triggers": ["pet", "摸摸"], "modifier": "up"},
    {"id": "cmd_wash", "triggers": ["pet bath", "摸摸头", "rub"]},
    {"id": "cmd_dry", "triggers": ["rub", "pet2"]},
    {"id": "cmd_nap"},
]


def table_with(commands=COMMANDS, **parts):
    return Table(commands=commands, modifiers={"up": change(base=5)}, **parts)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("cmd_nap", "cmd_nap"),
        ("/cmd_nap", "cmd_nap"),
        ("/nap with a pet", "cmd_nap"),
        ("/CUDDLE 2", "cmd_pet"),
        ("／摸摸　3", "cmd_pet"),
        ("/pet bath", "cmd_wash"),
        ("I PET her.", "cmd_pet"),
        ("time for a pet  bath", "cmd_wash"),
        ("来pet一下", "cmd_pet"),
        ("想摸摸头", "cmd_wash"),
        ("a rub", "cmd_wash"),
        ("carpet petal pet3", None),
        ("carpet, pet", "cmd_pet"),
        (" Nap\n", "cmd_nap"),
        ("a nap", None),
        ("/use pet", "cmd_use"),
        ("status", "cmd_status"),
        ("do not reset", None),
        ("", None),
        ("/", None),
    ],
)
def test_resolution(text, command):
    assert table_with().game.resolve(text) == command


def test_an_unknown_command_suggests_near_ones():
    assert "Did you mean /wash?" in table_with().refused("/wsah 3")
    assert "\x1b" not in table_with().refused("\x1b[2J")
    assert "longer than" in table_with().refused("pet " * 30_000)


@pytest.mark.parametrize(
    ("text", "params", "narrative_id", "delta"),
    [
        ("pet", {}, "action.pet", 10),
        ("pet 3", {}, "action.pet", 10),
        ("/pet infinity", {}, "action.pet", 10),
        ("/pet 3 times", {}, "action.pet.3", 15),
        ("/pet 3", {"count": "4"}, "action.pet.4", 20),
        ("/pet 3", {"count": 4, "intensity": 2.5}, "action.pet.2", 12.5),
        ("pet", {"intensity": 0.5}, "action.pet", 2.5),
    ],
)
def test_any_intensity_but_one_replaces_the_effects_own(text, params, narrative_id, delta):
    effect = {"type": "modifier", "modifier_id": "up", "intensity": 2}
    table = table_with([{"id": "cmd_pet", "triggers": ["pet"], "effects": [effect]}])
    result = table.run(text, **params)
    assert (result.narrative_ids, result.state_diff["joy"].delta) == ([narrative_id], delta)


@pytest.mark.parametrize(
    ("effect", "name"),
    [("gone", "gone"), ({"type": "item", "item_id": "key"}, "key"), ({"type": "warp"}, "warp")],
)
def test_a_command_applies_whole_or_not_at_all(effect, name):
    table = table_with([{"id": "go", "effects": ["up", effect], "cooldown_seconds": 9}])
    assert repr(name) in table.refused("go")


def test_flag_and_memory_effects():
    effects = [
        {"type": "state", "action": "flag_set", "flag": "new"},
        {"type": "state", "action": "flag_unset", "flag": "awake"},
        {"type": "memory", "template": "{channel_joy}: {input}"},
    ]
    table = table_with([{"id": "note", "effects": effects}])
    assert table.run("/note -5 {channel_joy}").flags == {"awake": 0, "new": 1}
    assert table.played.memories == ["10: /note -5 {channel_joy}"]
    table.run("note", input="hello")
    assert table.played.memories == ["10: hello"]


def test_a_command_that_changes_nothing_is_still_published():
    for entities, entity_id in [({"a": {}, "b": {}}, "a"), ({}, None)]:
        table = Table(entities=entities, commands=[{"id": "wave"}])
        table.run("wave")
        assert [(c.entity_id, c.diff) for c in table.played.changes] == [(entity_id, {})]


def test_a_cooldown_outlasts_a_restart_but_not_a_wrong_clock():
    table = table_with([{"id": "go", "cooldown_seconds": 10}])
    table.run("go")
    table.now += 4
    table.restart()
    assert table.refused("go") == "/go is on cooldown for 6 more seconds."
    table.now += 6
    table.run("go")
    table.now -= 10**7
    table.run("go")
    table.now -= 10**7
    table.restart()
    assert "10 more seconds" in table.refused("go")


def test_thresholds_fire_in_file_order_once_for_each_event():
    table = table_with(
        thresholds={
            "a": {"channel": "joy", "value": 20, "event_id": "narr_status_warn_high"},
            "b": {"channel": "joy", "operator": ">", "value": 10, "event_id": "narr_up"},
            "c": {"channel": "joy", "value": 0, "event_id": "narr_up"},
            "d": {"channel": "age", "operator": "==", "value": 0, "cooldown_ticks": 2},
        }
    )
    assert table.run("pet").narrative_ids == ["action.pet", "threshold.up", "threshold.d"]
    table.tick()
    assert table.run("pet").narrative_ids == ["action.pet", "threshold.high", "threshold.up"]
    table.tick()
    assert table.run("pet").narrative_ids[-1] == "threshold.d"


def test_status_always_answers():
    told = {"type": "narrative", "event_id": "hello"}
    table = table_with(
        [{"id": "cmd_status", "effects": [told], "cooldown_seconds": 5}],
        narratives={"events": {"hello": "Hello."}},
    )
    first, second = table.run("/status"), table.run("/status")
    assert first.narrative_ids == second.narrative_ids == ["system.status"]
    assert (first.text, second.text) == (f"Hello.\n{second.text}", "pet: joy 10, age 0, [awake]")


@pytest.mark.parametrize("text", ["/reset", "cmd_end"])
def test_reset(text):
    table = table_with([{**COMMANDS[0], "cooldown_seconds": 99}], items=[{"id": "key"}])
    start = table.state
    table.run("pet")
    table.do("give", "key", 1)
    assert not table.played.backup
    result = table.run(text)
    assert (result.narrative_ids, result.state_diff["joy"].delta) == (["system.reset"], -5)
    assert table.played.backup
    assert table.state == start


def test_a_cards_own_command_wins_over_a_built_in():
    own = [{"id": "cmd_reset", "modifier": "up"}, {"id": "aid", "triggers": ["help"]}]
    table = table_with(own)
    assert table.run("/reset").narrative_ids == ["action.reset"]
    assert not table.played.backup
    assert table.run("/help").narrative_ids == ["action.aid"]


def test_help_completions_and_instructions():
    table = table_with(
        [{**COMMANDS[0], "description": "Stroke her"}],
        items=[{"id": "item_key", "name": "Brass key"}],
        speech={"tone": "dry"},
    )
    listing = table.run("/help").text
    assert listing.splitlines()[0] == "/pet (摸摸): Stroke her"
    assert (table.played.command, table.played.changes) == (None, [])
    assert {"/pet", "摸摸", "/use Brass key", "/status"} <= set(table.game.completions())
    assert all(table.game.resolve(line) for line in table.game.completions())
    for part in (listing, "tone: dry", "dlc_execute"):
        assert part in table.game.instructions()
    assert "列出命令" in table_with(language="zh").run("/help").text


@pytest.mark.parametrize(
    "text",
    [
        "I don't want to pet you",
        "I WON’T pet you",
        "dont pet",
        "never pet a dragon",
        "no pet today",
        "I'm not going to rub or pet you",
        "我不想摸摸你",
        "别摸摸头",
        "今天摸摸不了",
    ],
)
def test_a_negated_sentence_runs_nothing(text):
    table = table_with()
    assert table.game.resolve(text) is None and "says not to" in table.refused(text)


@pytest.mark.parametrize(
    "text",
    [
        "no, pet her",
        "I won't rub you but I will pet you",
        "why don't I pet you",
        "don't forget to pet her",
        "I can't wait to pet you",
        "I pet you and you do not mind",
        "a nice knot to pet",
        "要不要摸摸",
        "特别想摸摸你",
        "不怕，摸摸",
        "/pet not now",
    ],
)
def test_a_negation_of_something_else_does_not_count(text):
    assert table_with().game.resolve(text) == "cmd_pet"


def test_a_flag_that_is_text_is_on_unless_it_says_off():
    flags = {"mood": "happy", "hat": "", "asleep": "False"}
    table = Table(entities={"cat": {"flags": flags}})
    expected = {"mood": 1, "hat": 0, "asleep": 0}
    assert table.state.entities["cat"].flags == expected
    stored = {"state/cat.json": {"channels": {}, "flags": flags | {"hat": "red"}}}
    assert table.game.load(stored, table.now).entities["cat"].flags == expected | {"hat": 1}
