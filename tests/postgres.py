"""A real PostgreSQL of the tests' own, in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from glob import glob
from itertools import count
from pathlib import Path

import psycopg

SEARCHED = os.pathsep.join([os.environ["PATH"], *sorted(glob("/usr/lib/postgresql/*/bin"))[::-1]])
INITDB = shutil.which("initdb", path=SEARCHED)
MISSING = "no PostgreSQL server is installed (initdb was not found)"
# It refuses to run as root.
AS_ITS_USER = {"user": "nobody"} if hasattr(os, "getuid") and os.getuid() == 0 else {}


class Server:
    def __init__(self, folder, settings):
        self.folder, self._numbers = folder, count(1)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        own = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        self.settings = own | {"shared_buffers": "32MB"} | settings

    def url(self, name="postgres"):
        return f"postgresql://vagus@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        self.execute(f"CREATE DATABASE {(name := f'habitat_{next(self._numbers)}')}")
        return self.url(name)

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def start(self):
        lines = "".join(f"{key} = '{value}'\n" for key, value in self.settings.items())
        (self.folder / "data" / "postgresql.auto.conf").write_text(lines)
        self.run("pg_ctl", "start", "--wait", "--log", "log")

    def stop(self):
        """As a crash would, with no checkpoint."""
        self.run("pg_ctl", "stop", "--mode", "immediate")

    def run(self, program, *arguments):
        command = [Path(INITDB).resolve().with_name(program), "--pgdata", "data", *arguments]
        options = {"cwd": self.folder, "stdout": subprocess.DEVNULL, **AS_ITS_USER}
        subprocess.run(command, check=True, timeout=120, **options)


@contextmanager
def server(standby_of=None, network=None, **settings):
    """A running one. With `standby_of`, it follows that server until it is promoted.

    Clients from a `network` are let in too.
    """
    with tempfile.TemporaryDirectory(prefix="vagus-postgres-") as folder:
        if AS_ITS_USER:
            shutil.chown(folder, **AS_ITS_USER)
        one = Server(Path(folder), settings)
        if standby_of:
            one.run("pg_basebackup", "-R", "--no-sync", "-c", "fast", "-d", standby_of.url())
            one.settings["primary_conninfo"] = standby_of.url()
        else:
            one.run("initdb", "--no-sync", "-U", "vagus", "-A", "trust", "-E", "UTF8")
        if network:
            with (one.folder / "data" / "pg_hba.conf").open("a") as access:
                access.write(f"host all all {network} trust\n")
        one.start()
        try:
            yield one
        finally:
            with suppress(subprocess.CalledProcessError):  # it was stopped already
                one.stop()
