"""What one hook leaves for a later one of its session, in a file. Neither ever fails a hook."""

import os
import zlib

from vagus.hosts.hook import heard
from vagus.hosts.hook.place import BeingPaths

NUDGES = "nudges"  # those that the host has yet to hand back as a prompt
UNKNOWN = "unknown"  # a line for each call of this turn whose outcome is not known


def add(place: BeingPaths, session: str | None, kind: str, line: str) -> None:
    try:
        heard.make_folder(place, create=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        with open(os.open(_path(place, session, kind), flags, 0o600), "wb") as file:
            file.write(line.encode() + b"\n")
    except (OSError, ValueError):
        pass


def take(place: BeingPaths, session: str | None, kind: str) -> list[str]:
    path, lines = _path(place, session, kind), []
    try:
        with open(path, encoding="utf-8") as file:
            lines = file.read().splitlines()
        os.remove(path)
    except (OSError, ValueError):
        pass
    return lines


def without_nudges(place: BeingPaths, session: str | None, prompt: str) -> str:
    """What others wrote. The host joins all the messages that wait for a step into one prompt.

    A user may type the same words, so a nudge is known by having been given, and counts once.
    """
    for nudge in take(place, session, NUDGES):
        prompt = prompt.replace(nudge, "", 1)
    return prompt


def _path(place: BeingPaths, session: str | None, kind: str) -> str:
    name = f"{kind}-{zlib.crc32(str(session).encode()):08x}"
    return os.path.join(place.state_dir, heard.FOLDER, name)
