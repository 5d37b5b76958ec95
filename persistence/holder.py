"""The record of which process holds a state folder, and how to reach it.

A command hook reads it on every tool call, so this module imports next to nothing.
"""

import json
import os

HOLDER_PATH = "journal/holder.json"
PROTOCOL = 1  # A holder greets with this version of the protocol in `vagus.ipc`.


def read_holder(state_dir: str | os.PathLike[str]) -> dict[str, object]:
    """Returns the record, or an empty one if there is none. A crash leaves a stale one behind."""
    try:
        with open(os.path.join(state_dir, HOLDER_PATH), "rb") as file:
            record = json.load(file)
        folder = os.stat(state_dir)
    except (OSError, ValueError):
        return {}
    # A copy of a held folder has the record too, which would lead to the original's being.
    here = [folder.st_dev, folder.st_ino]
    return record if isinstance(record, dict) and record.get("folder", here) == here else {}
