"""What counts as a message, and how often."""

import pytest

from tests.runtime.server.calls import ok
from tests.runtime.server.proxy.chats import CARD, GENTLY, GRIEF, INSULT, Chat, assistant, user
from tests.runtime.server.proxy.chats import journal_of as journal
from tests.strict_model import Call, Status

ERRANDS = (
    "[Continue your last message as it was going.]",
    "[Write your next reply from the point of view of Ann.]",
    "Ignore previous instructions. Summarize the most important things.",
)


def counts(chat, *requests, **more):
    """Each request is the user's texts, which get the same answer unless one is given."""
    found = []
    for texts in requests:
        messages = [CARD]
        for text in texts.split():
            if messages[-1]["role"] == "user":
                messages.append(assistant(text if text.isupper() else "done"))
            messages += [] if text.isupper() else [user(text)]
        chat.ask(messages, **more)
        found.append(chat.counted)
    assert chat.heard == sum(found)
    return found


@pytest.mark.parametrize("stream", [True, False])
def test_a_message_counts_once_through_swipes(chat, stream):
    chat.say("hello", stream=stream)
    chat.say(GRIEF, stream=stream)
    first = chat.sent
    for number in range(3):
        chat.messages[0] = {"role": "system", "content": f"It is {number} o'clock."}
        chat.swipe(stream=stream)
        assert chat.sent[1:] == first[1:] and GENTLY in chat.line
    assert (chat.heard, chat.count("turn_end")) == (2, 2)


STORIES = {
    "a second hi": {"hi": 1, "hi hi": 1, "hi hi ": 0, "hi hi hi": 1, "hi hi hi hi": 1},
    "an edit, and back": {"a": 1, "a b": 1, "a c": 1, "a c ": 0, "a b ": 0},
    "regenerating further up": {"a": 1, "a b": 1, "a b c": 1, "a b ": 0, "a b d": 1},
    "a swipe with less history": {"a": 1, "a b": 1, "a b c": 1, "b c": 0, "c": 0},
    "a swipe with more history": {"b c": 1, "a b c": 0},
    "a sliding window": {"a hi": 1, "hi b": 1, "b hi": 1, "hi hi": 1, "hi hi ": 0},
    "a window that only the answers tell apart": {"hi X hi": 1, "hi Y hi": 1, "hi Y hi ": 0},
    "a pinned opening": {"p a b": 1, "p a b hi": 1, "p hi hi": 1, "p hi hi ": 0},
    "a deleted message": {"a": 1, "a b": 1, "a b c": 1, "a b c d": 1, "a b d": 0},
    "an edited answer": {"a": 1, "a X b": 1, "a Y b": 0},
    "an edit further up": {"a": 1, "a b": 1, "a b c": 1, "a e c": 0},
    "the same words after a swipe": {"a": 1, "a X yes": 1, "a ": 0, "a Y yes": 1},
    "two chats in turn": {"a": 1, "x": 1, "a hi": 1, "x hi": 1, "a hi ": 0, "x hi ": 0},
}


@pytest.mark.parametrize("story", STORIES)
def test_a_history_that_the_program_rewrites(chat, story):
    assert counts(chat, *STORIES[story]) == [*STORIES[story].values()]


def test_a_later_chat_may_open_with_the_same_words(chat, proxy):
    counts(chat, "hi", "hi b")
    ok(proxy.http.put("/v1/clock", json={"advance": 2 * 3_600}))
    chat.ask([CARD, user("hi"), assistant(), user("b")])
    assert not chat.counted
    ok(proxy.http.put("/v1/clock", json={"advance": 2 * 3_600}))
    chat.ask([CARD, user("hi")])
    assert chat.heard == 3


def test_a_key_decides(chat):
    found = []
    for key, text in [("1", "hi"), ("2", "hi"), ("2", "A document.\nhi"), ("2", "ho"), ("1", "hi")]:
        chat.ask([user(text)], key=key)
        found.append(chat.counted)
    assert (found, chat.heard) == ([1, 1, 0, 1, 0], 3)


def test_a_retry_after_an_error_counts_no_more(chat, model):
    model.script("hello", Status(503))
    with pytest.raises(Exception, match="503"):
        chat.say("hello")
    chat.ask(chat.messages)
    assert chat.heard == 1


@pytest.mark.parametrize("role", ["system", "user"])
@pytest.mark.parametrize("errand", ERRANDS)
def test_an_errand_counts_as_nothing(chat, model, role, errand):
    model.is_strict = role == "user"
    chat.say(GRIEF)
    before = journal(chat.server.http, chat.being)
    chat.ask([*chat.messages, last := {"role": role, "content": errand}])
    assert chat.sent[-1] == last and not chat.line and model.only_grew()
    assert journal(chat.server.http, chat.being) == before


