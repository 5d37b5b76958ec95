"""The record of which process holds a state folder, and how to reach it.

A command hook reads it on every tool call, so this module imports next to nothing.
"""

import json
import os

HOLDER_PATH = "journal/holder.json"
SOCKET_PATH = "journal/socket"
PROTOCOL = 1  # A holder greets with this version of the protocol in `vagus.ipc`.
SILENT_WAIT = 1.0  # After so many seconds a command says whom it waits for.


def read_holder(state_dir: str | os.PathLike[str]) -> dict[str, object]:
    """Returns the record, or an empty one if there is none. A crash leaves a stale one behind.

    If the folder was moved while it was held, `moved_from` is where it was.
    """
    try:
        with open(os.path.join(state_dir, HOLDER_PATH), "rb") as file:
            record = json.load(file)
        folder = os.stat(state_dir)
    except (OSError, ValueError):
        return {}
    # A copy of a held folder has the record too, which would lead to the original's being.
    here = [folder.st_dev, folder.st_ino]
    if not isinstance(record, dict) or record.get("folder", here) != here:
        return {}
    if isinstance(root := record.get("root"), str) and not _is_at(root, folder):
        record["moved_from"] = root
        if record.get("address") == os.path.join(root, SOCKET_PATH):
            record["address"] = os.path.join(state_dir, SOCKET_PATH)
    return record


def waiting_for(holder: dict[str, object]) -> str:
    """What a command says when the holder does not answer."""
    return (
        f"waiting for process {holder.get('pid')} ({holder.get('program')}), which holds the being;"
        " if Ctrl-Z stopped it, fg resumes it"
    )


def _is_at(path: str, folder: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(path), folder)
    except (OSError, ValueError):
        return False
