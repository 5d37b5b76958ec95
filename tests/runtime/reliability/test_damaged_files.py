"""Every kind of stored file, cut at any byte or spoilt in its middle."""

import json
from functools import partial

import pytest

from bench.soak import tally
from tests.persistence.disks import Filmed, store_with
from tests.runtime.reliability.beings import ONE_OF_EACH, checkpoint, marks_of, take, world_in
from vagus import Config, InputError, ToolResult, UserMessage
from vagus.actors.dlc.actor import Dlc
from vagus.actors.dlc.format.loading import load_card
from vagus.config.setup import setup_of
from vagus.core.graph import Graph
from vagus.persistence import documents
from vagus.persistence.card_files import read_card
from vagus.persistence.memory import MemoryLogs
from vagus.persistence.segment import Segment

ITEMS, LEDGER = "sensory/unresolved_weight.json", "journal/ledger-v1-2.jsonl"
LATER = "2026-03-02 10:11"
NOW = 1_772_446_260
LIVED = {}


@pytest.fixture
async def files(home):
    """The files of a being that crashed with as many steps in its ledger as in its state files."""
    if not LIVED:
        world = world_in(home, store := Filmed(), workspace_pulse={"period": 21_600})
        async with world.open_being() as being:
            await world.touch("a.py", "b.py")
            await being.emit(UserMessage("thanks, that's perfect"))
            await being.emit(ToolResult(ok=False))
            await world.advance(minutes=10)
            await take(world, being, ONE_OF_EACH)
            await checkpoint(being)
            await take(world, being, ONE_OF_EACH, ONE_OF_EACH)
            LIVED.update(store.frame())
    return dict(LIVED)


@pytest.fixture
def warned(monkeypatch):
    """The paths that were warned of. Thousands of log records would take most of the time."""
    paths = []
    monkeypatch.setattr(documents.log, "warning", lambda _, path, aside: paths.append(path))
    return paths


def reader_of(path, home):
    """What opening a being does with this one file, which is quick enough for every byte."""
    actors = Graph(setup_of(Config(timezone="UTC"))).rules
    rules = next((rules for rules in actors if path in rules.codec.paths), actors[-1])
    if isinstance(rules, Dlc):
        card = load_card(read_card(home / "cards/tally"))
        paths, read = [path], partial(rules.instantiate, card, now=NOW, stopped=NOW)
    else:
        paths, read = rules.codec.paths, partial(rules.codec.load, now=NOW)

    return lambda store: documents.load(store, paths, read)[0]


def holds(part, whole):
    """Whether every value in `part` stands at the same place in `whole`."""
    if isinstance(part, dict):
        return all(holds(value, whole[key]) for key, value in part.items())
    if isinstance(part, list):
        return len(part) <= len(whole) and all(map(holds, part, whole))
    return part == whole


async def test_a_state_file_cut_at_any_byte_is_set_aside_and_nothing_is_made_up(
    home, files, warned
):
    paths = [path for path in files if path.endswith(".json")]
    assert len(paths) >= 17  # a new kind of file is walked too
    for path in paths:
        read, data = reader_of(path, home), files[path]
        whole = json.loads(data)
        for length in range(len(data) - 1):
            read(store := store_with({path: data[:length]}))
            assert store.read(f"{path}.damaged-1") == data[:length]
            assert warned.pop() == path
            assert holds(json.loads(store.read(path) or "{}"), whole), length


@pytest.mark.parametrize("name", ["affect_core", "need_tension", "silence_gate"])
async def test_a_cut_after_the_exact_values_costs_nothing(home, files, name):
    read, data = reader_of(path := f"sensory/{name}.json", home), files[path]
    for length in range(data.index(b'"sense"'), len(data), 7):
        assert read(store_with({path: data[:length]})) == read(store_with(files))


async def test_every_item_before_a_cut_is_kept_and_none_is_reopened(home, files, warned):
    read, data = reader_of(ITEMS, home), files[ITEMS]
    whole, start = read(store_with(files)), data.index(b'"items"')
    ends = [
        data.index(b'Z"\n', data.index(m.id.encode(), start)) + 2
        for m in (*whole.open, *whole.resolved)
    ]
    for length in range(len(data)):
        state = read(store_with({ITEMS: data[:length]}))
        kept = sum(end <= length for end in ends)
        assert (*state.open, *state.resolved) == (*whole.open, *whole.resolved)[:kept]


