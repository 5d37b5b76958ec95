import inspect
from concurrent.futures import ThreadPoolExecutor

import pytest

import vagus
from vagus import ToolResult, blocking


def opened(workspace):
    return blocking.open_being(workspace, clock=lambda: 1_800_000_000)


def test_events_tools_and_cards(workspace):
    with opened(workspace) as being, being.subscribe("dlc/change") as changes:
        for _ in range(6):
            being.emit(ToolResult(ok=False))
        assert being.snapshot().hormone.cortisol == 1
        assert being.call("sense_hormone")["reading"]["cortisol"] == 1
        assert being.prompt_line().startswith("Reply briefly")
        card = being.card()
        assert being.cards == [card.id]
        before = card.state()
        card.execute("/pet")
        assert card.state() != before
        assert isinstance(next(changes), vagus.CardChange)
        assert not inspect.isawaitable(card.memory.recall("nothing like it"))
        with pytest.raises(vagus.CardError):
            card.give("no such item")


def test_threads_share_a_being_and_a_reader_ends_with_it(workspace):
    with ThreadPoolExecutor(5) as threads:
        with opened(workspace) as being:
            subscribing = being.subscribe("hormone/change")
            heard = threads.submit(list, subscribing.__enter__())
            list(threads.map(being.emit, [ToolResult(False, name) for name in "abcd"]))
        assert [c.reading.cortisol for c in heard.result(30)[:4]] == [0.225, 0.25, 0.275, 0.3]
        subscribing.__exit__(None, None, None)


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt(), StopIteration()])
def test_an_exception_arrives_as_itself_after_saving(workspace, error):
    with pytest.raises(type(error)) as raised, opened(workspace) as being, being.subscribe():
        being.emit(ToolResult(ok=False))
        with pytest.raises(vagus.LockedError), opened(workspace):
            pass
        raise error
    assert raised.value is error
    with pytest.raises(vagus.ClosedError):
        being.snapshot()
    with opened(workspace) as being:
        assert being.snapshot().hormone.cortisol == 0.225
