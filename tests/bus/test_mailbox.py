import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from vagus.bus.mailbox import Mailbox


async def collect(mailbox, got):
    while not mailbox.closed:
        await mailbox.wait()
        got.append(mailbox.take())


async def test_one_waking_takes_all_that_has_come_in_order():
    mailbox, got = Mailbox(), []
    async with trio.open_nursery() as nursery:
        nursery.start_soon(collect, mailbox, got)
        for messages in ("abc", "de"):
            await wait_all_tasks_blocked()
            for message in messages:
                mailbox.tell(message)
        mailbox.close()
        with pytest.raises(trio.ClosedResourceError):
            mailbox.tell("too late")
    assert got == [["a", "b", "c"], ["d", "e"]]


async def test_others_run_even_if_mail_is_there_already():
    mailbox, others = Mailbox(), Mailbox()
    mailbox.tell("a")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(collect, others, got := [])
        others.tell("b")
        for _ in range(3):  # The other needs two turns, and trio shuffles the tasks of each.
            await mailbox.wait()
        meanwhile = got.copy()
        others.close()  # before any assertion, as nothing can cancel its receiver
    assert meanwhile == [["b"]]
    assert mailbox.take() == ["a"]


async def test_a_cancelled_receiver_keeps_waiting():
    mailbox, got = Mailbox(), []
    async with trio.open_nursery() as nursery:
        nursery.start_soon(collect, mailbox, got)
        nursery.cancel_scope.cancel()
        with trio.CancelScope(shield=True):
            await wait_all_tasks_blocked()
        assert not got
        mailbox.tell("once")
        mailbox.close()
    assert got == [["once"]]
