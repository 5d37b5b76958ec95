"""The nudges that a host has yet to hand back as a prompt, in a file for each session.

A user may type the same words, so a nudge is known by having been given, and counts as ours once.
Neither function ever fails a hook.
"""

import os
import zlib

from vagus.hosts.hook import heard
from vagus.hosts.hook.place import BeingPaths


def expect(place: BeingPaths, session: str | None, nudge: str) -> None:
    try:
        heard.make_folder(place, create=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        with open(os.open(_path(place, session), flags, 0o600), "wb") as file:
            file.write(nudge.encode() + b"\n")
    except (OSError, ValueError):
        pass


def without_nudges(place: BeingPaths, session: str | None, prompt: str) -> str:
    """What others wrote. The host joins all the messages that wait for a step into one prompt."""
    path = _path(place, session)
    try:
        with open(path, encoding="utf-8") as file:
            for nudge in file.read().splitlines():
                prompt = prompt.replace(nudge, "", 1)
        os.remove(path)
    except (OSError, ValueError):
        pass
    return prompt


def _path(place: BeingPaths, session: str | None) -> str:
    name = f"nudges-{zlib.crc32(str(session).encode()):08x}"
    return os.path.join(place.state_dir, heard.FOLDER, name)
