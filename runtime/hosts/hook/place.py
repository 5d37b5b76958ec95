"""Which being a host's process means, found without loading the settings' machinery."""

import os
import stat

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.persistence.text import to_text

SETTINGS = "vagus.toml"
STATE_DIR = ".dsh"
# A bare `.dsh` is no marker of a being: DSH keeps its own files under that name too.
PROJECT_MARKERS = (SETTINGS, f"{STATE_DIR}/journal", f"{STATE_DIR}/sensory", ".git")


class BeingPaths:
    """Where a being lives. `workspace` and `config` are unchecked arguments for `resolve`."""

    def __init__(self, workspace: str, config: str | None, state_dir: str, found: bool) -> None:
        self.workspace, self.config, self.state_dir = workspace, config, state_dir
        self.found = found  # whether `config` was merely there, and not passed by name


def find_place(workspace: str | None, config: str | None, cwd: str) -> BeingPaths:
    """Finds the being as `resolve` would, but from the project's folder, not the current one."""
    named = workspace or os.environ.get("SENSORIUM_WORKSPACE")
    folder = os.path.expanduser(named) if named else project_folder(cwd)
    if (found := config is None) and os.path.isfile(own := os.path.join(folder, SETTINGS)):
        config = own
    paths = {} if config is None else _paths_in(os.path.expanduser(config))
    if not workspace:
        folder = paths.get("workspace", folder)
    return BeingPaths(
        folder, config, paths.get("state_dir") or os.path.join(folder, STATE_DIR), found
    )


def project_folder(cwd: str) -> str:
    """The project that `cwd` lies in, so that an agent's `cd` leaves no being in a subfolder."""
    if launched_in := os.environ.get("CLAUDE_PROJECT_DIR"):
        return launched_in
    folder = start = os.path.realpath(cwd)
    while not any(os.path.exists(os.path.join(folder, marker)) for marker in PROJECT_MARKERS):
        folder = os.path.dirname(folder)
        if _holds_many_projects(folder):
            return start
    return folder


def _holds_many_projects(folder: str) -> bool:
    """The root, the home folder, or one that all users share, such as /tmp."""
    return folder in (os.path.dirname(folder), os.path.realpath(os.path.expanduser("~"))) or (
        os.path.isdir(folder) and bool(os.stat(folder).st_mode & stat.S_ISVTX)
    )


def _paths_in(config: str) -> dict[str, str]:
    """The settings `workspace` and `state_dir`. A bad file is reported when a being reads it."""
    try:
        with open(config, "rb") as file:
            text = to_text(file.read(limits.SETTINGS_BYTES))
        # Importing tomllib would add a quarter to each hook's time, and few files set these.
        keys = {line.partition("=")[0].strip(" \t\"'").lower() for line in text.splitlines()}
        if not (wanted := keys & {"workspace", "state_dir"}):
            return {}
        from vagus.persistence.toml import parse_toml

        given = {key.lower(): value for key, value in parse_toml(text, config).items() if value}
    except (OSError, ValueError, InputError):
        return {"state_dir": os.devnull}  # No holder is found there.
    paths = {key: str(given[key]) for key in wanted & given.keys()}
    home = os.path.dirname(config)
    return {key: os.path.join(home, os.path.expanduser(path)) for key, path in paths.items()}
