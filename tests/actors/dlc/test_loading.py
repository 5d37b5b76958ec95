import hashlib

import pytest

from tests.actors.dlc.tables import PET, Table, card_of, change, files_of, write_card
from vagus.actors.dlc.format.loading import load_card
from vagus.actors.dlc.library import load_cards, new_card_files
from vagus.bus.errors import CardError
from vagus.persistence.card_files import CardSource, find_cards


def with_manifest(manifest, **parts):
    return card_of(files={"card.json": manifest}, **parts)


def test_an_id_is_all_that_a_card_needs():
    card = load_card(CardSource("here", {"card.json": {"id": "bare"}}))
    assert (card.id, card.name, card.entities, card.warnings) == ("bare", "bare", {}, ())


def test_every_error_is_reported_at_once_with_file_and_path():
    with pytest.raises(CardError) as caught:
        card_of(
            entities={"entities": {"pet": {"channels": {"joy": {"default": "5", "max": True}}}}},
            thresholds={"t": {"channel": "joy", "operator": "=>"}},
            commands={"commands": [{"id": "a", "aliases": [1], "cooldown_seconds": -1}, {}]},
            narratives={"events": {"e": [{"op": "range", "brackets": [[1]]}]}},
        )
    assert [line.strip() for line in str(caught.value).splitlines()] == [
        "The card at inline cannot be loaded:",
        "engine/entities.json: $.entities.pet.channels.joy.default: expected a number, found '5'",
        "engine/entities.json: $.entities.pet.channels.joy.max: "
        "expected a number, found true or false",
        "engine/thresholds.json: $.t.operator: expected one of >=, >, <=, <, ==, !=, found '=>'",
        "engine/thresholds.json: $.t.value: required, but missing",
        "interaction/commands.json: $.commands[0].aliases[0]: expected text, found 1",
        "interaction/commands.json: $.commands[0].cooldown_seconds: expected 0 or more, found -1",
        "interaction/commands.json: $.commands[1].id: required, but missing",
        "engine/narratives.json: $.events.e[0].brackets[0]: expected a list of 2 values, found 1",
    ]


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\\b", "C:", ".card", "nul", "x.", "猫" * 90])
def test_ids_must_be_safe_as_file_names(name):
    with pytest.raises(CardError, match=r"card\.json: \$\.card_id: .* cannot name a file"):
        with_manifest({"card_id": name})
    with pytest.raises(CardError, match=r"entities\.json: .* cannot name a file"):
        card_of(entities={name: {}})
    with pytest.raises(CardError, match="cannot be a card's id"):
        new_card_files(name)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"entities": {"Inventory": {}}}, "state/inventory.json is taken"),
        ({"entities": {"a": {}, "A": {}}}, "state/a.json is taken"),
        ({"entities": {"a": {"channels": {"x": {"min": 2, "max": 1}}}}}, "min is above max"),
        ({"entities": {"a": {"channels": {"x": float("nan")}}}}, "not a finite number"),
        ({"commands": [{"id": "a"}, {"id": "a"}]}, r"\$\[1\]: the id 'a' is already"),
        ({"commands": "pet"}, "expected a list of commands"),
        ({"modifiers": {"m": change(duration_ticks=1.5)}}, "expected a whole number"),
    ],
)
def test_refused(parts, message):
    with pytest.raises(CardError, match=message):
        card_of(**parts)


def test_protocol_versions():
    for version in ("1.0.0", "2.6.0", "v3", 3, None):
        assert with_manifest({"id": "a", "protocol_version": version}).id == "a"
    for version in ("4.0.0", "10.0", "new"):
        with pytest.raises(CardError, match=r"\$\.protocol_version"):
            with_manifest({"id": "a", "protocol_version": version})


def test_an_unlisted_module_is_off_unless_none_is_listed():
    parts = {"profile": {"name": "Pip", "odd": [1]}, "commands": [{"id": "a"}]}
    card = card_of(**parts)
    assert (card.identity, card.remembers) == ({"profile": parts["profile"]}, True)
    modules = {"interaction": {"commands": None}, "identity": {"enabled": False}}
    card = with_manifest({"id": "a", "modules": modules}, **parts)
    assert (list(card.commands), card.identity, card.entities) == (["a"], {}, {})
    assert not card.remembers


def test_older_spellings_nulls_and_comments():
    flags = {"a": {"label": "A"}, "b": True, "c": 2}
    table = Table(
        entities={
            "_note": "hi",
            "e": {"channels": {"x": {"default": 4, "min": None}}, "flags": flags},
        },
        modifiers={"modifiers": {"m": change("ADD", "x", base=1)}},
        commands=[{"name": "go", "aliases": "walk", "modifier": "m"}],
    )
    table.run("a walk")
    assert table.game.entities(table.state) == {
        "e": {"channels": {"x": 5}, "flags": {"a": 0, "b": 1, "c": 2}}
    }


def test_what_is_missing_is_a_warning():
    effects = [{"type": "modifier", "modifier": "m"}, {"type": "narrative", "event_id": "e"}]
    assert card_of(commands=[{"id": "a", "effects": effects}]).warnings == (
        "interaction/commands.json: $[0].effects[0]: there is no modifier 'm'",
        "interaction/commands.json: $[0].effects[1]: there is no text for 'e'",
    )


def test_control_characters_never_leave_a_card():
    table = Table(
        profile={"name\x9b": "Pip\x1b[2J"},
        commands=[{"id": "a", "description": "\x07\u202e"}],
        narratives={"action.a": "one\x1b]0;x\r\ntwo"},
    )
    assert table.run("a").text == "one]0;x\ntwo"
    assert table.game.card.identity == {"profile": {"name": "Pip[2J"}}
    assert table.game.instructions().replace("\n", "").isprintable()


def test_equal_content_is_loaded_once():
    one, copy = (load_card(CardSource(origin, files_of())) for origin in ("one", "copy"))
    assert load_card(CardSource("one", files_of())) is one
    assert copy.entities is one.entities
    assert copy.source == CardSource("copy", files_of(PET))


def test_a_bad_or_doubled_card_does_not_stop_the_others(tmp_path):
    for folder, card_id in [("a", "cat"), ("b", 5), ("c", "dog"), ("cat", "cat"), ("d", "Dog")]:
        write_card(tmp_path / folder, {"card.json": {"id": card_id}})
    cards, messages = load_cards(find_cards(tmp_path))
    assert {name: path.name for name, (path, _) in cards.items()} == {"cat": "cat", "dog": "c"}
    assert [message.split()[3] for message in messages] == [str(tmp_path / n) for n in "bad"]


def test_the_digest_depends_on_the_content_alone():
    def digest(origin, manifest):
        return load_card(CardSource(origin, {"card.json": manifest})).digest

    expected = hashlib.sha256(b'{"card.json": {"id": "a", "name": "A"}}').hexdigest()
    assert digest("here", {"id": "a", "name": "A"}) == expected
    assert digest("there", {"id": "a", "name": "A"}) == expected
    assert digest("here", {"id": "a", "name": "B"}) != expected
