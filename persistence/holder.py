"""The note that says who holds a state folder, and how to reach them.

A command hook reads it on every tool call, so this module imports next to nothing.
"""

import json
import os

HOLDER_PATH = "journal/holder.json"
PROTOCOL = 1  # the version of `vagus.ipc.connection`, with which a holder greets


def read_holder(state_dir: str | os.PathLike[str]) -> dict[str, object]:
    """The note, or nothing if there is none. A crash leaves a stale one behind."""
    try:
        with open(os.path.join(state_dir, HOLDER_PATH), "rb") as file:
            note = json.load(file)
        folder = os.stat(state_dir)
    except (OSError, ValueError):
        return {}
    # A copy of a held folder has the note too, which would lead commands to the original's being.
    here = [folder.st_dev, folder.st_ino]
    return note if isinstance(note, dict) and note.get("folder", here) == here else {}
