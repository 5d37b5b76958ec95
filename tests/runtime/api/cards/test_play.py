import ast

import pytest

from tests.runtime.api.cards.cards import FILES, heat, world_in, write, write_card
from tests.support import examples
from vagus import Config
from vagus.bus.errors import CardError, InputError
from vagus.testing import World


@pytest.mark.parametrize(("folder", "count"), [("cards", 7), ("cards/_template", 1)])
async def test_every_command_of_every_published_card_runs(shared, folder, count):
    """The template has the id of another card, so it needs a being of its own."""
    world = World(config=Config(dlc={"cards_dir": shared / folder}))
    refused = {}
    async with world.open_being() as being:
        assert len(being.cards) == count
        for card_id in being.cards:
            for command in being.card(card_id).commands:
                result = await being.call("dlc_execute", {"command": command, "card_id": card_id})
                if result["error"]:
                    refused[card_id, command] = result["error"]
                else:
                    assert result["narrative_ids"]
                    assert result["text"] or card_id != "neko"
        states = [await being.card(card_id).export_state() for card_id in being.cards]
    assert all("mod_eg_sv_shift" in error for error in refused.values()), refused
    async with world.open_being() as being:
        assert [await being.card(card_id).export_state() for card_id in being.cards] == states


@pytest.mark.parametrize("which", ["bundled", "my-card"])
async def test_a_subscriber_sees_a_command_and_then_decay(which, request):
    folder = which if which == "bundled" else request.getfixturevalue("shared") / "cards" / which
    world = World(config=Config(dlc={"cards_dir": folder}))
    async with world.open_being() as being, being.subscribe("dlc/change") as changes:
        for command in being.card().commands:
            if (result := await being.call("dlc_execute", {"command": command}))["state_diff"]:
                break
        change = changes.drain()[-1]
        assert (change.card_id, change.command) == (being.card().id, command)
        assert change.timestamp == world.now.timestamp() * 1000
        deltas = {name: moved["delta"] for name, moved in result["state_diff"].items()}
        assert {name: moved.delta for name, moved in change.diff.items()} == deltas != {}
        await world.advance(minutes=10)
        first, second = changes.drain()
        assert first.command == second.command == "tick"
        assert first.channels_before == change.channels_after
        assert sum(second.channels_after.values()) < sum(second.channels_before.values())


async def test_one_change_sums_up_a_gap_and_its_threshold_can_be_told(tmp_path):
    write_card(tmp_path)
    world = world_in(tmp_path)
    async with world.open_being() as being, being.subscribe("dlc/change") as changes:
        world.set_clock("2026-01-05 11:02")
        assert await heat(being.card()) == 26
        (change,) = changes.drain()
        assert (change.diff["heat"].delta, change.narrative_ids) == (-24, ("threshold.cold",))
        assert await being.card().narrate("threshold.cold") == "Only 26 now."
        assert await being.card().narrate("action.heat") == "Heat is 26."
        assert await being.card().narrate("nothing") == ""
    await world.advance(minutes=30)
    async with world.open_being() as being:
        assert await heat(being.card()) == 20


async def test_with_ticks_by_command_time_does_nothing(tmp_path):
    write_card(tmp_path)
    world = world_in(tmp_path, tick="command")
    async with world.open_being() as being:
        await world.advance(hours=2)
        assert (await being.card().execute("/heat")).text == "Heat is 60."
        assert await heat(being.card()) == 59
    await world.advance(days=2)
    async with world.open_being() as being:
        assert await heat(being.card()) == 59


async def test_a_cooldown_outlasts_a_restart(tmp_path):
    write_card(tmp_path)
    world = world_in(tmp_path)
    async with world.open_being() as being:
        assert (await being.card().execute("/boil")).error is None
    await world.advance(seconds=599)
    async with world.open_being() as being, being.subscribe("dlc/change") as changes:
        assert "cooldown" in (await being.card().execute("/boil")).error
        assert changes.drain() == []
        await world.advance(seconds=1)
        assert (await being.card().execute("/boil")).error is None


