"""State folders, habitats and exports of both releases open whole, and their past is as it was.

`release_2/record.py` wrote the fixtures with those releases.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
import trio

import vagus
from tests.release_2 import lives
from tests.release_2.record import END, OWN
from tests.support import vagus as command
from tests.support import vagus_json
from tests.test_release_1 import lost
from vagus.config.setup import Setup
from vagus.habitat.connecting import recorded_setup
from vagus.storage import editions
from vagus.testing import World

FIXTURES = Path(__file__).parent / "release_2"
FOLDERS = [(release, name) for release in ("7d67ff6", "c6f0112") for name in lives.PROFILES]


@pytest.fixture
def unpacked(tmp_path):
    """Gives a release's folder of that name, and what the release told of it."""

    def unpack(release, name):
        shutil.unpack_archive(FIXTURES / f"{release}.zip", tmp_path)
        return tmp_path / name, json.loads((tmp_path / "expected.json").read_bytes())[name]

    return unpack


def world_in(folder, at=END):
    return World(at, workspace=folder, store=vagus.FileStore(folder / ".dsh"))


def habitat_in(folder, at=END):
    return vagus.open_habitat(folder / "beings.db", config=folder / "vagus.toml", clock=lambda: at)


async def assert_same_past(being, told, moments=lives.MOMENTS):
    then = {key: why for key, why in told["causes"].items() if int(key.split()[-1]) in moments}
    bonds = any(key.startswith("affection") for key in then)
    now = await lives.causes(being, moments, bonds)
    for key, why in then.items():
        assert lost(why | {"causes": ...}, now[key] | {"causes": ...}, key) == []
        assert by_name(now[key]["causes"]) == {
            name: (pytest.approx(share, abs=1e-8), latest, count)
            for name, (share, latest, count) in by_name(why["causes"]).items()
        }, key


def by_name(causes):
    """The share, the latest time and the count. The releases summed fewer of the like events."""
    sums = {}
    for name, share, at, count in causes:
        before, latest, counted = sums.get(name, (0, at, 0))
        sums[name] = before + share, max(latest, at), counted + (count or 1)
    return sums


def keyframes(folder):
    files = sorted((folder / ".dsh/journal").glob("life-*"))
    return [json.loads(file.read_bytes().splitlines()[0])[1] for file in files]


def sql(folder, statement, *values):
    with closing(sqlite3.connect(folder / "beings.db")) as database, database:
        return database.execute(statement, values).fetchall()


@pytest.mark.parametrize(("release", "name"), FOLDERS)
async def test_a_state_folder_opens_whole_and_keeps_its_past(unpacked, release, name, caplog):
    folder, told = unpacked(release, name)
    for _ in range(2):  # The second opening reads what this release wrote.
        async with world_in(folder).open_being() as being:
            assert lost(told["contents"], await lives.contents(being)) == []
    world = world_in(folder, END + timedelta(hours=3))
    async with world.open_being() as being:
        await being.emit(vagus.UserMessage("hello again", speaker="mei"), vagus.ToolResult(False))
        await assert_same_past(being, told)
    assert not caplog.text


@pytest.mark.parametrize(("release", "name"), FOLDERS)
def test_replay_finds_no_damage_before_or_after_the_upgrade(unpacked, release, name):
    async def go_on():
        world = world_in(folder, END + timedelta(hours=3 + resumed))
        async with world.open_being() as being:
            await being.emit(vagus.UserMessage("thank you", speaker="mei"))
            await world.advance(minutes=30)

    folder, _ = unpacked(release, name)
    for resumed in (0, 1):
        found = vagus_json("replay", "--workspace", folder)
        assert (found["confirmed"], found["damaged"]) == (True, False)
        assert len(found["resumed"]) == resumed
        assert all("earlier release" in note for note in found["notes"])
        trio.run(go_on)


