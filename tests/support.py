"""Runs the real command in a real process."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
SHARED = REPOSITORY.parent / "shared"
COMMAND = [sys.executable, "-m", "vagus"]


def vagus(*arguments, **options):
    """The finished process, with its output as text."""
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)


def vagus_json(*arguments, **options):
    done = vagus(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(done):
    """The message of a command that must have failed in a line or two."""
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    assert 1 <= len(done.stderr.splitlines()) <= 2, done.stderr
    return done.stderr


@contextmanager
def running(workspace, *arguments):
    """A `vagus run --json` that has subscribed to its being."""
    command = [*COMMAND, "run", "--json", "--workspace", str(workspace), *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        try:
            assert any("living in" in line for line in process.stderr)
            yield process
        finally:
            process.kill()


def examples(page, language="python"):
    """The code blocks of a page of the manual."""
    text = (REPOSITORY / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
