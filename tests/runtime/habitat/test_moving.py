"""Between a state folder and a habitat."""

import io
import json
import shutil
import zipfile

import pytest

import vagus
from tests.runtime.habitat.support import BLAME, EMBER, PRAISE, Clock, opened, received, rows
from tests.support import REPOSITORY, vagus_json
from vagus import InputError, LockedError, VagusError
from vagus.actors.locale import HOUR
from vagus.blocking import open_being
from vagus.habitat.configurations import DEFAULTS

SETTINGS = {"profile": "companion", "timezone": "UTC", "dlc": EMBER}
CONFIG = vagus.Config(**SETTINGS, **DEFAULTS)  # as in a habitat


def live(being, clock):
    for command in ("/pet", "/market", "/confide the key is under the mat"):
        being.emit(PRAISE, BLAME, key=command)
        being.card().execute(command)
        being.call("sense_unresolved_weight", {"add": command})
        clock.now += HOUR
    being.card().backup()


def whole(being):
    card, snapshot = being.card(), being.snapshot().as_dict()
    being.emit(BLAME, key="/pet")  # a repeat
    assert being.snapshot().as_dict() == snapshot
    snapshot["need_tension"] = snapshot["need_tension"]["connection"]  # a start begins a new tally
    memory = card.memory.recall(), card.memory.state_log(), card.backups()
    return snapshot, card.state(), card.inventory(), memory, being.why("cortisol").value


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return buffer.getvalue()


def files_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_folder_goes_in_and_comes_out_whole(habitat_url, tmp_path):
    (workspace := tmp_path / "workspace").mkdir()
    with open_being(workspace, config=CONFIG, clock=(clock := Clock())) as being:
        live(being, clock)
        before = whole(being)
        with opened(habitat_url) as habitat, pytest.raises(LockedError):
            habitat.import_("a", workspace / ".dsh")
    with opened(habitat_url, clock, **SETTINGS) as habitat:
        habitat.import_("a", workspace / ".dsh")
        assert whole(habitat.being("a")) == before
        clock.now += 5 * HOUR
        habitat.being("a").card().execute("/feed")
        after, export = habitat.being("a").snapshot().hormone, habitat.export("a")
    shutil.rmtree(workspace / ".dsh")
    zipfile.ZipFile(io.BytesIO(export)).extractall(workspace / ".dsh")
    with open_being(workspace, config=CONFIG, clock=clock) as being:
        assert (being.snapshot().hormone, being.card().backups()) == (after, before[3][2])
    (workspace / "vagus.toml").write_text('profile = "companion"\ndlc.cards_dir = "bundled"')
    replayed = vagus_json("replay", "--workspace", workspace)
    assert (replayed["confirmed"], replayed["resumed"]) == (True, [])


def test_a_threshold_that_nobody_heard_is_told_and_the_journal_goes_on(habitat_url, tmp_path):
    clock = Clock()
    for _ in range(2):  # Ember grows cold and hungry in between.
        with open_being(tmp_path, config=CONFIG, clock=clock) as being:
            being.emit(PRAISE)
        clock.now += 30 * HOUR
    with opened(habitat_url, clock, **SETTINGS) as habitat, habitat.subscribe("dlc/*") as changes:
        habitat.import_("a", tmp_path / ".dsh")
        assert "threshold.hungry" in received(changes, 1)[0].narrative_ids
        habitat.being("a").card().execute("/feed")
    replayed = vagus_json("replay", "--habitat", habitat_url, "--being", "a")
    assert (replayed["confirmed"], replayed["resumed"]) == (True, [])


def test_an_import_takes_the_place_of_a_being_and_brings_its_settings(habitat_url):
    with opened(habitat_url, clock := Clock(), **SETTINGS) as habitat:
        habitat.configure("a", language="zh")
        live(habitat.being("a"), clock)
        habitat.being("a").emit(vagus.Usage(1))
        habitat.being("b").card().memory.record("user", "not a's")
        in_a_folder = {f".dsh/{path}": data for path, data in files_of(habitat.export("a")).items()}
        habitat.import_("b", zip_of(in_a_folder | {"__MACOSX/.dsh/._x": b""}))
        assert whole(habitat.being("b")) == whole(habitat.being("a"))


def test_the_state_of_a_card_that_is_not_in_play_is_kept_for_it(habitat_url):
    with opened(habitat_url, dlc=EMBER) as habitat:
        habitat.being("a").card().execute("/pet")
        as_files = habitat.export("a")
    with opened(habitat_url) as habitat:
        habitat.import_("b", habitat.export("a"))
        habitat.import_("c", as_files)
        for name in "abc":
            habitat.being(name).emit(PRAISE)
    with opened(habitat_url, dlc=EMBER) as habitat:
        states = [habitat.being(name).card().state()["ember"]["channels"] for name in "abc"]
    assert [channels["trust"] for channels in states] == [16, 16, 16]


def test_a_folder_of_release_1_goes_in(habitat_url, tmp_path):
    shutil.copytree(REPOSITORY / "tests/release_1/workspace/state", folder := tmp_path / "state")
    with opened(habitat_url, **SETTINGS) as habitat:
        habitat.import_("a", folder)
        items = habitat.being("a").snapshot().unresolved_weight
        assert (items.unresolved_items[0].title, items.resolved_count) == ("the interview", 1)
        assert habitat.being("a").card().memory.recall().chatlog


def newer(files):
    document = json.loads(files["sensory/face.json"]) | {"version": 99}
    return zip_of(files | {"sensory/face.json": json.dumps(document)})


def swollen(files):
    return zip_of(files | {"cards/a/MEMORY/zeros": bytes(2**21)})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda files: zip_of(files)[:-40], "not a whole zip"),
        (lambda files: zip_of(files)[200:], "not a whole zip"),
        (lambda files: b"", "not a whole zip"),
        (lambda files: zip_of(files | {"sensory/../../x": b""}), "leaves its folder"),
        (lambda files: zip_of(files | {"/etc/x": b""}), "leaves its folder"),
        (lambda files: zip_of({"photo.jpg": b""}), "state folder"),
        (lambda files: zip_of(files, zipfile.ZIP_BZIP2), "deflated"),
        (lambda files: zip_of(files | {"habitat.json": '{"senses": ["os:x"]}'}), "whole habitat"),
        (newer, "format 99"),
        (swollen, "more than"),
        (lambda files: "no/such/folder", "not a state folder"),
        (lambda files: 7, "not int"),
    ],
)
def test_a_bad_import_is_refused_and_changes_nothing(habitat_url, monkeypatch, spoil, cause):
    monkeypatch.setattr("vagus.bus.limits.EXPORT_BYTES", 2**20)
    with opened(habitat_url) as habitat:
        habitat.being("a").emit(PRAISE)
        source, before = spoil(files_of(habitat.export("a"))), rows(habitat_url)
        for name in "ab":
            with pytest.raises(VagusError if spoil is newer else InputError, match=cause):
                habitat.import_(name, source)
    assert rows(habitat_url) == before