@pytest.mark.parametrize("name", lives.PROFILES)
async def test_a_habitat_opens_whole_and_its_sleepers_keep_their_past(unpacked, name, caplog):
    folder, beings = unpacked("c6f0112", f"{name}-habitat")
    async with habitat_in(folder) as habitat:
        assert await habitat.ids() == sorted(OWN)
        for being_id, told in beings.items():
            being = habitat.being(being_id)
            assert await habitat.settings(being_id) == told["settings"]
            assert lost(told["contents"], await lives.contents(being)) == []
            await assert_same_past(being, told, lives.MOMENTS[-1:])
            await being.nudge()  # a write that leaves no record
    async with habitat_in(folder, END + timedelta(hours=3)) as habitat:
        for being_id, told in beings.items():
            await habitat.being(being_id).emit(vagus.UserMessage("hello again", speaker="mei"))
            await assert_same_past(habitat.being(being_id), told)
    assert not caplog.text


@pytest.mark.parametrize("name", lives.PROFILES)
@pytest.mark.parametrize("being", OWN)
def test_replay_confirms_a_habitats_being(unpacked, name, being):
    async def go_on():
        async with habitat_in(folder) as habitat:
            await habitat.being(being).nudge()  # a write that leaves no record
            await habitat.being(being).emit(vagus.ToolResult(False))

    folder, _ = unpacked("c6f0112", f"{name}-habitat")
    for resumed in (False, True):
        found = vagus_json("replay", "--habitat", folder / "beings.db", "--being", being)
        assert bool(found["resumed"]) >= resumed
        assert (found["confirmed"], found["damaged"]) == (True, False)
        trio.run(go_on)


async def test_own_settings_stay_and_the_new_defaults_hold_from_then_on(unpacked):
    folder, _ = unpacked("c6f0112", "plain-habitat")
    async with habitat_in(folder, END + timedelta(days=9)) as habitat:
        being = habitat.being("own")
        await being.emit(vagus.UserMessage("you're useless"), vagus.ToolResult(False))
        shares = {cause.cause: cause.share for cause in (await being.why("cortisol")).causes}
    today = Setup().settings.tables["hormone"].error_cortisol
    assert (shares["blame"], shares["a tool failed"]) == pytest.approx((0.2, today))


@pytest.mark.parametrize("name", lives.PROFILES)
async def test_a_damaged_row_is_rebuilt_under_the_settings_that_it_had(unpacked, name):
    folder, beings = unpacked("c6f0112", f"{name}-habitat")
    sql(folder, "UPDATE vagus_beings SET state = ?", b"damaged")
    async with habitat_in(folder) as habitat:
        for being_id, told in beings.items():
            assert lost(told["contents"], await lives.contents(habitat.being(being_id))) == []


@pytest.mark.parametrize("by", ["c6f0112", "this release"])
async def test_an_export_keeps_its_past_and_goes_on_in_a_file_of_its_own(unpacked, by):
    folder, beings = unpacked("c6f0112", "plain-habitat")
    async with habitat_in(folder) as habitat:
        old = (folder / "usual.zip").read_bytes()
        await habitat.import_("copy", old if by == "c6f0112" else await habitat.export("usual"))
        being, told = habitat.being("copy"), beings["usual"]
        assert lost(told["contents"]["memory"], (await lives.contents(being))["memory"]) == []
        await assert_same_past(being, told, lives.MOMENTS[:-1])
        await being.emit(vagus.ToolResult(False))
    assert vagus_json("replay", "--habitat", folder / "beings.db", "--being", "copy")["confirmed"]


