"""What the server says of a database that can no longer be written."""

import os
import sys

import pytest

from bench.serving import serving
from tests.runtime.server.calls import HELLO, ok, refused, tell


def test_health_takes_head(http):
    response = http.head("/healthz")
    assert (response.status_code, response.content) == (200, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted")
def test_a_deleted_database_fails_health_and_is_logged_once():
    with serving() as server:
        http = server.http
        ok(tell(http, "a", HELLO))
        os.remove(f"{server.folder}/beings.db")
        for _ in range(3):
            assert "beings.db" not in refused(http.get("/healthz"), 503)
            assert http.head("/healthz").status_code == 503
            refused(tell(http, "a", HELLO), 503)
        (cause,) = server.log.splitlines()[1:]
        assert "deleted" in cause


@pytest.mark.skipif(sys.platform != "linux", reason="it sets another process's limits")
def test_a_full_disk_fails_health_until_there_is_room():
    import resource

    with serving() as server:
        http, pid = server.http, server.process.pid
        ok(tell(http, "a", HELLO))
        room = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        full = os.path.getsize(f"{server.folder}/beings.db-wal"), room[1]
        resource.prlimit(pid, resource.RLIMIT_FSIZE, full)  # No file may grow past this.
        assert any(tell(http, f"b{n}", HELLO).status_code == 503 for n in range(500))
        for _ in range(3):
            refused(http.get("/healthz"), 503)
        assert len(server.log.splitlines()[1:]) == 1
        resource.prlimit(pid, resource.RLIMIT_FSIZE, room)
        ok(http.get("/healthz"))
        ok(tell(http, "a", HELLO))
