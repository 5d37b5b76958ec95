import os
import tempfile
from pathlib import Path

import pytest

from bench.soak import tally
from tests.persistence.disks import Disk
from vagus.live import checkpointer


@pytest.fixture
def home():
    """A workspace with the tally card. These tests replace thousands of files, so tmpfs is best."""
    tmpfs = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=tmpfs) as folder:
        yield tally.furnish(Path(folder, "workspace").resolve())


@pytest.fixture(autouse=True)
def no_checkpoint_unasked(monkeypatch):
    """Checkpoints wait on real time, which would make it a matter of luck what a crash leaves."""
    monkeypatch.setattr(checkpointer, "DELAY", 3_600)


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    monkeypatch.setattr("vagus.persistence.disk.os", disk := Disk())
    return disk
