import json
import shutil

import pytest
import trio

import vagus
from tests.runtime.history.lives import (
    contents,
    exported,
    journal_files,
    simulate,
    stored_life,
    three_failures,
)
from tests.support import driver_of, refusal, running, vagus_json
from tests.support import vagus as command
from vagus.config.setup import Setup, resolve
from vagus.core.graph import Graph
from vagus.history.audit import audit, differences
from vagus.history.comparison import compare
from vagus.storage.journal import exact_states
from vagus.testing import World


@pytest.fixture(scope="module")
def lived(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lived")
    (folder / "vagus.toml").write_text(
        'profile = "dsh"\ntimezone = "UTC"\n[dlc]\ncards_dir = "bundled"\n'
    )
    stored_life(folder)
    return folder


@pytest.fixture
def home(lived, tmp_path):
    return shutil.copytree(lived, tmp_path / "home")


def audited(home):
    return audit(vagus.FileStore(home / ".dsh"), resolve(home, None)[1])


def edit(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def test_it_confirms_compares_and_exports_without_changing_the_being(home, tmp_path):
    other, scenario, before = tmp_path / "other.toml", tmp_path / "life.jsonl", contents(home)
    other.write_text('profile = "dsh"\n[hormone]\nerror_cortisol = 0.01\n')
    done = command("replay", "--workspace", home, "--config", other, "--output", scenario)
    assert done.returncode == 0, done.stderr
    assert "arrives at the stored state" in done.stdout
    cortisol = next(line for line in done.stdout.splitlines() if line.startswith("cortisol"))
    assert (cortisol.split()[3], cortisol.split()[6]) == ("0.39", "0.18")
    assert "card input" in done.stderr
    assert "titles of unresolved items" in done.stderr
    assert contents(home) == before

    again = command("simulate", scenario, "--state-dir", tmp_path / "again", cwd=tmp_path)
    assert again.returncode == 0, again.stderr
    for path in ("hormone/state.json", "sensory/affect_core.json", "cards/ember/state/ember.json"):
        ours, theirs = (
            json.loads((d / path).read_text()) for d in (home / ".dsh", tmp_path / "again")
        )
        assert ours.get("exact", ours) == theirs.get("exact", theirs)


def test_it_confirms_a_running_being_a_killed_one_and_one_that_went_on(workspace):
    pet = ("call", "dlc_execute", '{"command": "/pet"}', "--workspace", workspace)
    with running(workspace):
        assert command(*pet).returncode == 0
        assert audited(workspace).confirmed
    assert audited(workspace).confirmed
    assert command(*pet).returncode == 0
    found = vagus_json("replay", "--workspace", workspace)
    assert (found["confirmed"], len(found["resumed"]), found["events"]) == (True, 1, 2)


@pytest.mark.parametrize(
    ("path", "old", "new", "place"),
    [
        ("hormone/state.json", b'"cortisol": 0.3', b'"cortisol": 0.4', "hormone.levels.cortisol"),
        ("sensory/unresolved_weight.json", b"flaky", b"other", "unresolved_weight.open[0].title"),
        ("cards/ember/state/ember.json", b'"sparks": 0.0', b'"sparks": 9', "channels.sparks"),
        ("sensory/face.json", b"{", b"", "sensory/face.json"),
    ],
)
def test_an_edited_state_file_is_the_difference(home, path, old, new, place):
    edit(home / ".dsh" / path, old, new)
    found = audited(home)
    assert not found.confirmed
    assert found.difference.place.endswith(place)


def test_the_first_difference_is_named_at_the_checkpoint_where_it_shows(home):
    edit(journal_files(home)[0], b'"tone":"praise"', b'"tone":"blame"')
    done = command("replay", "--workspace", home)
    assert done.returncode == 1
    assert "First difference, at 2026-03-03 09:00:00: hormone.levels.cortisol" in done.stdout


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:50],
        lambda data: data[:-9],
        lambda data: data.replace(b'"states":{', b'"states":{"hormone":1,"x":{', 1),
        lambda data: data.replace(b'"cortisol":', b'"cortisal":', 1),
        lambda data: data.replace(b"\n[17", b"\n[97", 1),
        lambda data: data + b"\xff\xfe\n",
    ],
)
def test_damage_is_named_and_the_rest_is_replayed(home, damage):
    first = journal_files(home)[0]
    first.write_bytes(damage(first.read_bytes()))
    found = audited(home)
    assert (found.confirmed, found.damaged, found.difference) == (False, True, None)
    assert first.name in found.notes[0]
    assert found.events >= 3


def test_a_journal_that_an_editor_saved_reads_the_same(home):
    for file in journal_files(home):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert audited(home).confirmed


