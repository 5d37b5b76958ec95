"""Where lines go, how they come back, and what is stored for that."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from bench.serving import serving
from tests.runtime.server.calls import ok, path
from tests.runtime.server.proxy.chats import (
    CARD,
    GENTLY,
    GRIEF,
    INSULT,
    KEY,
    TOKEN,
    Chat,
    assistant,
    user,
)
from tests.strict_model import Call, Status, text_of


def lines_in(chat, words=GENTLY):
    return [number for number, one in enumerate(chat.sent) if words in text_of(one)]


def test_a_newcomers_character_feels_and_each_request_begins_with_the_last(chat, model, proxy):
    assert f"{proxy.url}/v1/beings/" in proxy.log
    chat.say("hello")
    assert chat.sent == chat.messages[:-1]
    chat.say(GRIEF)
    assert chat.sent[-1] == user(f"{GRIEF}\n\n{chat.line}") and GENTLY in chat.line
    for text in ("ok", INSULT, INSULT, INSULT, "well"):
        chat.say(text)
    assert model.only_grew() and lines_in(chat)[0] == 3 and chat.sent[0] == CARD
    assert ok(proxy.http.get(path(chat.being)))["affect_core"]["valence"] < -0.1


def test_a_line_follows_pictures(chat):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    chat.say(parts := [{"type": "text", "text": GRIEF}, picture])
    assert chat.sent[-1]["content"] == [*parts, {"type": "text", "text": f"\n\n{chat.line}"}]
    chat.say([picture])
    assert chat.heard == 2 and chat.model.only_grew()


def test_a_line_that_was_trimmed_away_is_told_again_once(chat):
    for text in (GRIEF, "a", "b"):
        chat.say(text)
    assert lines_in(chat) == [1]
    del chat.messages[1:3]
    chat.say("c")
    assert lines_in(chat) == [5]
    del chat.messages[1:3]
    chat.say("d")
    assert lines_in(chat) == [3]


def test_an_edit_and_a_new_chat_are_told_what_still_holds(chat):
    chat.say("hello")
    chat.say(GRIEF)
    del chat.messages[-2:]
    chat.say("never mind")
    assert lines_in(chat) == [3]
    chat.ask([CARD, user("good day")])
    assert lines_in(chat) == [1]


def test_an_old_line_does_not_stand_when_the_one_that_took_it_back_is_lost(chat, proxy):
    chat.say(GRIEF)
    ok(proxy.http.put("/v1/clock", json={"advance": 20 * 3_600}))
    chat.say("a")
    assert chat.line
    del chat.messages[-2:]
    chat.say("b")
    assert not lines_in(chat) or "normally" in chat.line


def test_chats_in_turn_keep_their_own_lines(chat, proxy, model):
    other = Chat(proxy, model, chat.being)
    chat.say(GRIEF)
    other.say("good day")
    for text in "abc":
        chat.say(text)
        assert lines_in(chat) == [1]
        other.say(text)
        assert lines_in(other) == [1]


def test_speakers_with_the_same_words_share_no_chat(proxy, model, me):
    ann, bob = (Chat(proxy, model, me, speaker=name) for name in ("ann", "bob"))
    ann.say(GRIEF)
    for chat in (ann, bob):
        chat.messages = [CARD]
        chat.say("hi")
    assert ann.heard == 3 and GENTLY in ann.line and GENTLY not in bob.line


def test_an_erased_being_leaves_no_line(chat, proxy):
    chat.say(GRIEF)
    assert proxy.http.delete(path(chat.being)).status_code == 204
    chat.say("hello")
    assert chat.heard == 1 and not lines_in(chat)


def test_a_recalled_memory_comes_back_until_it_is_removed(chat, proxy, model):
    ok(proxy.http.patch(path(chat.being), json={"memory": {"automatic": True}}))
    chat.say("Biscuit, my beagle, chased a squirrel")
    ok(proxy.http.put("/v1/clock", json={"advance": 2 * 86_400}))
    chat.messages = [CARD]
    model.forget()
    chat.say("I miss Biscuit the beagle")
    chat.say("well")
    assert lines_in(chat, "squirrel") == [1] and model.only_grew()
    with closing(sqlite3.connect(Path(proxy.folder, "beings.db"))) as database:
        query = "SELECT data FROM vagus_files WHERE being = ? AND path LIKE 'chats/%'"
        ((kept,),) = database.execute(query, [chat.being])
    assert b"squirrel" not in kept
    found = ok(proxy.http.get(path(chat.being, "/memories")))["memories"]
    (entry,) = (one for one in found if "squirrel" in one["content"])
    assert proxy.http.delete(path(chat.being, f"/memories/{entry['id']}")).is_success
    chat.say("so")
    assert not lines_in(chat, "squirrel")


def test_no_word_and_no_key_is_stored_or_logged(chat, proxy, model):
    model.script("Zanzibar", Call("work", {"on": "Xylophone"}), "Wolverine", Status(500))
    chat.say(f"{GRIEF} in Zanzibar", result="Quokka", key="Kumquat")
    proxy.http.post(path(chat.being, "/chat/completions"), json={"messages": chat.messages[:2]})
    proxy.http.post("/v1/chat/completions", content="{Zanzibar")
    assert chat.heard == 1
    stored = b"".join(file.read_bytes() for file in Path(proxy.folder).iterdir()).lower()
    assert GENTLY.encode() in stored  # so the search reaches what was written
    for word in ("Zanzibar", "Xylophone", "Wolverine", "Quokka", "Kumquat", "my dog", KEY, TOKEN):
        assert word.lower().encode() not in stored


def test_workers_and_a_restart_agree_and_the_card_is_added_on_request(model, habitat_url):
    settings = 'profile = "companion"\n[dlc]\ncards_dir = "bundled"\n'
    arguments = "--upstream", model.url, "--habitat", habitat_url, "--with-card"
    with (
        serving(*arguments, token=TOKEN, settings=settings) as one,
        serving(*arguments, token=TOKEN, settings=settings) as other,
    ):
        chats = [Chat(server, model, "mira") for server in (one, other)]
        chats[1].messages = messages = chats[0].messages
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda chat: chat.ask([CARD, user(GRIEF)]), chats * 2))
        messages += [user(GRIEF), assistant()]
        for chat in chats * 2:
            chat.say("hi")
        one.stop()
        one.start()
        chats[0].swipe()
        assert chats[0].heard == 5 and lines_in(chats[0]) == [1] and model.only_grew()
        instructions = ok(one.http.get(path("mira", "/tools")))["instructions"]
        assert chats[0].sent[0]["content"].startswith(f"{CARD['content']}\n\n{instructions[:40]}")
