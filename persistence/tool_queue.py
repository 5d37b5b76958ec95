"""A file in which hooks leave successful tool results for the next opening of a closed being.

Its first line has the terms on which it takes them. No lock guards it, as appends have an order of
their own: an opening appends a seal, and takes exactly the results that stand before that.

A command hook uses it on every tool call, so this module imports next to nothing.
"""

import json
import os

PATH = "journal/queue.jsonl"
SEAL = b'\n"sealed"'  # Each line brings the break before it, so a torn one spoils no other.
LONGEST = 65_536  # bytes


def header(
    since: float, until: float, repeats: dict[str, int], others: int, files: list[str]
) -> bytes:
    """Results may wait if they come between the two times, and none of `files` has changed.

    `repeats` says, by session, how often one result may stand in the queue, and `others` says it
    for the remaining sessions.
    """
    terms = {"since": since, "until": until, "repeats": repeats, "others": others}
    return json.dumps(terms | {"files": {path: _stamp(path) for path in files}}).encode()


def add(state_dir: str, config: str | None, result: dict[str, object], now: float) -> bool:
    """Whether the result was queued. If not, it has had no effect."""
    try:
        with open(os.path.join(state_dir, PATH), "r+b", 0, opener=_appending) as file:
            if not _has_room(file.readall(), config, result, now):
                return False
            line = b"\n" + json.dumps([now, result]).encode()
            if file.write(line) != len(line):
                return False
            end = file.tell()
            file.seek(0)
            return SEAL not in file.readall()[:end]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False  # There is none, or it is damaged. The opening that follows replaces it.


def results_in(data: bytes) -> list[bytes]:
    """The lines that count. Each is `[time, result]`."""
    return data.partition(SEAL)[0].splitlines()[1:]


def _has_room(data: bytes, config: str | None, result: dict[str, object], now: float) -> bool:
    if SEAL in data or len(data) > LONGEST:
        return False
    terms = json.loads(data.partition(b"\n")[0])
    times = sum(json.loads(line)[1] == result for line in results_in(data))
    return bool(
        terms["since"] < now < terms["until"]
        and times < terms["repeats"].get(result["session"] or "", terms["others"])
        and (config is None or os.path.abspath(config) in terms["files"])
        and all(_stamp(path) == stamp for path, stamp in terms["files"].items())
    )


def _stamp(path: str) -> list[int]:
    status = os.stat(path)
    return [status.st_mtime_ns, status.st_size]


def _appending(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0))
