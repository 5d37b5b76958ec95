"""Several events in one `emit`, and calls that take effect once."""

import json

import pytest

import vagus
from tests.support import vagus as command
from vagus import InputError, MemoryStore, ToolResult, UserMessage
from vagus.actors.locale import DAY
from vagus.blocking import open_being
from vagus.bus import limits
from vagus.bus.errors import KeyReusedError
from vagus.core import keys

BLAME = UserMessage("you broke it again")


class Clock:
    now = 1_780_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def being(workspace, clock):
    with open_being(workspace, clock=clock, store=MemoryStore()) as being:
        yield being


def cortisol(being):
    return being.snapshot().hormone.cortisol


def test_several_events_do_what_they_do_one_by_one(being, workspace, clock):
    events = [BLAME, *[ToolResult(ok=False)] * 3, vagus.TurnEnd(1_000)]
    being.emit(*events)
    being.emit(*[])
    with open_being(workspace, clock=clock, store=MemoryStore()) as other:
        for event in events:
            other.emit(event=event)
        assert being.snapshot().as_dict() == other.snapshot().as_dict()


def test_if_one_event_is_refused_none_counts_and_the_key_stays_unused(being):
    being.emit(*(ToolResult(True, str(n)) for n in range(limits.SESSIONS)))
    before = cortisol(being)
    with being.subscribe() as messages:
        for refused in ("text", ToolResult(True, "one too many")):
            with pytest.raises(InputError):
                being.emit(BLAME, refused, key="k")
        assert (cortisol(being), messages.drain()) == (before, [])
    being.emit(BLAME, key="k")
    assert cortisol(being) > before


def test_a_key_holds_for_a_day(being, clock):
    def counts(key):
        before = cortisol(being)
        being.emit(BLAME, key=key)
        return cortisol(being) > before

    assert [counts("a"), counts("a"), counts("b")] == [True, False, True]
    for number in range(1_000):
        being.emit(vagus.Usage(1), key=str(number))
    assert [counts("b"), counts("a")] == [False, False]
    clock.now += DAY
    assert not counts("a")
    clock.now += 1
    assert counts("a")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("dlc_execute", {"command": "/feed"}),
        ("dlc_reset", {}),
        ("sense_unresolved_weight", {"add": "the flaky test"}),
        ("sense_face", {}),
        ("sense_hormone", {}),
        ("sense_summary", {}),
    ],
)
def test_a_repeated_call_returns_the_first_result_after_a_restart(
    workspace, clock, tool, arguments
):
    with open_being(workspace, clock=clock) as being:
        first = being.call(tool, arguments, key="k")
    clock.now += 20
    with open_being(workspace, clock=clock) as being:
        being.emit(BLAME, key="k")  # the same key for something else
        before = being.card().export_state(), being.card().backups(), being.snapshot().as_dict()
        assert being.call(tool, arguments, key="k") == first
        after = being.card().export_state(), being.card().backups(), being.snapshot().as_dict()
        assert after == before


def test_a_key_outlives_a_crash_with_what_its_call_committed(workspace, clock):
    class Crashing(MemoryStore):
        pass  # not a plain `MemoryStore`, so that commits are written ahead

    store, left = Crashing(), Crashing()
    with open_being(workspace, clock=clock, store=store) as being:
        first = being.call("sense_unresolved_weight", {"add": "a"}, key="k")
        left.files = {path: data.copy() for path, data in store.files.copy().items()}
    with open_being(workspace, clock=clock, store=left) as being:
        assert being.call("sense_unresolved_weight", {"add": "b"}, key="k") == first
        assert being.call("sense_unresolved_weight")["reading"] == first["reading"]


@pytest.mark.parametrize("key", ["", 7, b"k", "k" * 1_001])
def test_a_bad_key_is_refused(being, key):
    with pytest.raises(InputError, match="key must be text"):
        being.emit(BLAME, key=key)


def test_a_scenario_takes_keys(tmp_path):
    at = {"at": "2026-06-01T20:00:07"}
    blame = at | {"type": "user_message", "tone": "blame"}
    look = at | {"type": "call", "tool": "sense_hormone"}
    lines = [line for key in "aab" for line in (blame | {"key": key}, look)]
    (path := tmp_path / "life.jsonl").write_text("\n".join(map(json.dumps, lines)))
    written = map(json.loads, command("simulate", path, "--timezone", "UTC").stdout.splitlines())
    levels = [line["result"]["reading"]["cortisol"] for line in written if line["type"] == "call"]
    assert levels[0] == levels[1] < levels[2]


def test_a_scenarios_nudge_with_the_same_key_is_the_same_line(tmp_path):
    at = {"at": "2026-06-01T20:00:07"}
    lines = [at | {"type": "tool_result", "ok": False}] * 4
    lines += [at | {"type": "nudge", "key": key} for key in "aab"]
    (path := tmp_path / "life.jsonl").write_text("\n".join(map(json.dumps, lines)))
    written = command("simulate", path, "--timezone", "UTC").stdout.splitlines()
    first, repeat, later = (json.loads(line)["result"] for line in written)
    assert first == repeat != later == ""


def test_the_oldest_key_makes_way_at_the_stated_bound():
    known = {}
    for id in range(2**63, 2**63 + keys.KEPT + 1):
        known = keys.with_key(known, id, keys.done("", 0))
    assert [keys.find(known, 2**63 + n, 0) is None for n in (0, 1)] == [True, False]


def test_a_requests_key_is_refused_with_another_request_even_after_a_restart(workspace, clock):
    with open_being(workspace, clock=clock) as being:
        being.emit(BLAME, key=keys.RequestKey("k", {"a": 1, "b": [{"c": 2, "d": 3}]}))
        for number in range(300):
            being.emit(vagus.Usage(1), key=str(number))
    with open_being(workspace, clock=clock) as being:
        before = cortisol(being)
        being.emit(BLAME, key=keys.RequestKey("k", {"b": [{"d": 3, "c": 2}], "a": 1}))
        with pytest.raises(KeyReusedError):
            being.emit(BLAME, key=keys.RequestKey("k", {"a": 2}))
        assert cortisol(being) == before
        clock.now += DAY + 1
        being.emit(BLAME, key=keys.RequestKey("k", {"a": 2}))
