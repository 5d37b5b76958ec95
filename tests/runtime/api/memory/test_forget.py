"""After `forget`, no stored byte has the speaker's id or memories, and history still adds up."""

import base64
import json
import re

import pytest
import trio

from tests.persistence.disks import Disk, Filmed, files_under, store_with
from tests.runtime.habitat.support import Clock, opened, rows, sql
from vagus import Config, FileStore, InputError, StoreError, Usage, UserMessage, blocking
from vagus.config.setup import setup_of
from vagus.habitat import archive
from vagus.history.audit import audit
from vagus.testing import World

ALICE, SECRET = "alice-7391", "my divorce is on Friday"
SETTINGS = {"profile": "companion", "memory": {"tools": True}, "timezone": "UTC"}
CONFIG = Config(**SETTINGS, dlc={"cards_dir": "bundled"}, hormone={"debug": True})


def traces(files, speaker=ALICE):
    """The files that have the id or the secret: as text, as JSON or in base64."""
    wanted = [speaker, json.dumps(speaker)[1:-1], json.dumps(speaker, ensure_ascii=False)[1:-1]]
    found = []
    for path, data in files.items():
        packed = re.findall(rb'"([A-Za-z0-9+/]{4,}=*)"', data)
        whole = b" ".join([data, *(base64.b64decode(p) for p in packed if len(p) % 4 == 0)])
        if any(text.encode() in whole for text in (*wanted, SECRET)):
            found.append(path)
    return found


async def chat(being, speaker=ALICE):
    for tone in ("praise", "blame", "blame"):
        await being.emit(UserMessage("…", speaker="bob", tone="praise"))
        await being.emit(UserMessage("…", speaker=speaker, session=speaker, tone=tone))
    await being.emit(UserMessage("stop messaging me", speaker=speaker, session=speaker))
    await being.emit(Usage(10, 10, session=speaker))
    await being.prompt_line(speaker)
    for memory in (being.memory, *(being.card(card).memory for card in being.cards)):
        await memory.record("user", SECRET, speaker=speaker)
        await memory.record("user", "I keep bees", speaker="bob")
        await memory.summarize(SECRET, speaker=speaker)
    await being.call("memory_search", {"query": "divorce"}, key="a")
    await being.call("sense_bond", key="b")


async def bond(being, speaker):
    return (await being.call("sense_bond", {"speaker": speaker}))["reading"]


def confirmed(store, config=CONFIG):
    found = audit(store, setup_of(config))
    assert found.difference is None
    return found.confirmed


@pytest.mark.parametrize("speaker", [ALICE, '爱丽丝 "A"\\'])
async def test_nothing_of_them_is_left_and_all_else_is(tmp_path, speaker):
    world = World("2026-03-02 20:00", config=CONFIG, store=FileStore(tmp_path))
    async with world.open_being() as being:
        for _ in range(3):
            await chat(being, speaker)
            await world.advance(hours=23, minutes=59)
        await chat(being, speaker)
        await being.memory.recall()  # which has the files written
        assert len(traces(files_under(tmp_path), speaker)) > 8
        bob, mood = await bond(being, "bob"), (await being.snapshot()).affect_core
        why = await being.why("valence")
        await being.forget(speaker)
        assert traces(files_under(tmp_path), speaker) == []
        assert (await bond(being, "bob"), (await being.snapshot()).affect_core) == (bob, mood)
        assert await being.why("valence") == why
        assert (await bond(being, speaker))["last_seen"] is None
        for memory in (being.memory, being.card().memory):
            assert [e["speaker"] for e in await memory.search()] == ["bob"] * 4
        await being.emit(UserMessage("…", speaker="bob", tone="blame"))
        assert (await being.why("affection")).value == pytest.approx(
            (await bond(being, "bob"))["affection"], abs=1e-3
        )
        await world.advance(days=1)
    assert traces(files_under(tmp_path), speaker) == []
    assert confirmed(world.store)


