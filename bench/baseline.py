"""The first release, installed from git in an environment of its own, to compare with."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMIT = "7d67ff6"
REPOSITORY = Path(__file__).parent.parent


def python():
    """Its interpreter. `VAGUS_BASELINE` names an environment that has it already."""
    folder = Path(os.environ.get("VAGUS_BASELINE") or REPOSITORY / ".venv" / COMMIT)
    if not (folder / "bin" / "vagus").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "vagus.tar.gz")
            archive = ["git", "archive", "--prefix=vagus/", "--output", source, COMMIT]
            subprocess.run(archive, cwd=REPOSITORY, check=True)
            install = [folder / "bin" / "pip", "install", "--quiet", "--disable-pip-version-check"]
            subprocess.run([*install, f"{source}[report]"], check=True)
    return folder / "bin" / "python"
