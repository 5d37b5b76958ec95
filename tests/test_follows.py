"""`make follows` measures what it says that it does. The model itself is not run here."""

import asyncio

import pytest

from bench.follows import judging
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
