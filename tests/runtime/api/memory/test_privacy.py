"""Whose an entry is, who is shown it, and taking it back."""

import json
import shutil
from pathlib import Path

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

import vagus
import vagus.blocking
from tests.persistence.disks import files_under
from tests.runtime.habitat.support import opened
from tests.test_release_2 import FIXTURES, habitat_in, world_in
from vagus import Config, FileStore, InputError, UserMessage
from vagus.config.setup import setup_of
from vagus.history.audit import audit
from vagus.testing import World

SETTINGS = {"profile": "companion", "memory": {"tools": True, "automatic": True}}
CONFIG, SECRET = Config(**SETTINGS), "My zyxomatosis flared up"
SPEAKERS = st.sampled_from(["ann", "bob", "cy", None])
STEPS = st.sampled_from(["begin", "begin", "note", "search", "bond", "drop", "end", "forget"])


def holding(files, text):
    return [path for path, data in files.items() if text.encode() in data]


@settings(max_examples=25)
@given(st.lists(st.tuples(STEPS, SPEAKERS, SPEAKERS), min_size=10, max_size=40), st.booleans())
def test_interleaved_turns_keep_each_speakers_entries_theirs(steps, in_one_room):
    """Each text has its writer's mark. The model names other speakers, and their entries' ids."""

    def mark(speaker):
        return f"qq{speaker}qq"

    def assert_only(speaker, shown):
        assert json.dumps(shown).count("qq") == 2 * json.dumps(shown).count(mark(speaker))

    async def live():
        world, turns, written = World(config=CONFIG), {}, []
        async with world.open_being() as being:
            for number, (step, who, other) in enumerate(steps):
                text, turn = f"My parrot Kiwi said {mark(who)} x{number}", turns.get(who)
                if step in ("begin", "end", "forget") and turns.pop(who, None):
                    turn.end()
                if step == "begin":
                    session = "room" if in_one_room else f"dm{who}{number}"
                    turns[who] = turn = being.turn(text, session=session, speaker=who)
                    await turn.start()
                    written.append((who, text))
                    assert_only(who, turn.line)
                elif step == "forget":
                    await being.forget(who)
                    written = [one for one in written if one[0] != who]
                    assert holding(world.store.files, mark(who)) == []
                elif who in turns:
                    session, named = turn.session, {"speaker": other}
                    if step == "note":
                        await being.call(
                            "memory_record", named | {"content": text}, session=session
                        )
                        written.append((who, text))
                    elif step == "search":
                        for asked in ({"query": "parrot"}, named):
                            assert_only(
                                who, await being.call("memory_search", asked, session=session)
                            )
                    elif step == "bond":
                        bond = await being.call("sense_bond", named, session=session)
                        assert bond["reading"]["speaker"] == who
                    elif step == "drop":
                        for entry in await being.memory.search(limit=1):
                            await being.call("memory_forget", {"id": entry["id"]}, session=session)
                            written = [one for one in written if one != (who, entry["content"])]
            stored = (await being.memory.recall(limit=None)).chatlog
            assert [(e["speaker"], e["content"]) for e in reversed(stored)] == written

    trio.run(live)


async def test_a_call_with_no_session_is_nobodys_unless_the_speaker_is_certain():
    async with World(config=Config(memory={"tools": True})).open_being() as being:

        async def filed(**where):
            await being.call("memory_record", {"content": "a note"}, **where)
            return (await being.memory.recall()).chatlog[0].get("speaker")

        await being.emit(UserMessage("hi", speaker="ann", session="a"))
        assert await filed() == "ann"
        await being.emit(UserMessage("hi", speaker="bob", session="b"))
        assert [await filed(session=s) for s in (None, "a", "b", "c")] == [None, "ann", "bob", None]
        async with being.turn("hello", speaker="cy"):
            await being.emit(UserMessage("me too", speaker="di"))
            assert await filed() == "cy"
        seen = await being.call("memory_search", {"query": "note"}, session="b")
        assert {entry.get("speaker") for entry in seen} == {"bob", None}


async def test_a_group_may_share_its_memory():
    config = Config(profile="companion", memory={"automatic": True, "tools": True, "shared": True})
    async with World(config=config).open_being() as being:
        await being.emit(UserMessage("My boat Gannet sank", speaker="ann", session="a"))
        async with being.turn("Any news of Gannet?", speaker="bob", session="b") as turn:
            assert 'from "ann": "My boat Gannet sank"' in turn.line
            assert len(await being.call("memory_search", {"speaker": "ann"})) == 1
            assert (await being.call("sense_bond", {"speaker": "ann"}))["reading"][
                "speaker"
            ] == "ann"


