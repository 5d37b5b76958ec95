"""Runs the real command, in this process or in one of its own."""

import json
import logging
import os
import re
import subprocess
import sys
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from unittest.mock import patch

import pytest
import trio

from vagus.actors.wiring import BUILT_IN
from vagus.cli import main

REPOSITORY = Path(__file__).parent.parent
SHARED = REPOSITORY.parent / "shared"
COMMAND = [sys.executable, "-m", "vagus"]
ACTORS = {route.rules.name: route.rules for route in BUILT_IN}
# These go on until their process is stopped.
NEED_A_PROCESS = ("run", "watch", "mcp")


def vagus(*arguments, input="", cwd=None, env=None, process=False):
    """The finished command, with its output as text.

    It runs in this process, which saves the half second that Python takes to start. Ask for a
    `process` where that is the subject. An async test gets one too, as trio does not nest.
    """
    words = list(map(str, arguments))
    if process or trio.lowlevel.in_trio_run() or (words and words[0] in NEED_A_PROCESS):
        options = {"input": input, "cwd": cwd, "env": env, "encoding": "utf-8", "timeout": 120}
        return subprocess.run([*COMMAND, *words], capture_output=True, **options)
    with (
        _standard_streams(input) as written,
        chdir(cwd or "."),
        patch.dict(os.environ, env or {}, clear=env is not None),
        patch.object(sys, "argv", ["vagus", *words]),
        patch.multiple(logging.getLogger("vagus"), handlers=[], propagate=False),
        pytest.raises(SystemExit) as leaving,
    ):
        main()
    return subprocess.CompletedProcess(words, leaving.value.code, *written)


@contextmanager
def _standard_streams(input):
    """Puts files behind them, as some commands use the descriptors. Gives what was written."""
    written = []
    with ExitStack() as stack:
        files = [stack.enter_context(TemporaryFile("w+", encoding="utf-8")) for _ in range(3)]
        files[0].write(input)
        files[0].seek(0)
        for descriptor, file in enumerate(files):
            saved = os.dup(descriptor)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, descriptor)
            os.dup2(file.fileno(), descriptor)
        files[2].reconfigure(errors="backslashreplace")
        with patch.multiple(sys, stdin=files[0], stdout=files[1], stderr=files[2]):
            yield written
        for file in files[1:]:
            file.seek(0)
            written.append(file.read())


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


def driver_of(being):
    """What runs an open being. Tests go behind the API through this alone."""
    return being._runner.driver


def examples(page, language="python"):
    """The code blocks of a page of the manual."""
    text = (REPOSITORY / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
