"""A real `vagus serve` on a free port of this machine, for the tests and the measurements."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx


class Server:
    def __init__(self, arguments, folder, token, env):
        self._env = env
        self.port, self._arguments, self._token = 0, list(map(str, arguments)), token
        self.folder, self._log = folder, Path(folder, "serve.log")

    def start(self):
        """A second start takes the port of the first."""
        command = [sys.executable, "-m", "vagus", "serve", "--port", str(self.port)]
        env = os.environ | {"VAGUS_TOKEN": self._token or "", "VAGUS_HABITAT": ""} | self._env
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *self._arguments], cwd=self.folder, env=env, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 180
        while not (found := re.search(r"serving at (http://\S+:(\d+))", self.log)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.05)
        self.url, self.port = found[1], int(found[2])

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    @property
    def log(self):
        return self._log.read_text("utf-8")

    def client(self):
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)


@contextmanager
def serving(*arguments, token=None, settings="", env=None):
    """It runs in a folder of its own, with `settings` as its vagus.toml. `http` is a client."""
    with tempfile.TemporaryDirectory(prefix="vagus-serving-") as folder:
        if settings:
            Path(folder, "vagus.toml").write_text(settings, "utf-8")
        server = Server(arguments, folder, token, env or {})
        try:
            server.start()
            with server.client() as server.http:
                yield server
        finally:
            server.stop()
