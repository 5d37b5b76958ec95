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


class FolderRules(NamedTuple):
    """What a scan leaves out of one folder."""

    own: set[str]
    path: str
    # The groups of each file that applies, the deciding one first, with the way from it to here.
    groups: list[tuple[str, PatternGroup]]

    def skips_folder(self, name: str) -> bool:
        """Whether the folder `name` is left out, with all that is in it."""
        if name in ALWAYS_SKIPPED or f"{self.path}{name}/" in self.own:
            return True
        return self.skips_file(f"{name}/")

    def skips_file(self, name: str) -> bool:
        """Whether the file is left out, given that its folder is not. The last match decides."""
        for way, (ignores, names, paths) in self.groups:
            if names.fullmatch(name) or paths.fullmatch(way + name):
                return ignores
        return False


class IgnoreRules:
    """Git's rules for a workspace. Paths are relative and POSIX, and a folder's ends in a slash."""

    def __init__(self, root: Path, own: Iterable[Path]) -> None:
        """`own` are the folders that the being itself writes to."""
        inside = (Path(os.path.realpath(folder)) for folder in own)
        self._own = {f"{f.relative_to(root).as_posix()}/" for f in inside if f.is_relative_to(root)}
        self._prefix = os.path.join(root, "")
        self._excluded = _groups_of(_text_of(_git_folder(root) / "info/exclude"))
        self._gitignores: dict[str, list[PatternGroup]] = {}

    def enter(self, path: str) -> FolderRules:
        """Reads the folder's own `.gitignore`. Its parents must have been entered before."""
        self._gitignores.pop(path, None)
        if text := _text_of(f"{self._prefix}{path}.gitignore"):
            self._gitignores[path] = _groups_of(text)
        groups, end = [], len(path)
        while True:
            groups += [(path[end:], group) for group in self._gitignores.get(path[:end], ())]
            if not end:
                return FolderRules(self._own, path, groups + [(path, g) for g in self._excluded])
            end = path.rfind("/", 0, end - 1) + 1

    def never_scans(self, path: str) -> bool:
        """Whether the folder is left out whatever any `.gitignore` says."""
        return path.startswith(tuple(self._own)) or not ALWAYS_SKIPPED.isdisjoint(path.split("/"))


def _git_folder(root: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that leads to it."""
    if not (link := _text_of(root / ".git")).startswith("gitdir:"):
        return root / ".git"
    folder = root / link.removeprefix("gitdir:").strip()
    return folder / _text_of(folder / "commondir").strip()


def _text_of(path: str | Path) -> str:
    if os.path.isfile(path):
        with suppress(OSError), open(path, encoding=ENCODING, errors="replace") as file:
            return file.read(limits.GITIGNORE_CHARS)
    return ""


@lru_cache(maxsize=256)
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