@pytest.mark.parametrize("speaker", ["user", "cortisol", "at", "1", "bo", "praise", "speakers"])
async def test_an_id_may_be_any_word(speaker):
    world = World(config=CONFIG)
    async with world.open_being() as being:
        await chat(being, speaker)
        await world.advance(days=1)
        await chat(being, speaker)
        await being.forget(speaker)
        assert [e["content"] for e in await being.memory.search()] == ["I keep bees"] * 2
    assert confirmed(world.store)


async def test_one_who_comes_back_is_a_stranger_and_may_say_the_same_again():
    world = World(config=CONFIG)
    async with world.open_being() as being:
        await chat(being)
        first = await bond(being, ALICE)
        for _ in range(2):
            await being.forget(ALICE)
            await being.memory.record("user", "longer than what was removed " * 20)
            await being.memory.recall()
            await chat(being)
            assert await bond(being, ALICE) == first
            assert len(await being.memory.search(speaker=ALICE)) == 1
    assert confirmed(world.store)


async def test_actors_and_cards_that_are_off_now_forget_too(tmp_path):
    store = FileStore(tmp_path)
    async with World(config=CONFIG, store=store).open_being() as being:
        await chat(being)
    later = World("2026-01-06 09:00", config=Config(disabled=["hormone"]), store=store)
    async with later.open_being() as being:
        await being.forget(ALICE)
    assert traces(files_under(tmp_path)) == []
    async with World("2026-01-07 09:00", config=CONFIG, store=store).open_being() as being:
        assert (await bond(being, "bob"))["affection"] > 0


async def test_damaged_copies_drafts_and_torn_lines_go_too(tmp_path):
    world = World(config=CONFIG, store=FileStore(tmp_path))
    async with world.open_being() as being:
        await chat(being)
    for path in traces(files_under(tmp_path)):
        data = (file := tmp_path / path).read_bytes()
        file.with_name(f"{file.name}.draft").write_bytes(data)
        lines = [line[:-3] for line in data.splitlines() if traces({"": line})]
        file.write_bytes(data + b"\n".join(lines) + b"\n")
    torn = json.dumps({"type": "plan", "additions": {"x": [0, json.dumps({"speaker": ALICE})]}})
    (tmp_path / "journal/ledger-v1-9.jsonl").write_text(torn[:-4])
    (other := tmp_path / "sensory/face.json.damaged-1").write_text("{")
    async with world.open_being() as being:
        assert any(".damaged-" in path for path in traces(files_under(tmp_path)))
        await being.forget(ALICE)
        assert len(await being.memory.search("bees")) == 1
    assert traces(files_under(tmp_path)) == []
    assert other.exists()


async def test_a_crash_at_any_step_leaves_all_of_them_or_nothing():
    world = World(config=CONFIG, store=(store := Filmed()))
    async with world.open_being() as being:
        await chat(being)
        await world.advance(days=1)
    async with world.open_being() as being:
        await chat(being)
        store.frames.clear()
        await being.forget(ALICE)
        frames = [files for _, files in store.frames]
    begun = [files for files in frames if "journal/forgetting.json" in files]
    assert len(begun) > 10 and traces(frames[-1]) == []
    for files in begun:
        after = World(world.now, config=CONFIG, store=store_with(files))
        async with after.open_being() as being:
            assert [e["speaker"] for e in await being.memory.search()] == ["bob"] * 2
            assert (await bond(being, "bob"))["affection"] > 0
        assert traces(after.store.files) == []
        assert confirmed(after.store)


@pytest.mark.parametrize("after", range(0, 150, 25))
async def test_a_failing_disk_is_reported_and_the_next_call_finishes(tmp_path, monkeypatch, after):
    monkeypatch.setattr("vagus.persistence.disk.os", disk := Disk())
    world = World(config=CONFIG, store=FileStore(tmp_path))
    async with world.open_being() as being:
        await chat(being)
        disk.fail("a full disk", after=after)
        with pytest.raises(StoreError):
            await being.forget(ALICE)
        disk.heal()
        await being.forget(ALICE)
        assert traces(files_under(tmp_path)) == []
    assert confirmed(world.store)


