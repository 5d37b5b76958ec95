"""An erased id gets no urge, whatever comes late. Nor does one who has just opted out."""

import asyncio
import importlib.util

import pytest

import vagus
from tests.runtime.habitat.support import EMBER, PRAISE, TABLES, Clock, opened, rows
from tests.support import REPOSITORY
from vagus.actors.locale import DAY, HOUR

LATE = {
    "a turn": [vagus.UserMessage("Write first", "system"), vagus.Usage(90), vagus.TurnEnd()],
    "a tool": [vagus.ToolResult(False), vagus.TurnEnd()],
    "group talk": [vagus.UserMessage("hi all", speaker="bo", addressed=False)],
    "news": [vagus.Feel(0.5), vagus.Outcome(True), vagus.Snooze(0), vagus.Travel("Asia/Tokyo")],
}


def urges_in(days, habitat, clock):
    urges = []
    for _ in range(days * 8):
        clock.now += 3 * HOUR
        urges += habitat.take_urges()
    return urges


@pytest.mark.parametrize("key", [None, "urge-1"])
def test_reads_and_reports_that_change_nothing_create_no_being(habitat_url, key):
    with opened(habitat_url, profile="companion") as habitat:
        (being := habitat.being("ann")).emit(PRAISE)
        habitat.erase("ann")
        being.emit(vagus.UrgeUndelivered(), key=key)
        being.emit(vagus.UserMessage("Write first", "system"), key=key and "prompt-1")
        being.snapshot()
        being.advice()
        being.nudge()
        being.forget("ann")
    assert rows(habitat_url) == {table: [] for table in TABLES}


@pytest.mark.parametrize("profile", [None, "dsh"])
def test_one_that_late_events_began_has_no_urge_until_it_is_addressed(habitat_url, profile):
    with opened(habitat_url, clock := Clock(), profile=profile) as habitat:
        for name, events in LATE.items():
            habitat.being(name).emit(*events)
            habitat.being(name).prompt_line()
        habitat.configure("configured", language="zh")
        assert urges_in(4, habitat, clock) == []
        for name in (*LATE, "configured"):
            habitat.being(name).emit(PRAISE)
        assert {urge.being_id for urge in urges_in(3, habitat, clock)} == {*LATE, "configured"}


def test_rows_from_before_that_rule_go_by_whether_anyone_spoke(habitat_url):
    clock = Clock()
    with opened(habitat_url, clock, silence_gate={"waits_to_be_addressed": False}) as habitat:
        habitat.being("ann").emit(PRAISE)
        habitat.being("erased").emit(*LATE["a turn"])
    with opened(habitat_url, clock) as habitat:
        assert {urge.being_id for urge in urges_in(3, habitat, clock)} == {"ann"}


@pytest.mark.parametrize("event", [vagus.UserMessage("stop messaging me"), vagus.Snooze(4e9)])
def test_a_hold_voids_the_urge_that_its_own_call_came_upon(habitat_url, event):
    with opened(habitat_url, clock := Clock(), profile="dsh") as habitat:
        for name in ("ann", "bo"):
            habitat.being(name).emit(PRAISE)
        clock.now += 2 * HOUR + 293  # the very mark
        habitat.being("ann").emit(event)
        assert [urge.being_id for urge in habitat.take_urges()] == ["bo"]


@pytest.mark.parametrize("erased", [False, True])
def test_the_example_sends_nothing_to_an_account_deleted_meanwhile(tmp_path, monkeypatch, erased):
    spec = importlib.util.spec_from_file_location(
        "service", REPOSITORY / "examples/companion/service.py"
    )
    spec.loader.exec_module(service := importlib.util.module_from_spec(spec))
    monkeypatch.chdir(tmp_path)

    async def life():
        config, clock = REPOSITORY / "examples/companion/vagus.toml", Clock()
        async with vagus.open_habitat("beings.db", config=config, clock=clock) as habitat:
            await habitat.being("ann").emit(PRAISE)
            clock.now += DAY + 5 * HOUR
            (urge,) = await habitat.take_urges()
            if erased:
                await habitat.erase("ann")
            await service.follow(urge, habitat)
            return await habitat.ids()

    assert asyncio.run(life()) == ([] if erased else ["ann"])
    assert (tmp_path / "outbox.jsonl").exists() is not erased


def test_a_cards_urge_is_not_tried_again_on_someone_who_never_spoke(habitat_url):
    with opened(habitat_url, clock := Clock(), dlc=EMBER) as habitat:
        habitat.being("erased").emit(*LATE["a tool"])
        reasons = []
        for _ in range(60):
            clock.now += 6 * HOUR
            for urge in habitat.take_urges():
                reasons.append(urge.reason)
                habitat.being("erased").emit(vagus.UrgeUndelivered())
    assert 0 < len(reasons) == len(set(reasons))
