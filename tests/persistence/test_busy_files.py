import os

from vagus import FileStore
from vagus.persistence import disk
from vagus.persistence.holder import read_holder


def test_a_file_that_windows_holds_open_for_a_moment_is_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError()] * 3, os.replace

    def replace_as_on_windows(draft, target):
        if refusals:
            raise refusals.pop()
        replace(draft, target)

    monkeypatch.setattr(disk, "RENAME_RETRIES", 50)
    monkeypatch.setattr(os, "replace", replace_as_on_windows)
    store = FileStore(tmp_path / "state")
    store.acquire()
    assert not refusals
    assert read_holder(store.root)["pid"] == os.getpid()
    store.release()
