import pytest
import trio
from trio.testing import assert_checkpoints, wait_all_tasks_blocked

from vagus.bus.mailbox import Mailbox


async def collect(mailbox, got):
    async for message in mailbox:
        got.append(message)


async def test_it_is_a_channel_that_keeps_order_and_ends_after_the_last_message():
    mailbox, got = Mailbox(capacity=3), []
    assert isinstance(mailbox, trio.abc.ReceiveChannel)
    for message in (0, None, "two"):
        mailbox.tell(message)
    await mailbox.aclose()
    await collect(mailbox, got)
    assert got == [0, None, "two"]


async def test_a_full_one_refuses_until_there_is_room():
    mailbox = Mailbox(capacity=2)
    mailbox.tell("a")
    mailbox.tell("b")
    with pytest.raises(trio.WouldBlock):
        mailbox.tell("refused")
    assert await mailbox.receive() == "a"
    mailbox.tell("c")
    assert [await mailbox.receive(), await mailbox.receive()] == ["b", "c"]


async def test_a_waiting_receiver_is_woken_by_a_message_and_by_closing():
    mailbox, got = Mailbox(capacity=2), []
    async with trio.open_nursery() as nursery:
        nursery.start_soon(collect, mailbox, got)
        await wait_all_tasks_blocked()
        mailbox.tell("handed over")
        mailbox.tell("queued")
        await wait_all_tasks_blocked()
        mailbox.close()
    assert got == ["handed over", "queued"]
    with pytest.raises(trio.ClosedResourceError):
        mailbox.tell("too late")


async def test_receiving_lets_other_tasks_run_even_with_a_message_waiting():
    mailbox = Mailbox(capacity=1)
    mailbox.tell("a")
    with assert_checkpoints():
        await mailbox.receive()


async def test_a_receive_that_is_already_cancelled_leaves_the_message():
    mailbox = Mailbox(capacity=1)
    mailbox.tell("kept")
    with trio.CancelScope() as scope:
        scope.cancel()
        await mailbox.receive()
    assert scope.cancelled_caught
    assert await mailbox.receive() == "kept"


@pytest.mark.parametrize("cancel_first", [True, False])
async def test_a_message_that_races_a_cancellation_arrives_once(cancel_first):
    mailbox, got = Mailbox(capacity=1), []
    async with trio.open_nursery() as nursery:
        nursery.start_soon(collect, mailbox, got)
        await wait_all_tasks_blocked()
        if cancel_first:
            nursery.cancel_scope.cancel()
        mailbox.tell("once")
        nursery.cancel_scope.cancel()
    mailbox.close()
    await collect(mailbox, got)
    assert got == ["once"]
