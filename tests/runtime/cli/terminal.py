"""The real command in a real pseudo-terminal, and what a person would see there."""

import os
import time
from contextlib import contextmanager, suppress

import pytest

from tests.support import COMMAND

pexpect = pytest.importorskip("pexpect")
pyte = pytest.importorskip("pyte")
termios = pytest.importorskip("termios")


class Terminal:
    def __init__(self, child):
        self.child, self.output = child, ""
        self.screen = pyte.Screen(80, 24)
        self.screen.write_process_input = child.send
        self._stream = pyte.Stream(self.screen)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def read(self):
        with suppress(pexpect.TIMEOUT):
            while True:
                data = self.child.read_nonblocking(65_536, timeout=0.1)
                self.output += data
                self._stream.feed(data)

    def see(self, *texts):
        give_up = time.monotonic() + 60
        while not all(text in self.text for text in texts):
            assert time.monotonic() < give_up, f"{texts} never showed:\n{self.text}"
            try:
                self.read()
            except pexpect.EOF:
                pytest.fail(f"it ended before {texts} showed:\n{self.output[-2000:]}")

    def finish(self):
        """The exit status, once it has left the terminal as it found it."""
        self.child.expect(pexpect.EOF, timeout=60)
        self.output += self.child.before
        modes = termios.tcgetattr(self.child.child_fd)[3]
        assert modes & termios.ECHO and modes & termios.ICANON
        assert "Traceback" not in self.output, self.output[-2000:]
        return self.child.wait()


@contextmanager
def terminal(*arguments, **variables):
    inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS", "LINES")}
    env = inherited | {"TERM": "xterm-256color"} | variables
    words = [*COMMAND[1:], *map(str, arguments)]
    child = pexpect.spawn(COMMAND[0], words, env=env, dimensions=(24, 80), encoding="utf-8")
    try:
        yield Terminal(child)
    finally:
        child.close(force=True)
