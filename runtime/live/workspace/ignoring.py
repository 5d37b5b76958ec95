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
from vagus.persistence.text import ENCODING

ALWAYS_SKIPPED = frozenset(
    {".git", ".dsh", "node_modules", ".cache", "dist", "build", ".venv", "venv", "__pycache__"}
)


class IgnorePattern(NamedTuple):
    """One line of a `.gitignore`."""

    ignores: bool  # It is false after a `!`.
    anchored: bool  # The line is about the whole path, not only the last name.
    regex: str


class PatternGroup(NamedTuple):
    """Neighbouring patterns that all ignore, or all include, joined for matching at once."""

    ignores: bool
    names: re.Pattern[str]
    paths: re.Pattern[str]


class IgnoreRules:
    """What a scan leaves out. Paths are relative and POSIX, and a folder's ends in a slash."""

    def __init__(self, root: Path, own: Iterable[Path]) -> None:
        """`own` are the folders that the being itself writes to."""
        inside = (Path(os.path.realpath(folder)) for folder in own)
        self._own = {f"{f.relative_to(root).as_posix()}/" for f in inside if f.is_relative_to(root)}
        self._groups: list[PatternGroup] = []
        with suppress(OSError):
            if (root / ".gitignore").is_file():
                with open(root / ".gitignore", encoding=ENCODING, errors="replace") as file:
                    self._groups = _groups_of(file.read(limits.GITIGNORE_CHARS))

    def skips_folder(self, parent: str, name: str) -> bool:
        """Whether the folder `name` in `parent` is left out, with all that is in it."""
        if name in ALWAYS_SKIPPED or f"{parent}{name}/" in self._own:
            return True
        return self.skips_file(parent, f"{name}/")

    def skips_file(self, parent: str, name: str) -> bool:
        """Whether the file is left out, given that `parent` is not. The last match decides."""
        for ignores, names, paths in self._groups:
            if names.fullmatch(name) or paths.fullmatch(parent + name):
                return ignores
        return False


@lru_cache(maxsize=16)
def _groups_of(text: str) -> list[PatternGroup]:
    """The last group comes first. Trying each line on each path would cost most of a scan."""
    groups = []
    lines = filter(None, map(_pattern_of, reversed(text.split("\n"))))
    for ignores, group in groupby(lines, lambda line: line.ignores):
        members = list(group)
        names, paths = (
            re.compile("|".join(line.regex for line in members if line.anchored is anchored))
            for anchored in (False, True)
        )
        groups.append(PatternGroup(ignores, names, paths))
    return groups


def _pattern_of(text: str) -> IgnorePattern | None:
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
        return None  # Git also passes over a malformed line.
    if pattern.regex is None:
        return None
    folder = re.sub(r"\(\?P<\w+>/\)$", "/", pattern.regex.pattern.removeprefix("^"))
    folder = f"(?:.+/)?{folder}" if anywhere else folder
    return IgnorePattern(
        not text.startswith("!"), anchored, folder if glob.endswith("/") else f"{folder}?"
    )