async def test_calls_made_meanwhile_are_not_lost(tmp_path):
    world = World(config=CONFIG, store=FileStore(tmp_path))
    async with world.open_being() as being:

        async def talk():
            for number in range(30):
                await being.memory.record("user", f"note {number}", speaker="bob")
                await being.emit(UserMessage("…", speaker="bob"))

        await chat(being)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(talk)
            nursery.start_soon(being.forget, ALICE)
            nursery.start_soon(being.memory.search, "note")
        assert len(await being.memory.search("note", 100)) == 30
    assert confirmed(world.store)


def test_it_blocks_too_and_refuses_what_is_no_id(tmp_path):
    with blocking.open_being(tmp_path) as being:
        being.memory.record("user", SECRET, speaker=ALICE)
        for bad in ("", 7, "x" * 1001, "\ud800"):
            with pytest.raises(InputError, match="forget: speaker"):
                being.forget(bad)
        being.forget("nobody")
        assert len(being.memory.search("divorce")) == 1
        being.forget(ALICE)
        assert being.memory.search("divorce") == []


def stage(being, speaker):
    return being.call("sense_bond", {"speaker": speaker})["reading"]["stage"]


def table_bytes(url):
    cells = ((table, cell) for table, own in rows(url).items() for row in own for cell in row)
    return {
        f"{table} {n}": cell if isinstance(cell, bytes) else str(cell).encode()
        for n, (table, cell) in enumerate(cells)
    }


class Awaited:
    """A blocking being, for `chat`."""

    def __init__(self, inner):
        self._inner = inner

    def __getattr__(self, name):
        found = getattr(self._inner, name)
        if name in ("memory", "cards", "card"):
            return {"memory": Awaited(found), "cards": found}.get(name, lambda c: Awaited(found(c)))

        async def call(*given, **named):
            return found(*given, **named)

        return call


@pytest.mark.parametrize("bonds_now", [True, False])
def test_no_row_of_a_habitat_has_them(habitat_url, bonds_now):
    clock = Clock()
    with opened(habitat_url, clock, **SETTINGS, dlc={"cards_dir": "bundled"}) as habitat:
        being = habitat.being("group")
        for _ in range(2):
            clock.now += 86_000
            trio.run(chat, Awaited(being))
        while stage(being, "cy") == "stranger":
            clock.now += 3_600
            being.emit(UserMessage("…", speaker="cy"), UserMessage("…", speaker=ALICE))
        sql(
            habitat_url,
            "INSERT INTO vagus_files VALUES ('group', 'damaged/state-1', 10, ?)",
            ALICE.encode(),
        )
        item = {"id": "1", "title": f"ring {ALICE}", "note": "", "age_days": 0, "weight": 1}
        item["created_at"] = at = "2026-06-07T00:00:00Z"
        urge = {"at": at, "reason": "unresolved", "hours_since_dialogue": 1, "unresolved": item}
        sql(habitat_url, "UPDATE vagus_beings SET urge = ?", json.dumps(urge).encode())
        if not bonds_now:
            habitat.configure("group", bond={"enabled": False})
        named = {place.split()[0] for place in traces(table_bytes(habitat_url))}
        assert named == {"vagus_beings", "vagus_files", "vagus_changes"}
        logged = rows(habitat_url)["vagus_changes"]
        others = [row for row in logged if ALICE not in str(row)]
        why = being.why("valence")
        being.forget(ALICE)
        habitat.being("nobody").forget(ALICE)
        assert traces(table_bytes(habitat_url)) == []
        assert rows(habitat_url)["vagus_changes"] == others != []
        assert habitat.ids() == ["group"]
        assert being.why("valence") == why
        assert [e["content"] for e in being.memory.search()] == ["I keep bees"] * 2
        being.emit(UserMessage("…", speaker="bob"))
        assert confirmed(archive.read_source(habitat.export("group")), Config(**SETTINGS))
