"""The wheel, built from a copy of the checkout as an installer would build it."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import REPOSITORY

FOLDERS = {
    "runtime": "vagus",
    "actors": "vagus/actors",
    "bus": "vagus/bus",
    "persistence": "vagus/persistence",
}
BUILD = "import setuptools.build_meta as backend; backend.build_wheel('dist')"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for name in (*FOLDERS, "tests", "bench"):
        shutil.copytree(
            REPOSITORY / name, copy / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    pytest.importorskip("setuptools", minversion="77")
    done = subprocess.run([sys.executable, "-c", BUILD], cwd=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as archive:
        yield archive


def test_it_holds_every_source_file_under_vagus_and_nothing_else(source, wheel):
    wanted = {
        f"{package}/{file.relative_to(source / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted
    assert {"vagus/py.typed", "vagus/config/profiles/coder.toml"} <= wanted


def test_it_runs_away_from_the_checkout_with_a_profile_and_the_bundled_card(wheel, workspace):
    wheel.extractall(site := workspace.parent / "site")
    (workspace / "vagus.toml").write_text('profile = "coder"\n[dlc]\ncards_dir = "bundled"\n')
    # With -S no editable install is seen, so `vagus` can only be the wheel's.
    libraries = [p for p in sys.path if Path(p).name in ("site-packages", "dist-packages")]
    path = os.pathsep.join([str(site), *libraries])
    command = [sys.executable, "-S", "-m", "vagus", "call", "dlc_get_state"]
    printed = subprocess.check_output(command, cwd=workspace, env=os.environ | {"PYTHONPATH": path})
    assert b'"card_id": "ember"' in printed
    (entry_points,) = site.glob("*.dist-info/entry_points.txt")
    assert "vagus = vagus.cli:main" in entry_points.read_text()