@pytest.mark.parametrize("release", ["7d67ff6", "c6f0112"])
def test_an_exported_scenario_still_arrives_at_the_stored_state(unpacked, release, tmp_path):
    folder, _ = unpacked(release, "plain")
    done = command("simulate", "plain.jsonl", "--state-dir", tmp_path / "again", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    then, now = (
        json.loads((root / "hormone/state.json").read_bytes())["exact"]["levels"]
        for root in (folder / ".dsh", tmp_path / "again")
    )
    assert lost(then, now) == []


async def test_commands_go_by_the_defaults_of_the_release_that_the_workers_run(unpacked):
    def seen():
        setup = recorded_setup(str(folder / "beings.db"))
        own = setup.but(profile="companion")
        return [one.settings.tables["hormone"].habituation for one in (setup, own)]

    folder, _ = unpacked("c6f0112", "plain-habitat")
    assert seen() == [0, 0.5]
    async with habitat_in(folder):
        today = [Setup(given).settings for given in ({}, {"profile": "companion"})]
        assert seen() == [settings.tables["hormone"].habituation for settings in today]


async def test_a_setting_that_no_longer_exists_is_passed_over(unpacked, monkeypatch, caplog):
    folder, beings = unpacked("c6f0112", "plain-habitat")
    monkeypatch.setattr(editions, "_retired", lambda: {"hormone": {"gone_cortisols"}})
    sql(folder, "UPDATE vagus_beings SET settings = replace(settings, '{\"blame', ?)",
        '{"gone_cortisols":1,"blame')  # fmt: skip
    sql(folder, "UPDATE vagus_habitat SET settings = replace(settings, 'history_rows', ?)",
        'gone_cortisols":1,"history_rows')  # fmt: skip
    async with habitat_in(folder) as habitat:
        assert lost(beings["own"]["contents"], await lives.contents(habitat.being("own"))) == []

    workspace = folder.with_name("coder")
    for file in (workspace / ".dsh/journal").glob("life-*"):
        file.write_bytes(file.read_bytes().replace(b'"turn_cost"', b'"gone":1,"turn_cost"'))
    assert "gone" in keyframes(workspace)[0]["settings"]["hormone"]
    assert vagus_json("replay", "--workspace", workspace)["confirmed"]
    assert not caplog.text


@pytest.mark.parametrize("is_listed", [True, False])
def test_only_a_rule_that_has_changed_may_lead_elsewhere(unpacked, monkeypatch, is_listed):
    folder, _ = unpacked("c6f0112", "plain")
    path = folder / ".dsh/sensory/silence_gate.json"
    path.write_bytes(path.read_bytes().replace(b'"retries": 0', b'"retries": 1'))
    if is_listed:
        monkeypatch.setitem(editions.CHANGED, editions.EDITION + 1, ("silence_gate.retries",))
    done = command("replay", "--workspace", folder)
    assert done.returncode == (0 if is_listed else 1)
    assert ("silence_gate.retries have changed since" in done.stdout) == is_listed


async def test_a_keyframe_has_every_setting(tmp_path):
    async with world_in(tmp_path).open_being():
        pass
    (keyframe,) = keyframes(tmp_path)
    today = json.loads(json.dumps(Setup().settings.full()))
    for table in ("affect_core", "need_tension", "silence_gate", "bond"):
        assert keyframe["settings"][table] == today[table]
    assert keyframe["settings"]["hormone"].keys() == today["hormone"].keys() - {"debug"}


def test_every_setting_has_a_value_for_old_data():
    """A new one goes into `editions.ADDED`."""
    early, today = editions.early_defaults().values, Setup().settings.full()
    tables = (name for name, table in today.items() if isinstance(table, dict))
    assert [(n, key) for n in tables for key in today[n].keys() - early.get(n, {})] == []
    for profile in ({}, *editions.early_defaults().profiles.values()):
        Setup(editions.without_retired(editions.completed(profile)))


async def test_a_sleeper_that_is_due_is_judged_by_todays_manners(unpacked):
    folder, _ = unpacked("c6f0112", "plain-habitat")
    now, days = [END], []
    config = folder / "vagus.toml"
    async with vagus.open_habitat(folder / "beings.db", config=config, clock=lambda: now[0]) as h:
        while now[0] < END + timedelta(days=2):
            now[0] += timedelta(minutes=5)
            days += [urge.at.date() for urge in await h.take_urges() if urge.being_id == "usual"]
    assert days
    assert len(days) == len(set(days))


async def test_a_habitats_sleepers_lose_their_journal_on_time_and_nothing_else(unpacked):
    folder, beings = unpacked("c6f0112", "plain-habitat")
    journal = "SELECT DISTINCT path FROM vagus_files WHERE path LIKE 'journal/life%'"
    before = sql(folder, journal)
    async with habitat_in(folder, END + timedelta(days=400)) as habitat:
        asleep = [await lives.contents(habitat.being(name)) for name in beings]
        await habitat.check()
        assert before and not set(before) & set(sql(folder, journal))
        assert lost(asleep, [await lives.contents(habitat.being(name)) for name in beings]) == []
