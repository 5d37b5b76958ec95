import pytest
import trio
from trio.testing import wait_all_tasks_blocked

import vagus
from tests.promises.lives import SENSES
from vagus.testing import World

SENSE_TOPICS = {f"sense/{name}" for name in SENSES}
OTHER_TOPICS = {"hormone/change", "hormone/edge", "urge", "dlc/change"}
FAILURE = vagus.ToolResult(ok=False)


@pytest.mark.parametrize(
    ("patterns", "topics"),
    [
        ((), SENSE_TOPICS | OTHER_TOPICS),
        (("*",), SENSE_TOPICS | OTHER_TOPICS),
        (("sense/*",), SENSE_TOPICS),
        (("hormone/*",), {"hormone/change", "hormone/edge"}),
        (("*/change",), {"hormone/change", "dlc/change"}),
        (("urge", "sense/face"), {"urge", "sense/face"}),
        (("sense/face", "sense/f*", "sense/face"), {"sense/face"}),
        (("runtime/fault",), set()),
    ],
)
async def test_patterns_choose_topics_and_each_message_comes_once(workspace, patterns, topics):
    world = World(workspace=workspace)
    async with world.open_being() as being, being.subscribe(*patterns, buffer=9_999) as bus:
        await being.call("sense_unresolved_weight", {"add": "the release"})
        await world.touch("a.py")
        await world.advance(hours=14)
        messages = bus.drain()
    assert {message.topic for message in messages} == topics
    assert [message.seq for message in messages] == sorted({message.seq for message in messages})
    assert [message.at for message in messages] == sorted(message.at for message in messages)


@pytest.mark.parametrize(
    ("patterns", "options", "cause"),
    [
        (("sense",), {}, "no topic matches 'sense'.*sense/face"),
        (("urge", "sense/nose"), {}, "no topic matches 'sense/nose'"),
        ((["urge"],), {}, "a topic is text, not list"),
        ((), {"buffer": 0}, "buffer must be from 1"),
        ((), {"buffer": 1.5}, "buffer must be from 1"),
    ],
)
async def test_a_subscription_that_could_never_work_is_refused(patterns, options, cause):
    async with World().open_being() as being:
        with pytest.raises(vagus.InputError, match=cause):
            async with being.subscribe(*patterns, **options):
                pass


async def test_a_subscriber_gets_what_happens_inside_its_block_and_no_more():
    async with World().open_being() as being:
        await being.emit(FAILURE)
        async with being.subscribe("hormone/change") as changes:
            await being.emit(FAILURE)
        await being.emit(FAILURE)
        assert [change.reading.cortisol async for change in changes] == [0.25]


async def test_a_buffer_that_is_exactly_full_has_lost_nothing():
    async with World().open_being() as being, being.subscribe("hormone/change", buffer=2) as bus:
        for _ in range(2):
            await being.emit(FAILURE)
        assert [change.seq for change in bus.drain()] == [1, 2]
        for _ in range(3):
            await being.emit(FAILURE)
        lagged, *kept = bus.drain()
    assert (type(lagged), lagged.missed) == (vagus.Lagged, 1)
    assert [change.seq for change in kept] == [4, 5]


async def test_iteration_ends_when_the_being_closes_after_its_last_message():
    got = []

    async def listen(being, task_status):
        async with being.subscribe("hormone/change") as changes:
            task_status.started()
            got.extend([change.reading.dopamine async for change in changes])

    async with trio.open_nursery() as nursery, World().open_being() as being:
        await nursery.start(listen, being)
        await being.emit(vagus.ToolResult(ok=True))  # closing ends this turn
    assert got == [0.7]


async def test_cancelling_a_wait_loses_no_message():
    async with World().open_being() as being, being.subscribe("hormone/change") as changes:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(changes.__anext__)
            await wait_all_tasks_blocked()
            with pytest.raises(vagus.InputError, match="already reading"):
                await anext(changes)
            nursery.cancel_scope.cancel()
        await being.emit(FAILURE)
        with trio.CancelScope() as scope:
            scope.cancel()
            await anext(changes)
        assert (await anext(changes)).reading.cortisol == 0.225
