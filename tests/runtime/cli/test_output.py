"""The files that commands write are whole or untouched, and keep users' words private."""

import json
import os
import subprocess

import pytest

from tests.support import COMMAND, refusal, vagus
from vagus import UserMessage, blocking

resource = pytest.importorskip("resource")

writers = pytest.mark.parametrize(
    "command", [("card", "export"), ("report", "--output"), ("replay", "--output")], ids=" ".join
)


@pytest.fixture
def lived(workspace):
    """A workspace whose being is held here, so that a command need write no state."""
    with blocking.open_being(workspace) as being:
        being.emit(UserMessage("thanks"))
        being.card().backups()  # brings the files up to date
        yield workspace


def on_a_full_disk(*arguments, cwd):
    """No file of the command's can grow past 40 bytes."""
    return subprocess.run(
        [*COMMAND, *arguments],
        cwd=cwd,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40)),
    )


@writers
def test_a_full_disk_leaves_the_old_file_whole_and_is_named(lived, command):
    (lived / "out").mkdir()
    (old := lived / "out/good").write_text("the good one")
    done = on_a_full_disk(*command, "out/good", cwd=lived)
    assert old.read_text() == "the good one"
    assert list(old.parent.iterdir()) == [old]
    assert done.returncode == 1
    assert "cannot write out/good: File too large; it was left as it is" in done.stderr


@pytest.mark.parametrize(
    ("command", "named"), [(["init"], "vagus.toml"), (["card", "new", "pets/cat"], "card.json")]
)
def test_a_full_disk_leaves_no_stump_in_the_way_of_the_next_try(tmp_path, command, named):
    done = on_a_full_disk(*command, cwd=tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert f"{named}: File too large" in refusal(done)
    assert vagus(*command, cwd=tmp_path).returncode == 0


@writers
def test_it_is_private_even_in_place_of_a_public_file_behind_a_link(lived, command):
    (target := lived / "target").write_text("old")
    target.chmod(0o644)
    (lived / "link").symlink_to(target)
    for name in ("new", "link"):
        assert vagus(*command, name, cwd=lived).returncode == 0
        assert (lived / name).stat().st_mode & 0o777 == 0o600
    assert (lived / "link").is_symlink() and len(target.read_text()) > 100


def test_standard_output_by_its_name_is_written_to_and_not_replaced(lived):
    (log := lived / "log").write_text("earlier\n")
    with log.open("a") as file:
        command = [*COMMAND, "report", "-o", "/dev/stdout"]
        subprocess.run(command, cwd=lived, stdout=file, check=True, timeout=120)
    assert log.read_text().lower().startswith("earlier\n<!doctype html>")


def test_a_tilde_is_the_home_folder(lived):
    done = vagus("card", "export", "~/cat.json", cwd=lived, env=os.environ | {"HOME": str(lived)})
    assert done.returncode == 0
    assert "entities" in json.loads((lived / "cat.json").read_text())
