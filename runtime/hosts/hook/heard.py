"""When each host last sent each event, for `vagus doctor`.

An event's record is an empty file and its modification time, so hooks need no lock to keep it.
"""

import os

from vagus.hosts.hook.place import BeingPaths

FOLDER = "hook-events"
IGNORE = ".gitignore"
MOST_RECORDS = 200  # Past it, names that are new go unrecorded.


def record(place: BeingPaths, host: str, event: str, *, create: bool) -> None:
    """With `create`, it makes the state folder if need be. It never fails a hook."""
    folder = os.path.join(place.state_dir, FOLDER)
    name = "".join(char if char.isascii() and char.isalnum() else "_" for char in event[:60])
    path = os.path.join(folder, f"{host}.{name}")
    try:
        if os.path.lexists(path):
            return os.utime(path)
        make_folder(place, create=create)
        if len(set(os.listdir(folder)) - {IGNORE}) < MOST_RECORDS:
            _create(path)
    except (OSError, ValueError):
        pass


def make_folder(place: BeingPaths, *, create: bool) -> None:
    """Makes `FOLDER`, if there is a state folder or `create` allows one. Raises `OSError`."""
    if create and os.path.isdir(place.workspace):
        os.makedirs(place.state_dir, 0o700, exist_ok=True)
    if os.path.isdir(place.state_dir):
        os.makedirs(folder := os.path.join(place.state_dir, FOLDER), 0o700, exist_ok=True)
        # The state folder has its own only once a being was opened.
        if not os.path.lexists(ignore := os.path.join(folder, IGNORE)):
            _create(ignore, b"*\n")


def _create(path: str, data: bytes = b"") -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(data)


def last_heard(state_dir: str, host: str) -> dict[str, float]:
    """The time of the host's latest event of each name, in epoch seconds."""
    try:
        with os.scandir(os.path.join(state_dir, FOLDER)) as entries:
            return {
                entry.name.removeprefix(f"{host}."): entry.stat().st_mtime
                for entry in entries
                if entry.name.startswith(f"{host}.")
            }
    except (OSError, ValueError):
        return {}
