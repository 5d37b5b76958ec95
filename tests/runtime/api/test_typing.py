import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import REPOSITORY


def test_a_users_program_type_checks_and_its_mistakes_do_not(tmp_path):
    # The four folders are one package only once installed, so they are laid out as in a wheel.
    sources = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "runtime", tmp_path / "vagus", ignore=sources)
    for folder in ("actors", "bus", "persistence"):
        shutil.copytree(REPOSITORY / folder, tmp_path / "vagus" / folder, ignore=sources)
    shutil.copy(Path(__file__).with_name("typed_use.py"), tmp_path)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "typed_use.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout
    assert (tmp_path / "vagus" / "py.typed").exists()
