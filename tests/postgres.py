"""A real PostgreSQL of the tests' own, in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from glob import glob
from itertools import count
from pathlib import Path

import psycopg

SEARCHED = os.pathsep.join([os.environ["PATH"], *sorted(glob("/usr/lib/postgresql/*/bin"))[::-1]])
INITDB = shutil.which("initdb", path=SEARCHED)
PGBOUNCER = shutil.which("pgbouncer", path=f"{SEARCHED}{os.pathsep}/usr/sbin")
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


@contextmanager
def pooler(url):
    """The URL of the same database behind PgBouncer, which lends a session for one transaction."""
    address = psycopg.conninfo.conninfo_to_dict(url)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="vagus-pgbouncer-") as folder:
        os.chmod(folder, 0o755)
        (settings := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n* = host=127.0.0.1 port={address['port']} user=vagus\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\n"
            "server_round_robin = 1\n"
        )
        options = {"stderr": subprocess.DEVNULL, **AS_ITS_USER}
        with subprocess.Popen([PGBOUNCER, settings], **options) as process:
            try:
                while process.poll() is None and not _listens(port):
                    time.sleep(0.02)
                yield url.replace(f":{address['port']}/", f":{port}/")
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
