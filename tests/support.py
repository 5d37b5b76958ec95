"""Runs the real command, in this process or in one of its own."""

import io
import json
import logging
import os
import re
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

import trio

from vagus.cli.group import run

REPOSITORY = Path(__file__).parent.parent
SHARED = REPOSITORY.parent / "shared"
COMMAND = [sys.executable, "-m", "vagus"]
# These own the signals or the file descriptors of their process.
NEED_A_PROCESS = ("run", "watch", "mcp", "hook")


def vagus(*arguments, input="", cwd=None, env=None, process=False):
    """The finished command, with its output as text.

    It runs in this process, which saves the half second that Python takes to start. Ask for a
    `process` where that is the subject. An async test gets one too, as trio does not nest.
    """
    words = list(map(str, arguments))
    if process or trio.lowlevel.in_trio_run() or (words and words[0] in NEED_A_PROCESS):
        options = {"input": input, "cwd": cwd, "env": env, "encoding": "utf-8", "timeout": 120}
        return subprocess.run([*COMMAND, *words], capture_output=True, **options)
    with _as_a_new_process(input, cwd, env) as streams:
        status = run(words)
    return subprocess.CompletedProcess(words, status, *map(_text_of, streams))


@contextmanager
def _as_a_new_process(input, cwd, env):
    """Gives stdout and stderr. Whatever the command changes of its process is put back."""
    stdin = io.TextIOWrapper(io.BytesIO(input.encode()), "utf-8")
    stdout = io.TextIOWrapper(io.BytesIO(), "utf-8")
    stderr = io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace")
    with (
        chdir(cwd or "."),
        patch.dict(os.environ, env or {}, clear=env is not None),
        patch.multiple(sys, stdin=stdin, stdout=stdout, stderr=stderr),
        patch.multiple(logging.getLogger("vagus"), handlers=[], propagate=False),
    ):
        yield stdout, stderr


def _text_of(stream):
    stream.flush()
    return stream.buffer.getvalue().decode().replace(os.linesep, "\n")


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
