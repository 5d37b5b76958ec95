"""Which parts of a workspace are not the user's work."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

ALWAYS_SKIPPED = frozenset(
    {".git", ".dsh", "node_modules", ".cache", "dist", "build", ".venv", "venv", "__pycache__"}
)
GITIGNORE_BYTES = 2**20


class Ignoring:
    """Paths are relative and POSIX, and a folder's ends in a slash."""

    def __init__(self, root: Path, own: Iterable[Path]) -> None:
        """`own` are the folders that the being itself writes to."""
        inside = (Path(os.path.realpath(folder)) for folder in own)
        self._own = {f"{f.relative_to(root).as_posix()}/" for f in inside if f.is_relative_to(root)}
        self.text = ""
        with suppress(OSError):
            if (root / ".gitignore").is_file():
                with open(root / ".gitignore", encoding="utf-8-sig", errors="replace") as file:
                    self.text = file.read(GITIGNORE_BYTES)
        self._spec = None
        if self.text.strip():
            import pathspec

            patterns = [line for line in self.text.splitlines() if _is_pattern(line)]
            self._spec = pathspec.GitIgnoreSpec.from_lines(patterns)

    def skips(self, path: str, name: str) -> bool:
        if name in ALWAYS_SKIPPED or path in self._own:
            return True
        return self._spec is not None and self._spec.match_file(path)


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where the library would refuse the whole file."""
    import re

    import pathspec

    try:
        pathspec.GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True
