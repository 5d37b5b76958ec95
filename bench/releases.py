"""Installs an earlier release, for a benchmark to race."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def release(name):
    """The environment in which Python imports that release of Vagus."""
    with tempfile.TemporaryDirectory() as folder:
        if not Path(name, "vagus").is_dir():
            archive = ["git", "archive", "--prefix=vagus/", "-o", f"{folder}/vagus.tar.gz", name]
            subprocess.run(archive, cwd=Path(__file__).parents[1], check=True)
            install = ["pip", "install", "-q", "-t", folder, f"{folder}/vagus.tar.gz"]
            subprocess.run([sys.executable, "-m", *install], check=True)
            name = folder
        yield os.environ | {"PYTHONPATH": name}