@pytest.mark.parametrize("bad", [7, {"id": "x"}, {"id": "x", "title": "y", "created_at": "soon"}])
async def test_one_bad_row_costs_no_other(home, files, bad):
    document = json.loads(files[ITEMS])
    document["items"].insert(1, bad)
    world = world_in(home, store_with(files | {ITEMS: documents.encode(document)}), LATER)
    assert await marks_of(world) == tally.expected(2 * ONE_OF_EACH)
    assert bad in json.loads(world.store.read(f"{ITEMS}.damaged-1"))["items"]


@pytest.mark.parametrize("spoilt", [b"NaN", b"7.5", b'"high"', b"null"])
async def test_a_bad_exact_value_falls_back_on_the_rounded_one(home, files, spoilt):
    read, document = reader_of(path := "sensory/affect_core.json", home), json.loads(files[path])
    document["exact"]["valence"] = "?"
    state = read(store_with({path: documents.encode(document).replace(b'"?"', spoilt)}))
    assert state.valence == document["reading"]["valence"]


@pytest.mark.parametrize("junk", [b"\0" * 50, b"\xff\xfe", b",,"])
async def test_junk_in_a_file_costs_only_what_follows_it(home, files, junk):
    read, data = reader_of(ITEMS, home), files[ITEMS].replace(b'"sense"', junk + b'"sense"')
    assert read(store_with({ITEMS: data})) == read(store_with(files))


async def test_a_file_of_one_line_keeps_its_start(home):
    read = reader_of(path := "sensory/pulse_samples.json", home)
    store = store_with({path: b'{"samples": [{"t": 1000, "a": 0.35}, {"t": 2000, "a": 0.3'})
    read(store)
    assert json.loads(store.read(path)) == {"samples": [{"t": 1000, "a": 0.35}]}


async def test_a_ledger_cut_at_any_byte_keeps_its_whole_commits(files, warned):
    data = files[LEDGER]
    commits = Segment.read(store_with(files), LEDGER).commits
    assert len(commits) == ONE_OF_EACH
    for length in range(len(data)):
        store, cut = store_with({LEDGER: data[:length]}), data[:length]
        assert Segment.read(store, LEDGER).commits == commits[: data[: length + 1].count(b"\n")]
        torn = b"\n" not in data[max(0, length - 1) : length + 1] and length
        assert store.read(f"{LEDGER}.damaged-1") == (cut if torn else None)


async def test_a_being_opens_and_goes_on_with_any_one_file_cut(home, files, caplog):
    for path, data in files.items():
        if ".backups" in path:
            continue
        caplog.clear()
        store = store_with(files | {path: (cut := data[: len(data) * 2 // 3].rstrip(b"\n}"))})
        async with world_in(home, store, LATER).open_being() as being:
            await being.card().execute("count afterwards")
            memory = await being.card().memory.recall(limit=None)
            await being.card().memory.state_log(limit=None)
        assert "count afterwards" in [entry["content"] for entry in memory.chatlog]
        if "MEMORY" in path:  # a damaged line stays where it is
            assert cut.rpartition(b"\n")[2] + b"\n" in store.read(path)
        elif not path.startswith("journal/life"):
            assert store.read(f"{path}.damaged-1") == cut
        assert path.startswith("journal/life") or path in caplog.text


async def test_a_log_cut_at_any_byte_keeps_its_whole_lines(files):
    path = next(path for path in files if "chatlog" in path)
    lines = [json.loads(line) for line in files[path].splitlines()]
    for length in range(len(files[path])):
        memory = MemoryLogs(store_with({path: files[path][:length]}), "cards/tally")
        whole = files[path][: length + 1].count(b"\n")
        assert memory.chatlog(None, None, None, None)[::-1] == lines[:whole]


async def test_a_cut_backup_is_refused_and_changes_nothing(home, files):
    path = next(path for path in files if ".backups" in path)
    world = world_in(home, store_with(files | {path: files[path][:100]}), LATER)
    async with world.open_being() as being:
        with pytest.raises(InputError, match="not valid JSON"):
            await being.card().restore(path.rpartition("/")[2])
    assert await marks_of(world) == tally.expected(2 * ONE_OF_EACH)
