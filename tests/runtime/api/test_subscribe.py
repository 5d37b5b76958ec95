"""`subscribe` is the same on every kind of being."""

import pytest

import vagus
from tests.runtime.api.loops import on_every_loop
from vagus import ToolResult, blocking
from vagus.testing import World


def still():
    return 1_800_000_000


@pytest.fixture
def habitat(tmp_path):
    with blocking.open_habitat(tmp_path / "beings.db", clock=still) as habitat:
        yield habitat


@pytest.fixture(params=["a folder", "a habitat"])
def being(request, tmp_path):
    if request.param == "a habitat":
        yield request.getfixturevalue("habitat").being("ann")
    else:
        config = vagus.Config(disabled=["workspace_pulse"])
        with blocking.open_being(tmp_path, config=config, clock=still) as being:
            yield being


@pytest.mark.parametrize("background", [False, True])
def test_it_can_begin_with_the_present_readings(being, background):
    being.emit(ToolResult(ok=False))
    with being.subscribe(current=True, timeout=30, background=background) as messages:
        first = messages.drain()
        readings = {one.topic: one.reading.as_dict() for one in first}
        assert readings == {
            "hormone/change" if name == "hormone" else f"sense/{name}": reading
            for name, reading in being.snapshot().as_dict().items()
        }
        being.emit(ToolResult(ok=False))
        later = next(one for one in messages if one.topic == "hormone/change")
    assert later.reading.cortisol > readings["hormone/change"]["cortisol"]
    numbers = [one.seq for one in [*first, later]]
    assert numbers == sorted(set(numbers))


def test_other_subscribers_do_not_get_those_readings(being):
    with being.subscribe() as earlier, being.subscribe("hormone/*", current=True) as later:
        assert [one.topic for one in later.drain()] == ["hormone/change"]
        assert earlier.drain() == []


def test_a_blocking_wait_times_out_and_can_go_on(being):
    with being.subscribe("hormone/change", timeout=0.01) as changes:
        with pytest.raises(TimeoutError, match="no message") as raised:
            next(changes)
        assert isinstance(raised.value, vagus.VagusError)
        being.emit(ToolResult(ok=False))
        assert next(changes).reading.cortisol == 0.225


@on_every_loop
async def test_so_does_an_awaited_one():
    async with World().open_being() as being, being.subscribe("hormone/*", timeout=0) as changes:
        with pytest.raises(TimeoutError, match="no message"):
            await anext(changes)
        await being.emit(ToolResult(ok=False))
        assert (await anext(changes)).reading.cortisol == 0.225


@pytest.mark.parametrize("timeout", [-1, float("nan"), "1", True])
def test_a_timeout_that_is_no_time_is_refused(being, timeout):
    with pytest.raises(vagus.InputError, match="timeout"), being.subscribe(timeout=timeout):
        pass


def test_a_habitats_readings_name_their_being(habitat):
    with habitat.being("ann").subscribe("hormone/change") as changes:
        habitat.being("ann").emit(ToolResult(ok=False))
        change = next(changes)
    assert isinstance(change, vagus.ReadingChange)
    assert change.being_id == change.as_dict()["being_id"] == "ann"


def test_a_blocking_habitat_serves_a_subscriber_in_the_background(habitat):
    with habitat.subscribe("hormone/edge", background=True, buffer=1, timeout=30) as edges:
        for name in ("ann", "bob"):
            habitat.being(name).emit(*[ToolResult(ok=False)] * 6)
        assert [next(edges).being_id for _ in range(2)] == ["ann", "bob"]


def test_a_habitat_has_present_readings_for_one_being_at_a_time(habitat):
    with habitat.subscribe("hormone/change", being="ann", current=True) as changes:
        assert [(one.being_id, one.reading.cortisol) for one in changes.drain()] == [("ann", 0.2)]
    with pytest.raises(vagus.InputError, match="needs a being"), habitat.subscribe(current=True):
        pass
