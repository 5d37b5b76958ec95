"""Which entries of the memory a session has been told, in a log for each session.

It has ids and no text. A line with none says that the session has lost its context.
"""

from hashlib import blake2b

import msgspec

from vagus.persistence.commit import Document, Line
from vagus.persistence.documents import parse
from vagus.persistence.logs import Logs, encode_line, entries
from vagus.persistence.memory import OWN_HOME, log_path
from vagus.persistence.search.weight import time_of

FOLDER = log_path(OWN_HOME, "told")


def path_of(session: str | None) -> str:
    return f"{FOLDER}/{blake2b((session or '').encode(), digest_size=8).hexdigest()}.jsonl"


def told_line(session: str | None, entry: Document, key: int | None) -> Line:
    """It names the entry's speaker, so that it is forgotten with them."""
    line = {name: entry[name] for name in ("speaker",) if name in entry} | {"id": str(entry["id"])}
    return Line(path_of(session), line if key is None else line | {"key": f"{key:x}"})


def lost_line(session: str | None, now: float) -> Line:
    return Line(path_of(session), {"ts": now})


class Told:
    """One session's log. A long one is searched by its bytes, and not parsed."""

    def __init__(self, logs: Logs, session: str | None) -> None:
        self._path = path = path_of(session)
        waiting = [encode_line(line.value) for line in logs.waiting() if line.path == path]
        self._data = b"\n".join([logs.store.read(path) or b"", *waiting])
        start = self._data.rfind(b'{"ts":')
        self._since = self._data[max(0, start) :]
        lost = parse(self._since.partition(b"\n")[0]) if start >= 0 else None
        self.lost_at = time_of(lost or {})  # when the session last lost its context

    def __contains__(self, entry_id: str) -> bool:
        return b'"id":' + msgspec.json.encode(entry_id) in self._since

    def under(self, key: int) -> set[str]:
        """The ids that were told in the turn with this key."""
        lines = (line for line in self._data.splitlines() if b'"key":"%x"' % key in line)
        return {str(line.get("id")) for line in entries(lines, self._path)}
