"""The public API behaves the same under every event loop."""

import json

import anyio
import pytest
from jsonschema import Draft202012Validator

import vagus
from tests.runtime.api.loops import on_every_loop
from vagus import ToolResult, TurnEnd, UserMessage
from vagus.testing import World

PRAISE = UserMessage("thanks, that works")


def still():
    return 1_800_000_000


async def cortisol_on_reopening(workspace):
    async with vagus.open_being(workspace, clock=still) as being:
        return (await being.snapshot()).hormone.cortisol


@on_every_loop
async def test_reads_reflect_each_event():
    async with World(config=vagus.Config(profile="dsh")).open_being() as being:
        assert await being.prompt_line() == ""
        for event in (PRAISE, ToolResult(ok=True), TurnEnd(tokens=12_000)):
            await being.emit(event)
        now = await being.snapshot()
        assert (now.hormone.dopamine, now.hormone.cortisol) == (0.85, 0)
        assert (await being.call("sense_hormone"))["reading"]["dopamine"] == 0.85
        assert (await being.prompt_line()).startswith("[hormone] dopamine 0.85")
        assert await being.prompt_line() == ""


@on_every_loop
async def test_a_world_moves_time_and_files():
    world = World()
    async with world.open_being() as being:
        await being.emit(PRAISE)
        before = await being.snapshot()
        await world.touch("a.py", "b.py")
        assert (await being.snapshot()).workspace_pulse != before.workspace_pulse
        await world.advance(minutes=40)
        assert (await being.snapshot()).hormone.dopamine == 0.2
    await world.advance(minutes=40)
    async with world.open_being() as being:
        assert (await being.snapshot()).hormone.dopamine == 0.1


@on_every_loop
async def test_every_tool_has_a_valid_schema_and_answers_in_json(workspace):
    async with World(workspace=workspace).open_being() as being:
        assert len(being.tools) == 16
        for tool in being.tools:
            Draft202012Validator.check_schema(tool.parameters)
            schema = Draft202012Validator(tool.parameters)
            arguments = {"command": "/pet"} if tool.name == "dlc_execute" else {}
            assert tool.description
            assert schema.is_valid(arguments)
            result = await being.call(tool.name, arguments)
            assert json.loads(json.dumps(result, allow_nan=False)) == result
            wrong = arguments | {"unknown": 1}
            assert not schema.is_valid(wrong)
            with pytest.raises(vagus.InputError, match="unknown"):
                await being.call(tool.name, wrong)


@on_every_loop
async def test_a_card(workspace):
    async with vagus.open_being(workspace, clock=still) as being:
        card = being.card()
        assert being.cards == [card.id]
        before, backup = await card.state(), await card.backup()
        async with being.subscribe("dlc/change") as changes:
            await card.execute("/pet")
            assert isinstance(await anext(changes), vagus.CardChange)
        assert await card.state() != before
        await card.restore(backup)
        assert await card.state() == before
        with pytest.raises(vagus.CardError):
            await card.give("no such item")


@on_every_loop
async def test_a_subscriber_hears_everything_in_order_until_the_being_closes():
    heard = []

    async def listen(being, task_status):
        async with being.subscribe("hormone/change") as changes:
            task_status.started()
            heard.extend([change async for change in changes])

    async with anyio.create_task_group() as tasks, World().open_being() as being:
        await tasks.start(listen, being)
        for _ in range(3):
            await being.emit(ToolResult(ok=False))
    assert [change.reading.cortisol for change in heard[:3]] == [0.225, 0.25, 0.625]
    assert [change.seq for change in heard] == sorted({change.seq for change in heard})


@on_every_loop
async def test_a_slow_subscriber_is_told_what_it_missed():
    async with World().open_being() as being, being.subscribe("hormone/change", buffer=1) as slow:
        for _ in range(3):
            await being.emit(ToolResult(ok=False))
        lagged = await anext(slow)
        assert (type(lagged), lagged.missed) == (vagus.Lagged, 2)
        assert (await anext(slow)).reading.cortisol == 0.625


@on_every_loop
async def test_a_cancelled_wait_loses_nothing_and_leaving_ends_the_subscription():
    async with World().open_being() as being:
        async with being.subscribe("hormone/change") as changes:
            with anyio.move_on_after(0.001) as waiting:
                await anext(changes)
            assert waiting.cancelled_caught
            await being.emit(PRAISE)
            assert (await anext(changes)).reading.dopamine == 0.4
        await being.emit(PRAISE)
        assert [change async for change in changes] == []


@on_every_loop
async def test_a_second_reader_is_refused():
    async with World().open_being() as being, being.subscribe("urge") as urges:  # noqa: SIM117
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(urges.__anext__)
            await anyio.wait_all_tasks_blocked()
            with pytest.raises(vagus.InputError, match="another task"):
                await anext(urges)
            tasks.cancel_scope.cancel()


@on_every_loop
async def test_errors_arrive_as_themselves_and_the_being_lives_on(workspace):
    with pytest.raises(vagus.InputError):
        async with vagus.open_being(workspace, clock=lambda: "noon"):
            pass
    async with vagus.open_being(workspace, clock=still) as being:
        with pytest.raises(vagus.LockedError):
            await cortisol_on_reopening(workspace)
        with pytest.raises(vagus.InputError, match="sense_hormone"):
            await being.call("sense_hormones")
        with pytest.raises(vagus.InputError, match="not str"):
            await being.emit("thanks")
        with pytest.raises(vagus.InputError, match="no topic"):
            async with being.subscribe("weather"):
                pass
        assert (await being.snapshot()).hormone.cortisol == 0.2


@on_every_loop
async def test_the_blocks_own_exception_arrives_as_itself_after_saving(workspace):
    errors = [KeyError("mine"), ExceptionGroup("mine", [ValueError()]), SystemExit(3)]
    for number, error in enumerate(errors, 1):
        with pytest.raises(type(error)) as raised:
            async with vagus.open_being(workspace, clock=still) as being:
                await being.emit(ToolResult(ok=False, session=str(number)))
                raise error
        assert raised.value is error
        assert await cortisol_on_reopening(workspace) == pytest.approx(0.2 + 0.025 * number)


@on_every_loop
async def test_a_cancelled_block_saves_and_unlocks(workspace):
    with anyio.CancelScope() as scope:
        async with vagus.open_being(workspace, clock=still) as being:
            await being.emit(ToolResult(ok=False))
            scope.cancel()
            await anyio.sleep_forever()
    assert scope.cancelled_caught
    assert await cortisol_on_reopening(workspace) == 0.225


@on_every_loop
async def test_closing_settles_the_turn_and_later_calls_are_refused(workspace):
    async with vagus.open_being(workspace, clock=still) as being:
        card = being.card()
        await being.emit(ToolResult(ok=True))
    late = [being.emit(PRAISE), being.snapshot(), being.prompt_line(), being.call("sense_face")]
    for call in [*late, card.execute("/pet"), card.backups(), being.subscribe().__aenter__()]:
        with pytest.raises(vagus.ClosedError):
            await call
    assert await cortisol_on_reopening(workspace) == 0.02
