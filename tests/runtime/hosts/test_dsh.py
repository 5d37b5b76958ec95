import pytest

from tests.dsh import on_dsh
from vagus import Compacted, InputError, ToolResult, TurnEnd, Usage, UserMessage, open_being
from vagus.hosts.dsh import Translator, translate


def event(kind, **data):
    return {"type": kind, "seq": 1, "time": 1_772_413_207_000, "data": data}


def message(content, kind="user", **more):
    return {"content": content, "source": {"kind": kind}} | more


def step(turn, **usage):
    return event("assistant/message", turn=turn, usage=usage)


BLOCKS = [{"type": "text", "text": "a"}, {"type": "image"}, {"type": "text", "text": "b"}]
LINE = "[hormone] energy 0.10: say less"
USAGE = {"inputTokens": 100, "cacheReadTokens": "900", "cacheWriteTokens": 20, "outputTokens": "3"}


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (event("user/message", **message("thanks")), [UserMessage("thanks")]),
        (event("user/message", **message(BLOCKS)), [UserMessage("a\nb")]),
        (event("user/message", **message("thanks", "plugin")), [UserMessage("thanks", "plugin")]),
        (event("user/message", **message(LINE)), [UserMessage(LINE)]),
        ({"type": "agent/inbox/claimed", "message": message("hi"), "turn": 1}, [UserMessage("hi")]),
        (step(1, **USAGE), [Usage(1023, cached=900)]),
        (step(1, outputTokens=5), [Usage(5)]),
        (event("assistant/message", turn=1), []),
        (event("assistant/chunk", turn=1, usage=USAGE), []),
        (event("tool/result", message={"content": [{"isError": True}]}), [ToolResult(False)]),
        (event("tool/result", message={"isError": True, "content": []}), [ToolResult(False)]),
        (event("tool/result", message={"content": [{"isError": False}]}), [ToolResult(True)]),
        (event("tool/result", message={"content": "done"}), [ToolResult(True)]),
        (event("turn/end", turn=1), [TurnEnd()]),
        (event("turn/end", turn=1, reason={"kind": "completed"}), [TurnEnd()]),
        (event("turn/end", turn=1, reason={"kind": "error"}), [TurnEnd(ok=False)]),
        (event("tool/result", message={"content": "no\n[exit code: 2]"}), [ToolResult(False)]),
        (event("compaction/summary", summary=[]), [Compacted()]),
        ({"type": "session/title", "data": "anything"}, []),
    ],
)
def test_one_event(given, wanted):
    assert list(translate([given])) == wanted


def test_a_message_counts_once_by_its_id_whichever_event_brings_it_first():
    claimed = event("agent/inbox/claimed", agent={}, message=message("ok", id="m1"), turn=1)
    logged = event("user/message", **message("ok", id="m1"))
    another = event("user/message", **message("ok", id="m2"))
    nameless = event("user/message", **message("ok"))
    heard = UserMessage("ok", cwd="/work", session="a")
    assert list(translate([claimed, logged], "a", "/work")) == [heard]
    assert (
        list(translate([logged, claimed, another, nameless, nameless], "a", "/work")) == [heard] * 4
    )


def call(name, arguments, text):
    block = {"toolCallId": "c", "content": [{"type": "text", "text": text}], "isError": False}
    return [
        event("tool/call", callId="c", name=name, arguments=arguments),
        event("tool/result", message={"source": {"callId": "c"}, "content": [block]}),
    ]


def test_a_result_is_joined_to_its_call():
    text = "no rule\n[exit code: 2]"
    events = call("bash", '{"command": "make", "description": "Build"}', text)
    events += call("mcp__vagus__sense_hormone", "{}", "{}") + call("read", "{oops", "fine")
    assert list(translate(events)) == [
        ToolResult(False, None, "bash", {"command": "make"}, [{"type": "text", "text": text}]),
        ToolResult(True, None, "read", "{oops", [{"type": "text", "text": "fine"}]),
    ]


@pytest.mark.parametrize(
    ("first", "source"),
    [
        ({"type": "session", "id": "a"}, "user"),
        ({"type": "session", "id": "b", "origin": "subagent"}, "agent"),
        (event("subagent/descriptor", label="look"), "agent"),
    ],
)
def test_a_brief_to_a_sub_agent_is_not_a_humans_message(first, source):
    events = [first, event("user/message", **message("thanks"))]
    assert list(translate(events)) == [UserMessage("thanks", source)]


def test_each_turn_ends_once_with_or_without_a_turn_end():
    tool, used, end = event("tool/result", message={}), Usage(5), TurnEnd()
    events = [step(1, inputTokens=5), tool, step("1", inputTokens=5), step(2, inputTokens=5)]
    events += [event("turn/end", turn=2), event("turn/start", turn=3), event("turn/start", turn=4)]
    assert list(translate(events)) == [used, ToolResult(True), used, end, used, end, end]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("turn/end", "an object with a type"),
        ({"type": "turn/end", "data": 3}, "data must be an object"),
        (step(2, inputTokens="many"), "assistant/message: inputTokens"),
        (step(2, outputTokens=-1), "outputTokens"),
        (step(2, outputTokens="nan"), "outputTokens"),
        (step(2, outputTokens=10**400), "outputTokens"),
        (event("user/message", turn=2, content=5), "content"),
    ],
)
def test_a_malformed_event_is_refused_and_changes_nothing(given, cause):
    translator = Translator()
    translator(event("turn/start", turn=1))
    with pytest.raises(InputError, match=cause):
        translator(given)
    assert translator(event("turn/start", turn=2)) == [TurnEnd()]


async def test_a_session_moves_the_hormones(workspace):
    on_dsh(workspace)
    failed = event("tool/result", message={"content": [{"isError": True}]})
    events = [event("user/message", **message("thanks")), step(1, inputTokens=1_300_000)]
    async with open_being(workspace, clock=lambda: 1_772_452_800) as being:  # at noon
        for ours in translate([*events, failed, failed, failed, step(2)]):
            await being.emit(ours)
        hormone = (await being.snapshot()).hormone
    assert (hormone.cortisol, hormone.dopamine) == (0.59, 0.5)
    assert hormone.energy == round(0.9 - 0.1 * (1 + 0.4 * 0.59 - 0.5 * 0.5**0.5), 3)
