"""Both stores keep the `Store` protocol, and the file store what it adds."""

import os
import shutil
import stat
import sys

import pytest

from tests.persistence.disks import Disk
from vagus import FileStore, LockedError, MemoryStore
from vagus.persistence.file_store import claim_of

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions and links")


@pytest.fixture
def files(tmp_path):
    (store := FileStore(tmp_path / "state")).acquire()
    yield store
    store.release()


@pytest.fixture(params=["files", "memory"])
def store(request):
    return MemoryStore() if request.param == "memory" else request.getfixturevalue("files")


def test_what_is_missing_reads_as_none(store):
    store.delete("a/b")
    assert (store.read("a/b"), store.size("a/b"), store.names("a")) == (None, None, [])


def test_writing_appending_and_deleting(store):
    store.write("a/z", b"old")
    store.write("a/z", b"one")
    store.append("a/z", b" two")
    store.append("a/deeper/y", b"")
    store.append("a/b", b"x")
    store.sync()
    assert (store.read("a/z"), store.read("a/z", 4), store.size("a/z")) == (b"one two", b"two", 7)
    assert store.names("a") == ["b", "z"]
    store.delete("a/b")
    assert store.names("a") == ["z"]


@pytest.mark.parametrize("method", ["write", "append"])
def test_a_short_write_leaves_the_file_as_it_was(files, method, monkeypatch):
    files.write("a/b", b"before")
    monkeypatch.setattr("vagus.persistence.disk.os", disk := Disk())
    disk.fail("a short write", only=["write"])
    with pytest.raises(OSError, match=r"No space left on device: '.*b'"):
        getattr(files, method)("a/b", b"something longer")
    assert (files.read("a/b"), files.names("a")) == (b"before", ["b"])


@posix_only
def test_the_file_and_every_new_folder_above_it_are_synced(files, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino))
    files.write("a/b/c", b"x")
    files.append("d/log", b"x")
    assert (files.root / "d/log").stat().st_ino not in synced
    files.sync()
    paths = (".", "a", "a/b", "a/b/c", "d", "d/log")
    assert synced == {(files.root / path).stat().st_ino for path in paths}


def test_a_sync_that_failed_is_owed(files, monkeypatch):
    monkeypatch.setattr("vagus.persistence.disk.os", disk := Disk())
    files.append("log", b"x")
    disk.fail("an I/O error", only=["fsync"])
    for _ in range(2):
        with pytest.raises(OSError, match="Input/output"):
            files.sync()


@posix_only
def test_only_the_owner_can_read(files):
    files.write("a/b/c", b"x")
    files.append("a/log", b"x")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (files.root, *files.root.rglob("*"))}
    assert modes == {0o600, 0o700}


@posix_only
def test_a_link_does_not_lead_out_of_a_mounted_card(files, tmp_path):
    (card := tmp_path / "card").mkdir()
    (card / "state").symlink_to(tmp_path)
    with pytest.raises(OSError, match="leads out of the card"):
        claim_of(files).mounts.mount({"cards/x/": card})
    (card / "state").rename(card / "MEMORY")
    claim_of(files).mounts.mount({"cards/x/": card})
    with pytest.raises(OSError, match="leads out of the card"):
        files.write("cards/x/MEMORY/a.jsonl", b"{}")


@posix_only
def test_a_holder_whose_folder_went_to_another_leaves_that_ones_lock_alone(files):
    shutil.rmtree(files.root)
    (other := FileStore(files.root)).acquire()
    assert claim_of(files).vanished
    files.release()
    assert not claim_of(other).vanished
    with pytest.raises(LockedError, match=str(os.getpid())):
        files.acquire()
    other.release()
