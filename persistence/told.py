"""Which entries of the memory a session has been told, in a log for each session.

It has ids and no text. A line with none says that the session has lost its context.
"""

from hashlib import blake2b
from typing import NamedTuple

from vagus.persistence.commit import Document, Line
from vagus.persistence.logs import Logs, entries
from vagus.persistence.memory import OWN_HOME, log_path
from vagus.persistence.search.weight import time_of

FOLDER = log_path(OWN_HOME, "told")


class Told(NamedTuple):
    ids: set[str]
    under_key: list[str]  # those of the turn that had the key, in order
    lost_at: float | None  # when the session last lost its context


def path_of(session: str | None) -> str:
    return f"{FOLDER}/{blake2b((session or '').encode(), digest_size=8).hexdigest()}.jsonl"


def told_line(session: str | None, entry: Document, key: int | None) -> Line:
    """It names the entry's speaker, so that it is forgotten with them."""
    line = {name: entry[name] for name in ("speaker",) if name in entry} | {"id": str(entry["id"])}
    return Line(path_of(session), line if key is None else line | {"key": f"{key:x}"})


def lost_line(session: str | None, now: float) -> Line:
    return Line(path_of(session), {"ts": now})


def read(logs: Logs, session: str | None, key: int | None) -> Told:
    path = path_of(session)
    waiting = [line.value for line in logs.waiting() if line.path == path]
    stored = entries((logs.store.read(path) or b"").splitlines(), path)
    ids, under_key, lost_at = set[str](), dict[str, None](), None
    wanted = "" if key is None else f"{key:x}"
    for line in (*stored, *waiting):
        if "id" not in line:
            ids, lost_at = set(), time_of(line)
            continue
        ids.add(str(line["id"]))
        if line.get("key") == wanted:
            under_key[str(line["id"])] = None
    return Told(ids, list(under_key), lost_at)
