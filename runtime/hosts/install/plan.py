"""Reads a host's files, and works out every change before any is made."""

import codecs
import os
import shutil
from pathlib import Path

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.config.extras import MissingExtraError, require
from vagus.hosts.install.hosts import BRIDGE, files_of, find_bridge
from vagus.persistence.text import read_text


def changes(host: str, workspace: Path, config: Path | None, remove: bool) -> dict[Path, str]:
    """The new text of each file that changes. Empty text means that the file is to be deleted."""
    before: dict[str, str] = {}
    after: dict[str, str] = {}
    for file in files_of(host, workspace, config):
        if file.path not in before:
            before[file.path] = after[file.path] = _text_of(workspace, file.path)
        after[file.path] = (file.removed if remove else file.added)(after[file.path])
    return {
        workspace / path: text and _saved_like(workspace / path, text)
        for path, text in after.items()
        if text != before[path]
    }


def wired(host: str, workspace: Path) -> set[str]:
    """The host's events that run `vagus hook`, and `SERVER` if it is there."""
    files = files_of(host, workspace)
    return {name for file in files for name in file.wired(_text_of(workspace, file.path))}


def lacking(host: str, workspace: Path) -> list[str]:
    """What must still be installed for the host's files to work, and how."""
    found = []
    try:
        require("mcp.server.subscriptions", "mcp")
    except MissingExtraError as error:
        found.append(f"The server cannot start: {error}")
    if host == "dsh" and not find_bridge(workspace):
        found.append(f"Install {BRIDGE} beside DSH, then run: vagus init --host dsh")
    return found


def path_advice() -> list[str]:
    """The host's files name `vagus` bare, and a shell with no such environment has none."""
    program, environment = shutil.which("vagus"), os.environ.get("VIRTUAL_ENV")
    if program and environment and Path(program).is_relative_to(environment):
        return [f"The host finds vagus only if started with the environment {environment} active."]
    return []


def _text_of(workspace: Path, name: str) -> str:
    if not os.path.lexists(path := workspace / name):
        return ""
    if not path.is_file():
        raise InputError(f"{name} is not a file")
    return read_text(path, limits.SETTINGS_BYTES, name).replace("\r\n", "\n")


def _saved_like(path: Path, text: str) -> str:
    """`text` with the line ends and the byte-order mark that the file has now."""
    data = path.read_bytes() if path.exists() else b""
    mark = "\ufeff" if data.startswith(codecs.BOM_UTF8) else ""
    return mark + (text.replace("\n", "\r\n") if b"\r\n" in data else text)
