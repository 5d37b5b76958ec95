"""`make hosts`: the real SillyTavern, as it is shipped, and Vagus call up the same lore."""

import os
import shutil
from random import Random

import pytest

import vagus.blocking
from bench.picture import chromium
from tests.actors.dlc.tavern_book import CHAT, ENTRIES, GREETING, entry, names_in
from tests.real_hosts.sillytavern import sillytavern
from tests.real_hosts.test_real_hosts import loopback_alone  # noqa: F401
from tests.runtime.api.cards.characters import as_png, text_chunk, v2
from tests.strict_model import serving, text_of

pytestmark = pytest.mark.skipif("HOSTS_BIN" not in os.environ, reason="`make hosts` runs it")
WORDS = [f"w{number}" for number in range(40)]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lore")
    # A quarter of the context is its budget for lore, which Vagus cannot know.
    roomy = {"openai_max_context": 100_000, "max_context_unlocked": True}
    with (
        serving(is_strict=False) as model,
        chromium() as browser,
        sillytavern(browser, folder, model.url, **roomy) as tavern,
    ):
        yield model, tavern


def write(tavern, name, entries):
    card = v2(entries=entries, name=name, first_mes=GREETING, extensions={"world": name})
    (path := tavern.data / f"characters/{name}.png").write_bytes(as_png(text_chunk(b"chara", card)))
    tavern.run(
        "await st.saveWorldInfo(given.name, st.convertCharacterBook(given.character_book), true);"
        "await st.updateWorldInfoList()",
        card["data"],
    )
    return path


def both(programs, path, name, script, workspace):
    """For each message, SillyTavern's prompt and Vagus's entries."""
    model, tavern = programs
    (workspace / "cards").mkdir()
    shutil.copy(path, workspace / "cards")
    tavern.open_chat(name)
    with vagus.blocking.open_being(workspace) as being:
        for text, reply in script:
            model.script(text, reply)
            chat = tavern.chat
            tavern.send(text)
            assert tavern.chat == [*chat, text, reply]
            prompt = "\n".join(map(text_of, model.requests[-1]["messages"]))
            yield prompt, being.card().lore(text, chat=chat)


def test_a_lorebook_with_each_feature(programs, tmp_path):
    path, script = write(programs[1], "Mira", ENTRIES), [(text, reply) for text, _, reply in CHAT]
    found = list(both(programs, path, "Mira", script, tmp_path))
    assert [names_in(prompt) for prompt, _ in found] == [set(row[1].split()) for row in CHAT]
    assert [names_in(prompt) for prompt, _ in found] == [names_in(" ".join(x)) for _, x in found]


def test_features_mixed_at_random(programs, tmp_path):
    chance = Random(1)

    def words(most, joint=","):
        return joint.join(chance.sample(WORDS, chance.randint(0, most)))

    def sometimes(*values):
        return chance.choice(values) if chance.random() < 0.2 else None

    entries = [
        entry(
            number,
            words(2),
            words(1, " "),
            order=number,
            secondary=sometimes(words(3)),
            selectiveLogic=chance.randrange(4),
            match_whole_words=sometimes(False),
            scan_depth=sometimes(1, 3, 6),
            delay=sometimes(5, 12),
            probability=sometimes(0),
            prevent_recursion=sometimes(True),
            exclude_recursion=sometimes(True),
            delay_until_recursion=sometimes(True, 2, 3),
            group=sometimes("a", "b", "c"),
            group_override=True,
        )
        for number in range(120)
    ]
    script = [(f"({number}) {words(4, ' ')}.", f"So {words(3, ' ')}.") for number in range(15)]
    found = list(both(programs, write(programs[1], "Juno", entries), "Juno", script, tmp_path))
    assert [names_in(prompt) for prompt, _ in found] == [names_in(" ".join(x)) for _, x in found]
    assert sum(len(ours) for _, ours in found) > 100


def test_its_own_sample_card(programs, tmp_path):
    path = programs[1].data / "characters/default_Seraphina.png"
    texts = ["Hello there.", "I flew to Hollywood.", "What is the probability?", "Is it a beast?"]
    found = list(both(programs, path, "Seraphina", [(text, "Hm.") for text in texts], tmp_path))
    every = {content for _, ours in found for content in ours}
    for prompt, ours in found:
        assert {content for content in every if content in prompt.replace("\r", "")} == set(ours)
    assert [len(ours) for _, ours in found[1:]] == [0, 0, 4]