async def test_a_second_yes_is_kept_and_a_retry_is_not():
    async with World(config=Config(dlc={"cards_dir": "bundled"})).open_being() as being:
        memory, cards = being.memory, being.card().memory
        first, second = [await memory.record("user", "yes") for _ in range(2)]
        third = await memory.record("user", "yes", key="k")
        assert await memory.record("user", "edited", key="k") == third
        assert (await memory.recall()).chatlog == [third, second, first]
        assert [await memory.remove(third["id"]) for _ in range(2)] == [True, False]
        await memory.record("user", "yes", key="k")  # A late retry does not bring it back.
        assert await memory.remove(first["id"]) and await memory.search() == [second]
        assert await cards.record("user", "yes") == await cards.record("user", "yes")
        assert len(await cards.search()) == 1
        assert (await memory.record("user", "mine", id=7))["id"] == 7 and await memory.remove("7")
        with pytest.raises(InputError, match=r"remove: .*id"):
            await memory.remove(None)


def leave_copies(being):
    """Returns the entry, once it has been in a line, a search and a key's result."""
    entry = being.memory.record("user", SECRET, speaker="ann", key="r")
    being.memory.record("user", "I keep bees", speaker="ann")
    with being.turn("Is zyxomatosis catching?", speaker="ann", key="t") as turn:
        assert turn.recalled == [entry["id"]]
        assert being.call("memory_search", {"query": "flared"}, key="s")
    return entry


def test_a_removed_entry_leaves_no_byte_in_a_folder(tmp_path):
    with vagus.blocking.open_being(tmp_path, config=CONFIG) as being:
        entry = leave_copies(being)
        (tmp_path / ".dsh/journal/ledger-v1-1.jsonl.damaged-1").write_text(SECRET)
        assert being.memory.remove(entry["id"])
        for trace in ("flared up", entry["hash"]):
            assert holding(files_under(tmp_path), trace) == []
        assert being.memory.search("flared") == [] and being.memory.search("bees")


def test_nor_in_a_habitat_or_another_workers_index(habitat_url, tmp_path):
    with opened(habitat_url, **SETTINGS) as habitat, opened(habitat_url, **SETTINGS) as other:
        entry = leave_copies(habitat.being("a"))
        assert other.being("a").memory.remove(entry["id"])
        assert habitat.being("a").memory.search("flared") == []
        assert not other.being("nobody").memory.remove(entry["id"]) and other.ids() == ["a"]
        if not str(habitat_url).startswith("postgres"):
            files = files_under(Path(str(habitat_url)).parent)
            assert holding(files, "I keep bees") and holding(files, "flared up") == []


async def test_a_cards_entry_goes_with_its_summary(tmp_path):
    config = Config(dlc={"cards_dir": "bundled"})
    async with World(config=config, store=FileStore(tmp_path)).open_being() as being:
        card = being.card()
        await card.execute(f"/pet {SECRET}", {})
        (entry,) = await card.memory.search("zyxomatosis")
        assert await card.memory.remove(entry["id"])
        assert [path for path in holding(files_under(tmp_path), SECRET) if "MEMORY" in path] == []


async def test_the_one_unnamed_user_can_be_forgotten():
    world = World(config=CONFIG)
    async with world.open_being() as being:
        for _ in range(2):
            await being.emit(UserMessage("I keep bees", speaker="bob", session="b"))
            await being.emit(UserMessage(SECRET, tone="praise"), vagus.News(-0.5, cause=SECRET))
            await being.memory.record("user", SECRET)
            await being.memory.summarize(SECRET)
            await being.call("memory_search", {"query": "flared"}, key="k")
            await world.advance(hours=23)
        await being.forget()
        assert holding(world.store.files, "zyxomatosis") == []
        assert [entry["speaker"] for entry in await being.memory.search()] == ["bob", "bob"]
        assert (await being.call("sense_bond", session="x"))["reading"]["last_seen"] is None
        assert (await being.call("sense_bond", session="b"))["reading"]["last_seen"]
    assert audit(world.store, setup_of(CONFIG)).confirmed


async def remove_one_by_one(memory):
    left = await memory.search(limit=None)
    count = len(left)
    while left:
        entry = left.pop()
        assert entry["content"] in [e["content"] for e in await memory.search(entry["content"])]
        assert await memory.remove(entry["id"])
        assert await memory.search(limit=None) == left
    return count


@pytest.mark.parametrize("release", ["7d67ff6", "c6f0112"])
async def test_each_entry_of_a_release_is_found_and_can_be_removed(tmp_path, release):
    shutil.unpack_archive(FIXTURES / f"{release}.zip", tmp_path)
    async with world_in(tmp_path / "companion").open_being() as being:
        assert await remove_one_by_one(being.card().memory) > 5
        assert bool(await remove_one_by_one(being.memory)) == (release == "c6f0112")
    if release == "c6f0112":
        async with habitat_in(tmp_path / "companion-habitat") as habitat:
            beings = [habitat.being(one) for one in await habitat.ids()]
            assert sum([await remove_one_by_one(being.memory) for being in beings])


def test_the_unnamed_user_is_forgotten_in_a_habitat_too(habitat_url):
    with opened(habitat_url, **SETTINGS) as habitat:
        being = habitat.being("a")
        being.emit(UserMessage("I keep bees", speaker="bob", session="b"), UserMessage(SECRET))
        being.forget()
        assert [entry["content"] for entry in being.memory.search()] == ["I keep bees"]
        assert being.call("sense_bond")["reading"]["last_seen"] is None
        assert being.call("sense_bond", session="b")["reading"]["last_seen"]