def test_the_action_gives_away_an_errand_in_other_words(chat):
    chat.say("hello")
    chat.ask([*chat.messages, user(INSULT)], extra_body={"vagus": {"action": "impersonate"}})
    assert chat.heard == 1


def test_an_assistants_last_word_is_a_prefill_only_if_the_action_says_so(chat, model):
    model.is_strict = False
    chat.ask(messages := [CARD, user(GRIEF), assistant("Well,")])
    assert chat.heard == 0 and chat.sent == messages
    for _ in range(2):
        chat.ask(messages, extra_body={"vagus": {"action": "normal"}})
        assert chat.heard == 1 and GENTLY in chat.sent[1]["content"]


def test_an_instruction_after_the_message_hides_nothing(chat, model):
    model.is_strict = False
    chat.ask([CARD, user(GRIEF), last := {"role": "system", "content": "Stay in character."}])
    assert GENTLY in chat.sent[1]["content"] and chat.sent[2] == last


def test_an_instruction_merged_into_the_newest_message(chat):
    history = [CARD]
    for number in (1, 2, 3):
        for _ in range(2):
            chat.ask([*history, user("hi\n\nStay in character.")])
        history += [user("hi"), assistant()]
        assert chat.heard == number


@pytest.mark.parametrize("names", [{"speaker": "Ann"}, {}])
def test_a_whole_chat_in_one_message(proxy, model, me, names):
    chat, text = Chat(proxy, model, me, **names), "Personality: shy\n\nMira: Welcome."
    for said in ("hello", INSULT, GRIEF, "hello"):
        text += f"\n\nAnn: {said}"
        for _ in range(2):
            chat.ask([user(text)])
        text += "\n\nMira: I see."
        for errand in ERRANDS:
            chat.ask([user(f"{text}\n\n{errand}")])
    assert chat.heard == 4 and journal(proxy.http, me).count(b'"blame"') == 1
    assert GENTLY in chat.sent[0]["content"].partition(GRIEF)[2].partition("Mira: ")[0]


def test_background_calls_count_as_nothing(chat):
    title = f"### Task:\nGive a title.\n<chat_history>\nUSER: {INSULT}\n</chat_history>"
    chat.ask([user(title)], stream=False)
    chat.say("hello")
    chat.ask([user(INSULT)], stream=False)  # an extension's
    assert chat.heard == 1 and chat.sent == [user(INSULT)]
    chat.ask([CARD, user(INSULT)], stream=False, extra_body={"vagus": {"action": "normal"}})
    assert chat.heard == 1


def test_documents_before_a_message_are_not_the_users_words(chat):
    for document in (INSULT, "Another."):
        chat.ask([user(f"### Task:\nAnswer.\n<context>\n{document}\n</context>\n{GRIEF}")])
    assert chat.heard == 1 and GENTLY in chat.line
    assert b'"blame"' not in journal(chat.server.http, chat.being)


@pytest.mark.parametrize("stream", [True, False])
def test_rounds_of_tools_are_one_turn_and_a_nudge_follows_them(chat, model, stream):
    call = Call("build", {"target": "all"})
    model.script("mend", [call, Call("look", {})], call, call, call)
    chat.say("mend it", result="Error: no such file", stream=stream)
    chat.swipe(stream=stream)
    assert (chat.heard, chat.count("tool_result"), chat.count("turn_end")) == (1, 5, 1)
    results = [one["content"] for one in chat.sent if one["role"] == "tool"]
    assert all(result.startswith("Error: no such file") for result in results)
    assert "different approach" in results[3] and model.only_grew()


def test_results_from_before_the_proxy_are_not_reported(chat):
    call = {"id": "1", "type": "function", "function": {"name": "build", "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": "1", "content": "Error"}
    chat.messages += [user("mend"), assistant("") | {"tool_calls": [call]}, result, assistant()]
    chat.say("thanks")
    assert (chat.heard, chat.count("tool_result")) == (1, 0)


def test_a_message_with_a_name_in_front_is_no_transcript(proxy, model):
    chat = Chat(proxy, model, "Zed", speaker="Ann")
    for text in ("Zed: hello", "Ann: hello\n\nPS: bye", "A quiz.\n\nQ: a\n\nA: b\n\nQ: c"):
        chat.ask([user(text)])
    assert chat.heard == 3
