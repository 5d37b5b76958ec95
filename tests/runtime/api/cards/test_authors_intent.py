"""A Character Card plays as its author meant, and a check names what does not."""

import pytest

import vagus
from tests.actors.dlc.tavern_book import entry
from tests.runtime.api.cards.cards import world_in
from tests.runtime.api.cards.characters import as_json, drop, v2
from vagus.actors.card_lint.check import check_card


def world_with(tmp_path, **fields):
    drop(tmp_path, "mira.json", as_json(v2(**fields)))
    return world_in(tmp_path)


async def lore_of(being, text, **options):
    async with being.turn(text, **{"session": "a"} | options) as turn:
        return turn.lore.removeprefix("[lorebook] ").strip()


async def test_the_characters_note_reaches_the_model(tmp_path):
    note = {"depth_prompt": {"prompt": "{{char}} never lies.", "depth": 4, "role": "system"}}
    async with world_with(tmp_path, extensions=note).open_being() as being:
        assert "Mira never lies." in being.instructions


async def test_instructions_stay_the_same_and_the_turn_tells_the_time(tmp_path):
    text = "It is {{time}} on {{date}}.{{newline}}Luck {{roll:1d20}}.\n{{trim}}"
    clock = [{"keys": ["clock"], "content": "It shows {{isotime}}."}]
    world = world_with(tmp_path, scenario=text, first_mes="At {{isotime}}", entries=clock)
    async with world.open_being() as being:
        before, card = being.instructions, being.card()
        assert "It is [current time] on [current date].\nLuck " in before and "{{" not in before
        first = await lore_of(being, "clock")
        await world.advance(hours=25, minutes=1)
        assert card.greetings[0] == f"At {world.now:%H:%M}"
        assert card.lore("clock") == [f"It shows {world.now:%H:%M}."]
        second = await lore_of(being, "clock")
        assert being.instructions == before
    assert first.startswith("It shows [current time].\n\nThe current time is ")
    assert second.startswith("The current time is ") and second not in first


async def test_an_entry_may_belong_to_one_greeting(tmp_path):
    entries = [{"constant": True, "content": f"@@is_greeting {n}\n{n}"} for n in range(3)]
    others = ["Mind the step.", "It is {{time}}, {{user}}."]
    world = world_with(tmp_path, entries=entries, alternate_greetings=others)
    async with world.open_being() as being:
        card, greetings = being.card(), being.card().greetings
        await world.advance(hours=1)
        assert [card.lore("hi", chat=[one]) for one in greetings] == [["0"], ["1"], ["2"]]
        assert card.lore("hi") == ["0"]
        assert await lore_of(being, "hi", chat=greetings[1:2]) == "1"


async def test_a_delay_counts_whatever_is_known_of_the_chat(tmp_path):
    async with world_with(tmp_path, entries=[entry("x", "key", delay=6)]).open_being() as being:
        card = being.card()
        assert [bool(card.lore("key", count=count)) for count in (None, 4, 5)] == [0, 0, 1]
        assert [await lore_of(being, "key", key=key) for key in "1223"] == ["", "", "", "E_x"]
        assert not await lore_of(being, "key", session="b")
        assert not await lore_of(being, "key", history=["one", "[lorebook] Old.", "key"])
        assert await lore_of(being, "key", history=["one", "two"])
        for wrong in ({"chat": "text"}, {"chat": [1]}, {"count": -1}, {"count": "2"}):
            with pytest.raises(vagus.InputError):
                card.lore("key", **wrong)


async def test_it_is_never_both_sunny_and_snowing_in_one_chat(tmp_path):
    entries = [entry(name, "sky", group="weather") for name in ("sun", "snow")]
    async with world_with(tmp_path, entries=entries).open_being() as being:
        told = [await lore_of(being, f"sky {number}") for number in range(12)]
    assert told[0] in ("E_sun", "E_snow") and not any(told[1:])


def lore(**fields):
    return {"entries": [entry("x", "key") | fields]}


def tavern(**extensions):
    return {"entries": [entry("x", "key", **extensions)]}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"scenario": "{{getvar::hp}}"}, "$.data.scenario: the macro {{getvar::hp}}"),
        ({"alternate_greetings": ["{{odd}}"]}, "alternate_greetings[0]: the macro {{odd}}"),
        ({"alternate_greetings": [5]}, "alternate_greetings[0]: it has no effect"),
        ({"group_only_greetings": ["Hi all"]}, "group_only_greetings"),
        ({"assets": [{"type": "emotion"}]}, "assets"),
        ({"extensions": {"regex_scripts": [{}]}}, "extensions.regex_scripts"),
        ({"extensions": {"world": "Isle"}, "character_book": None}, "'Isle' is not in the card"),
        ({"character_book": "Isle"}, "character_book: it has no effect"),
        ({"character_book": lore() | {"token_budget": 0.5}}, "token_budget"),
        ({"entries": ["text"]}, "entries[0]: it has no effect"),
        (lore(content="{{lastMessage}}"), "entries[0].content: the macro"),
        (lore(content="@@depth 4\nx"), "@@depth is not supported"),
        (lore(content="@@activate_only_after soon\nx"), "needs a number"),
        (lore(content="@@is_greeting 7\nx"), "no greeting 7"),
        (lore(insertion_order="first"), "insertion_order: it has no effect: expected a number"),
        (lore(keys=[]), "it has no keys"),
        (lore(selective=False, secondary_keys=["b"]), "`selective` is not true"),
        (tavern(probability=0), "its probability is 0"),
        (tavern(sticky=3), "extensions.sticky"),
        (tavern(cooldown=3), "extensions.cooldown"),
        (tavern(position=4), "extensions.position"),
        (tavern(position=7), "outlet"),
        (tavern(vectorized=True), "extensions.vectorized"),
        (tavern(delay_until_recursion=True, exclude_recursion=True), "no entry may call it up"),
    ],
)
def test_a_check_names_what_will_not_take_effect(tmp_path, fields, named):
    (problem,) = check_card(drop(tmp_path, "mira.json", as_json(v2(**fields))))
    assert problem.severity == "warning" and named in str(problem)


def test_a_check_is_silent_on_what_does(tmp_path):
    entries = [
        entry("x", "key", "{{time}}", order="5", probability=50, group="a", delay=2, sticky=0)
    ]
    extensions = {"fav": True, "depth_prompt": {"prompt": "Hm."}, "regex_scripts": []}
    card = v2(entries=entries, extensions=extensions, assets=[])
    assert check_card(drop(tmp_path, "mira.json", as_json(card))) == []
