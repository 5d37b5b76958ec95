"""An event is declared once, and every way in takes it."""

from typing import get_args

import msgspec
import pytest

import vagus
from vagus.api.being import runner_of
from vagus.api.telling import tell
from vagus.bus import events, vocabulary
from vagus.core import records, reports
from vagus.core.intake import from_json
from vagus.simulation.scenario import KINDS
from vagus.testing import World

SAMPLES = [
    vagus.UserMessage("thanks", speaker="ann"),
    vagus.ToolResult(False, "s", "grep", {"q": 1}, "none"),
    vagus.Snooze(4e9),
    vagus.Usage(9, 3),
    vagus.TurnEnd(ok=False),
    vagus.Compacted("s"),
    vagus.Outcome(True),
    vagus.Feel(1, cause="sun"),
    vagus.Deed(-1, "ann", "burnt the orchard"),
    vagus.News(0.5, cause="a new job"),
    vagus.Prospect("the raid", -1, 0.5),
    vagus.Acquaint("ann", 1, -0.5),
    vagus.Travel("Asia/Tokyo"),
    vagus.UrgeUndelivered(),
    vagus.Signal("ci", [1]),
]


def test_each_event_has_a_sample_a_type_and_a_public_name():
    kinds = get_args(events.Event)
    assert {*map(type, SAMPLES)} == {getattr(vagus, kind.__name__) for kind in kinds}
    assert len(vocabulary.EVENTS) == len(kinds)


@pytest.mark.parametrize("event", SAMPLES, ids=lambda event: type(event).__name__)
def test_an_event_comes_back_from_json_and_from_the_journal(event):
    fields = msgspec.to_builtins(event)
    for read in (from_json(fields), from_json(fields, KINDS)):
        assert isinstance(read, type(event))
        assert msgspec.to_builtins(read).items() >= fields.items()
    if isinstance(event, events.PlainEvent):
        assert msgspec.json.decode(msgspec.json.encode(event), type=records.Record) == event


def test_a_wrong_event_is_named_by_its_place_and_its_own_class():
    lines = [{"type": "turn_end"}, {"type": "user_message", "speaker": 7, "session": "\n"}]
    with pytest.raises(vagus.InputError, match=r"^events\[1\]: UserMessage: session must"):
        reports.of_json(lines, None, None)


async def test_a_refusal_undoes_the_events_before_it_and_their_keys(monkeypatch):
    monkeypatch.setattr("vagus.bus.limits.SESSIONS", 1)
    blame = {"type": "user_message", "tone": "blame", "key": 1}
    too_many = [{"type": "usage", "tokens": 5, "session": name} for name in "ab"]
    async with World().open_being() as being:
        before = (await being.snapshot()).hormone
        with pytest.raises(vagus.InputError, match="open turn"):
            await tell(runner_of(being), reports.of_json([blame, *too_many], "prompt", None))
        assert (await being.snapshot()).hormone == before
        await tell(runner_of(being), reports.of_json([blame], None, None))
        assert (await being.snapshot()).hormone.cortisol > before.cortisol
