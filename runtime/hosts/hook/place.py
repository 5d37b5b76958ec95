"""Which being a host's process means, found without loading the settings' machinery."""

import os
import stat

from vagus.bus import limits

SETTINGS = "vagus.toml"
STATE_DIR = ".dsh"
# A bare `.dsh` is no sign of a being: DSH keeps its own files under that name too.
SIGNS_OF_A_PROJECT = (SETTINGS, f"{STATE_DIR}/journal", f"{STATE_DIR}/sensory", ".git")


class Place:
    """`workspace` and `config` are arguments for `config.resolve`, which checks them."""

    def __init__(self, workspace: str, config: str | None, state_dir: str) -> None:
        self.workspace, self.config, self.state_dir = workspace, config, state_dir


def find_place(workspace: str | None, config: str | None, cwd: str) -> Place:
    """As `config.resolve` would, but with the project's folder in place of the current one."""
    named = workspace or os.environ.get("SENSORIUM_WORKSPACE")
    folder = os.path.expanduser(named) if named else project_folder(cwd)
    if config is None and os.path.isfile(own := os.path.join(folder, SETTINGS)):
        config = own
    paths = {} if config is None else _paths_in(os.path.expanduser(config))
    if not workspace:
        folder = paths.get("workspace", folder)
    return Place(folder, config, paths.get("state_dir") or os.path.join(folder, STATE_DIR))


def project_folder(cwd: str) -> str:
    """An agent's `cwd` follows its `cd`, and must not leave a new being in each subfolder."""
    if launched_in := os.environ.get("CLAUDE_PROJECT_DIR"):
        return launched_in
    folder = start = os.path.realpath(cwd)
    while not any(os.path.exists(os.path.join(folder, sign)) for sign in SIGNS_OF_A_PROJECT):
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
            text = file.read(limits.SETTINGS_BYTES).decode("utf-8-sig")
        keys = {line.partition("=")[0].strip(" \t\"'").lower() for line in text.splitlines()}
        if not (wanted := keys & {"workspace", "state_dir"}):
            return {}
        import tomllib  # which costs as much as starting Python

        given = {key.lower(): value for key, value in tomllib.loads(text).items() if value}
    except (OSError, ValueError):
        return {"state_dir": os.devnull}  # where no holder is found
    paths = {key: str(given[key]) for key in wanted & given.keys()}
    home = os.path.dirname(config)
    return {key: os.path.join(home, os.path.expanduser(path)) for key, path in paths.items()}
