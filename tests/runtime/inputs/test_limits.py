import io
import json
import math
from contextlib import suppress
from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vagus import Config, Snooze, ToolResult, TurnEnd, Usage, UserMessage, VagusError
from vagus.api import arguments
from vagus.api.tools import CARD_OFFERS
from vagus.bus import limits
from vagus.persistence.file_store import FileStore
from vagus.simulation.scenario import read_scenario
from vagus.testing import World

CARD = Config(dlc={"cards_dir": "bundled"})
ITEMS = "sense_unresolved_weight"
AWKWARD = ["\ud800", "\0", "/help", "ember", "0001-01-01", "9999-12-31T23:59-12:00", -1, 10**400]
KEYS = st.sampled_from(["intensity", "count", "item", "\udfff", 1]) | st.text(max_size=3)
VALUES = st.recursive(
    st.sampled_from([*AWKWARD, None, True, b"x"]) | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


async def after(message):
    async with World().open_being() as being:
        await being.emit(message)
        now = await being.snapshot()
    return now.need_tension.connection.saturation, now.hormone.dopamine


async def test_too_long_a_message_counts_but_has_no_tone():
    praise = "thanks, great work! "
    long = await after(UserMessage(praise * (limits.MESSAGE_CHARS // len(praise) + 1)))
    assert long == await after(UserMessage("open the file")) != await after(UserMessage(praise))
    assert long[0] == 0.63


async def test_the_source_user_is_human_in_any_letter_case():
    assert (await after(UserMessage("hi", source="User ")))[0] == 0.63
    assert (await after(UserMessage("hi", source="cron")))[0] == 0.55


@pytest.mark.parametrize(
    "make",
    [
        lambda: TurnEnd(-1),
        lambda: TurnEnd(math.nan),
        lambda: TurnEnd(True),
        lambda: TurnEnd(limits.TOKENS + 1),
        lambda: Usage(5, cached=6),
        lambda: Snooze(math.nan),
        lambda: Snooze(math.inf),
        lambda: ToolResult("false"),
        lambda: ToolResult(True, session="\ud800"),
        lambda: ToolResult(True, session="s" * (limits.NAME_CHARS + 1)),
        lambda: UserMessage(None),
    ],
)
def test_an_event_that_cannot_be_stored_cannot_be_made(make):
    with pytest.raises(VagusError, match="must be"):
        make()


async def test_text_is_taken_up_to_its_limit_and_open_items_up_to_theirs(monkeypatch):
    monkeypatch.setattr(limits, "OPEN_ITEMS", 2)
    title, note = "t" * limits.NAME_CHARS, "n" * limits.TEXT_CHARS
    async with World().open_being() as being:
        await being.call(ITEMS, {"add": title, "note": note})
        for too_long in ({"add": f"{title}t"}, {"add": "t", "note": f"{note}n"}):
            with pytest.raises(VagusError, match="length"):
                await being.call(ITEMS, too_long)
        await being.call(ITEMS, {"add": "second"})
        with pytest.raises(VagusError, match="2"):
            await being.call(ITEMS, {"add": "third"})
        assert (await being.snapshot()).unresolved_weight.count == 2


def test_an_endless_scenario_is_refused_without_being_read_through(monkeypatch):
    monkeypatch.setattr(limits, "SCENARIO_LINE_BYTES", 100)
    monkeypatch.setattr(limits, "SCENARIO_LINES", 100)
    for byte, cause in ((b"x", "longer than 100 bytes"), (b"\n", "more than 100 lines")):
        file = io.BytesIO(byte * 10_000)
        with pytest.raises(VagusError, match=cause):
            list(read_scenario(file, "life.jsonl", UTC))
        assert file.tell() == 101


def calls_of(tool):
    fields = dict.fromkeys(arguments.arguments_of(tool).__struct_fields__, VALUES)
    return st.tuples(st.just(tool), st.fixed_dictionaries({}, optional=fields) | VALUES)


CALLS = st.one_of(calls_of(tool) for tool in (ITEMS, *CARD_OFFERS))
CALLS |= st.tuples(st.sampled_from(sorted(arguments.own_tools())), VALUES)


@settings(max_examples=12)
@given(calls=st.lists(CALLS, min_size=30, max_size=30), params=st.dictionaries(KEYS, VALUES))
async def test_any_arguments_give_a_result_or_a_refusal(tmp_path_factory, calls, params):
    def refuse(constant):
        pytest.fail(f"{constant} was stored")

    folder = tmp_path_factory.mktemp("state")
    async with (
        World(config=CARD, store=FileStore(folder)).open_being() as being,
        being.subscribe("runtime/fault") as faults,
    ):
        commands = [{"command": name, "params": params} for name in being.card().commands]
        for tool, given_ in [*calls, *(("dlc_execute", command) for command in commands)]:
            with suppress(VagusError):
                json.dumps(await being.call(tool, given_), allow_nan=False)
        assert not faults.drain()
    for file in folder.rglob("*.json"):
        json.dumps(
            json.loads(file.read_bytes(), parse_constant=refuse), ensure_ascii=False
        ).encode()
