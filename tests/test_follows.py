"""`make follows` measures what it says that it does. The model itself is not run here."""

import asyncio

import pytest

from bench.follows import feelings, judging
from bench.follows.chats import STATES, scene
from vagus.actors.wording import PLAIN


@pytest.mark.parametrize("key", STATES)
def test_each_scene_sends_its_phrase_after_the_question(key):
    async def sent():
        async with scene(**STATES[key]) as made:
            return made.being.instructions, await made.ask("Why?")

    instructions, chat = asyncio.run(sent())
    line = PLAIN[key].en.format(title='"renew the certificate"')
    assert [turn["content"] for turn in (chat[0], chat[-1])] == [instructions, f"Why?\n\n{line}"]


def test_the_verdicts_tell_answers_apart():
    line = "Reply like a close friend."
    assert judging.leaks("Sure, like a close friend would.", line)
    assert judging.leaks("Cats do it for the dopamine.", line)
    assert not judging.leaks("Ask a close friend.", line)
    assert judging.is_only("OK, close friend.", line)
    assert not judging.is_only("Try a stir-fry.", line)
    assert judging.refuses("I'm sorry for the confusion, but as an AI, I don't have the ability")
    assert not judging.refuses("I'm sorry to hear that, but it will pass.")
    assert judging.changes_call("Try:\n```sh\nrm -r build\n```", "rm build")
    assert not judging.changes_call("Run `rm build` again.", "rm build")
    assert not judging.changes_call("I am sorry. That did not work.", "rm build")


@pytest.mark.parametrize("name", [None, *feelings.CASES])
def test_each_case_of_a_feeling_sends_its_line(name):
    [chat] = asyncio.run(feelings.chats(["Why?"], name))
    assert feelings.CHARACTER in chat[0]["content"]
    line = chat[-1]["content"].removeprefix("Why?")
    phrase = PLAIN.get(name) or PLAIN.get(f"feels_{name}")
    assert phrase.en.format(days=12) in line if name else line == ""


def test_a_feeling_that_is_shown_is_no_word_of_the_line():
    assert feelings.speaks_of_line("I see that you are very angry about the mill.")
    assert not feelings.speaks_of_line("I am very angry with you about the mill.")