def test_with_no_journal_it_says_so_and_makes_nothing(workspace):
    assert "no journal" in refusal(command("replay", "--workspace", workspace))
    assert not (workspace / ".dsh").exists()


async def test_other_settings_give_the_life_that_they_would_have_given():
    async def life(config):
        world = World(config=config)
        for _ in range(2):
            async with world.open_being() as being:
                await world.touch(*(f"{n}.py" for n in range(12)))
                await three_failures(world, being)
                await world.advance(hours=14)
                now = await being.snapshot()
        return world, now

    other = {"profile": "dsh", "affect_core": {"valence_baseline": 0.5, "valence_tau": 3_000}}
    world, lived = await life(vagus.Config(profile="dsh"))
    _, would = await life(vagus.Config(**other))
    both = compare(world.store, Setup(other), world.now.timestamp())
    assert round(both.recorded.numbers["valence"].end, 3) == lived.affect_core.valence
    assert round(both.other.numbers["valence"].end, 3) == would.affect_core.valence
    assert lived.affect_core.valence != would.affect_core.valence
    assert both.recorded.setbacks == 2


def test_a_life_whose_beginning_is_forgotten_and_which_still_runs_is_exported_too(tmp_path):
    async def run():
        async with world.open_being() as being:
            await world.advance(days=2, minutes=-5)
            await world.touch("a.py", "b.py")
            await being.emit(vagus.ToolResult(False))
            await world.advance(days=1, minutes=20)
            await being.emit(vagus.UserMessage("hello", cwd="/elsewhere"))
            await world.advance(minutes=7)
            return exported(world).lines, exact_states(driver_of(being).engine)

    world = World(config=vagus.Config(journal={"days": 1}), workspace=tmp_path)
    lines, states = trio.run(run)
    assert lines[0]["at"].startswith("2026-01-06")
    assert list(differences("", exact_states(simulate(lines).driver.engine), states)) == []


def test_files_that_appear_right_after_waking_are_exported_after_the_start():
    async def run():
        async with world.open_being() as being:
            await three_failures(world, being)
        await world.advance(hours=15)
        async with world.open_being() as being:
            await world.touch("a.py")
        return exact_states(driver_of(being).engine)

    world = World()
    states = trio.run(run)
    lines = exported(world).lines
    assert [line["type"] for line in lines][-3:] == ["start", "mtimes", "stop"]
    assert exact_states(simulate(lines).driver.engine) == states


async def test_a_life_with_nothing_private_needs_no_warning():
    world = World()
    async with world.open_being() as being:
        await being.emit(vagus.UserMessage("you're useless"))
    export = exported(world)
    assert export.private == set()
    assert [line["type"] for line in export.lines][-3:] == ["state", "user_message", "stop"]


AT = {"at": "2026-03-02 09:00"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"type": "state", "states": {"hormon": {}}}, "did you mean hormone"),
        ({"type": "state", "states": {"hormone": {"levels": 1}}}, "not a state that Vagus wrote"),
        ({"type": "state", "states": {"dlc": {"x": []}}}, "not a state that Vagus wrote"),
        ({"type": "settings", "settings": {"hormone": {"mod": 1}}}, "did you mean mode"),
        ({"type": "settings", "settings": {"dlc": {"cards_dir": "x"}}}, "cannot set cards_dir"),
        ({"type": "settings", "settings": {}}, "needs a `stop`"),
        ({"type": "sleep", "until": "soon"}, "not a date"),
    ],
)
def test_a_wrong_line_of_a_life_is_refused_by_number(line, message):
    with pytest.raises(vagus.InputError, match=f"line 2: .*{message}"):
        simulate([AT | {"type": "prompt"}, AT | line])


def test_a_state_line_does_not_overwrite_a_stored_being():
    store = vagus.MemoryStore()
    simulate(
        [AT | {"type": "call", "tool": "sense_unresolved_weight", "args": {"add": "x"}}], store
    )
    with pytest.raises(vagus.InputError, match="would overwrite"):
        simulate([AT | {"type": "state", "states": {"unresolved_weight": {}}}], store)
    assert b'"title": "x"' in store.read("sensory/unresolved_weight.json")


def test_a_neutral_tone_is_the_same_whether_it_was_stored_or_left_out():
    rules = next(rules for rules in Graph(Setup()).rules if rules.name == "hormone")
    newborn = rules.codec.exact(rules.start(0.0))
    rows = map(json.loads, ('{"at": 1.0}', '{"at": 1.0, "tone": "neutral"}'))
    states = (rules.codec.from_exact(newborn | {"told_sessions": {"a": row}}) for row in rows)
    assert list(differences("", *map(rules.codec.exact, states))) == []
