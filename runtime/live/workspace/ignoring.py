"""Which parts of a workspace are not the user's work."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from vagus.bus import limits

ALWAYS_SKIPPED = frozenset(
    {".git", ".dsh", "node_modules", ".cache", "dist", "build", ".venv", "venv", "__pycache__"}
)


class Line(NamedTuple):
    ignores: bool  # false after a `!`
    anchored: bool  # it is about the whole path, not the last name
    regex: str


class Run(NamedTuple):
    """Neighbouring lines with one verdict."""

    ignores: bool
    names: re.Pattern[str]
    paths: re.Pattern[str]


class Ignoring:
    """Paths are relative and POSIX, and a folder's ends in a slash."""

    def __init__(self, root: Path, own: Iterable[Path]) -> None:
        """`own` are the folders that the being itself writes to."""
        inside = (Path(os.path.realpath(folder)) for folder in own)
        self._own = {f"{f.relative_to(root).as_posix()}/" for f in inside if f.is_relative_to(root)}
        self._runs: list[Run] = []
        with suppress(OSError):
            if (root / ".gitignore").is_file():
                with open(root / ".gitignore", encoding="utf-8-sig", errors="replace") as file:
                    self._runs = _runs_of(file.read(limits.GITIGNORE_CHARS))

    def skips_folder(self, parent: str, name: str) -> bool:
        if name in ALWAYS_SKIPPED or f"{parent}{name}/" in self._own:
            return True
        return self.skips_file(parent, f"{name}/")

    def skips_file(self, parent: str, name: str) -> bool:
        """As in git, the last line that matches decides. `parent` has been let in already."""
        for ignores, names, paths in self._runs:
            if names.fullmatch(name) or paths.fullmatch(parent + name):
                return ignores
        return False


@lru_cache(maxsize=16)
def _runs_of(text: str) -> list[Run]:
    """The last run comes first. Trying each line on each path would cost most of a scan."""
    runs = []
    lines = filter(None, map(_line_of, reversed(text.split("\n"))))
    for ignores, group in groupby(lines, lambda line: line.ignores):
        run = list(group)
        names, paths = (
            re.compile("|".join(line.regex for line in run if line.anchored is anchored))
            for anchored in (False, True)
        )
        runs.append(Run(ignores, names, paths))
    return runs


def _line_of(text: str) -> Line | None:
    """The regex matches the entry that the line names, and not what lies beneath it."""
    glob = re.sub(r"(?<!\\) +$", "", text.removeprefix("!"))
    if not glob.strip("/") or text.startswith("#"):
        return None
    import pathspec

    anchored = "/" in glob.rstrip("/")
    glob = re.sub(r"/\*\*(/?)$", r"/**/*\1", f"/{glob.removeprefix('/')}")
    glob, anywhere = re.subn(r"^(/\*\*(?=/))+", "", glob)
    try:
        (pattern,) = pathspec.GitIgnoreSpec.from_lines([glob.removesuffix("/") + "/"]).patterns
    except (ValueError, re.error):
        return None  # git too passes over a malformed line
    if pattern.regex is None:
        return None
    folder = re.sub(r"\(\?P<\w+>/\)$", "/", pattern.regex.pattern.removeprefix("^"))
    folder = f"(?:.+/)?{folder}" if anywhere else folder
    return Line(not text.startswith("!"), anchored, folder if glob.endswith("/") else f"{folder}?")