@pytest.mark.parametrize("seed", [7, None])
async def test_a_restart_in_mid_game_gives_the_same_draws(tmp_path, seed):
    async def gains(name, sittings):
        write_card(tmp_path / name)
        world, found = world_in(tmp_path / name, seed=seed), []
        for commands in sittings:
            async with world.open_being() as being:
                for _ in range(commands):
                    found.append((await being.card().execute("/gamble")).state_diff["heat"].delta)
                    await world.advance(minutes=7)
        return found

    unbroken = await gains("a", [6])
    assert await gains("b", [2, 3, 1]) == unbroken
    assert len(set(unbroken)) > 3


async def test_several_cards_are_apart_and_a_broken_one_stops_no_other(tmp_path, caplog):
    write_card(tmp_path, "a")
    write_card(tmp_path, "b", card_name="Bee")
    write(tmp_path / "cards/c/card.json", "{")
    configs = {name[:-5].replace("/", "__"): value for name, value in FILES.items()}
    write(tmp_path / "cards/one.dlc.json", {"card": {"card_id": "one"}, "configs": configs})
    async with world_in(tmp_path, default_card="b").open_being() as being:
        assert being.cards == ["a", "b", "one"]
        assert "Bee" in being.instructions
        await being.call("dlc_execute", {"command": "please warm up"})
        await being.call("dlc_execute", {"command": "/heat 3", "card_id": "one"})
        assert [await heat(being.card(name)) for name in being.cards] == [50, 60, 80]
        assert await being.call("dlc_recall", {"card_id": "a"}) == {"chatlog": [], "timeline": []}
        assert await being.call("dlc_reset") == {"status": "reset", "card_id": "b"}
        state = await being.call("dlc_get_state")
    pot = {"channels": {"heat": 50, "steam": 0}, "flags": {"lid": 0}}
    assert state == {"card_id": "b", "entities": {"pot": pot}}
    assert "card.json" in caplog.text


async def test_the_instructions_never_change():
    world = World(config=Config(dlc={"cards_dir": "bundled"}))
    async with world.open_being() as being:
        before = being.instructions
        assert all(part in before for part in ("kitchen stove", "/pet", "dlc_execute"))
        await being.card().execute("/market")
        await world.advance(hours=9)
        assert being.instructions == before
    async with world.open_being() as being:
        assert being.instructions == before


async def test_the_handle_resolves_modifies_and_deals_in_items(tmp_path):
    write_card(tmp_path)
    async with world_in(tmp_path).open_being() as being:
        card = being.card()
        assert (card.resolve("do WARM UP"), card.resolve("nothing")) == ("cmd_heat", None)
        assert (await card.apply_modifier("heat", 2)).state_diff["heat"].after == 70
        await card.give("tea", 9)
        await card.take("tea", 2)
        await card.use("tea")
        assert [(item.id, item.quantity) for item in await card.inventory()] == [("tea", 2)]
        before = await card.export_state()
        for wrong in (
            lambda: card.apply_modifier("none"),
            lambda: card.apply_modifier("heat", float("nan")),
            lambda: card.apply_modifier("heat", "lots"),
            lambda: card.give("coffee"),
            lambda: card.give("tea", -1),
            lambda: card.use("coffee"),
            lambda: card.execute(None),
            lambda: card.execute("/heat", [1]),
        ):
            with pytest.raises(InputError):
                await wrong()
        assert await card.export_state() == before


async def test_without_a_card_there_are_no_card_tools():
    async with World().open_being() as being:
        assert not [tool for tool in being.tools if tool.name.startswith("dlc")]
        with pytest.raises(InputError, match="no tool"):
            await being.call("dlc_get_state")
        with pytest.raises(CardError, match="cards_dir"):
            being.card()


async def test_the_example_in_the_manual_runs(capsys):
    example = examples("docs/cards.md")[0]
    code = compile(example, "cards.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    async with World(config=Config(dlc={"cards_dir": "bundled"})).open_being() as being:
        await eval(code, {"being": being})
        assert (await being.card().inventory())[0].quantity == 1
    assert capsys.readouterr().out.endswith(" 6.0\nMy sister is called 小雨\n")
