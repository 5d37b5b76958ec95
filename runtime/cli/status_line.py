"""`vagus status --line`. A host runs it over and over, so like the hook it loads little."""

import os
import sys

from vagus.bus.errors import VagusError
from vagus.hosts.hook.client import ask_holder
from vagus.hosts.hook.place import find_place


def line_of(workspace: str | None, config: str | None) -> str:
    """That of the being which the hooks feed. Nothing is written, and no lock is taken."""
    place = find_place(workspace, config, os.curdir)
    if (line := ask_holder(place.state_dir, {"op": "status_line"}, lambda _: None)) is not None:
        return line
    from vagus.config.setup import resolve
    from vagus.ipc import inline
    from vagus.ipc.status_line import status_line

    return status_line(inline.peek(*resolve(place.workspace, place.config, found=place.found)))


def print_quickly(arguments: list[str]) -> bool:
    """Whether it did. Other options and faults are left to the full command."""
    words = [word for word in arguments if word != "--line"]
    options = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) != 2 * len(options) or options.keys() - {"--workspace", "--config"}:
        return False
    try:
        line = line_of(options.get("--workspace"), options.get("--config"))
    except (VagusError, OSError):
        return False
    sys.stdout.buffer.write(f"{line}\n".encode())
    return True
