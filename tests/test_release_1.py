"""The state that release 7d67ff6 stored opens whole. It wrote the fixtures in `release_1/`."""

import json
import shutil
from pathlib import Path

import pytest

import vagus
from tests.release_1.contents import contents
from tests.support import vagus as command
from tests.support import vagus_json
from vagus.history.timeline import Timeline
from vagus.testing import World

FIXTURES = Path(__file__).parent / "release_1"
STORED = json.loads((FIXTURES / "contents.json").read_bytes())


def lost(then, now, path=""):
    """What a JSON value had, and has no longer. Objects may have gained keys."""
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        then, now = dict(enumerate(then)), dict(enumerate(now))
    if isinstance(then, dict) and isinstance(now, dict):
        return [at for key in then for at in lost(then[key], now.get(key, ...), f"{path}/{key}")]
    return [] if then == now else [f"{path}: {then!r} is now {now!r}"]


async def test_every_setting_is_taken(tmp_path, caplog):
    shutil.copy(FIXTURES / "every_setting.toml", tmp_path / "vagus.toml")
    async with World(workspace=tmp_path).open_being() as being:
        assert being.cards == ["ember"]
    assert not caplog.text


@pytest.fixture
def world(tmp_path):
    """At the instant at which that release closed the being of `tmp_path`."""
    shutil.copytree(FIXTURES / "workspace", tmp_path, dirs_exist_ok=True)
    return World(STORED["at"], workspace=tmp_path, store=vagus.FileStore(tmp_path / "state"))


async def test_its_state_opens_whole_and_stays_whole(world, caplog):
    for _ in range(2):  # The second opening reads what this release wrote.
        async with world.open_being() as being:
            assert lost(STORED["contents"], await contents(being)) == []
    assert not caplog.text


def test_replay_confirms_its_journal(world, tmp_path):
    found = vagus_json("replay", "--workspace", tmp_path)
    assert (found["confirmed"], found["resumed"], found["notes"]) == (True, [], [])
    assert (found["start"], found["end"]) == ("2026-03-02T19:00:07+01:00", STORED["at"])


async def test_replay_confirms_a_journal_that_both_releases_wrote(world, tmp_path):
    await world.advance(days=1)
    async with world.open_being() as being:
        await being.emit(vagus.UserMessage("good evening"))
        assert (await being.card().execute("/use chestnut")).error is None
        await world.advance(minutes=10)
    found = vagus_json("replay", "--workspace", tmp_path)
    assert (found["confirmed"], found["notes"]) == (True, [])
    assert (found["start"], found["end"]) == ("2026-03-02T19:00:07+01:00", world.now.isoformat())


@pytest.fixture
def killed(tmp_path):
    """A life that today's rules would have led elsewhere: see `record_killed.py`."""
    return shutil.copytree(FIXTURES / "killed", tmp_path / "killed")


def test_replay_goes_by_the_rules_of_that_release(killed):
    found = vagus_json("replay", "--workspace", killed)
    assert (found["confirmed"], found["checkpoints"], found["notes"]) == (True, 1, [])


def test_replay_still_finds_a_change_in_its_files(killed):
    path = killed / "state/sensory/silence_gate.json"
    path.write_text(path.read_text("utf-8").replace('"delivered": false', '"delivered": true'))
    done = command("replay", "--workspace", killed, "--json")
    assert json.loads(done.stdout)["difference"]["place"] == "silence_gate.delivered"


async def test_its_history_keeps_its_urges_and_the_new_rules_hold_from_then_on(killed):
    store = vagus.FileStore(killed / "state")
    config = vagus.Config(profile="dsh", timezone="UTC", state_dir="state")
    world = World("2026-03-03 15:05", config=config, workspace=killed, store=store)
    upgraded = world.now.timestamp()
    async with world.open_being() as being, being.subscribe("urge") as urges:
        for _ in range(30):
            await world.advance(hours=1)
            for _ in urges.drain():
                await being.emit(vagus.UrgeUndelivered())
    marks = Timeline(upgraded - 31 * 3_600, world.now.timestamp()).live(store).marks
    before = [mark.at < upgraded for mark in marks if mark.kind == "urge"]
    assert (before.count(True), before.count(False)) == (10, 3)
    assert vagus_json("replay", "--workspace", killed)["confirmed"]
