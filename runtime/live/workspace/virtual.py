"""A workspace that is only a list of paths and times."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from pathlib import PurePosixPath

from vagus.actors.senses.workspace_pulse import PulseSettings
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.messages import ChangedFile, Files
from vagus.live.workspace.ignoring import ALWAYS_SKIPPED
from vagus.live.workspace.summary import summarize


class VirtualWorkspace:
    """A workspace for simulations and tests, which touches no disk."""

    def __init__(self) -> None:
        self._mtimes: dict[str, float] = {}
        self._by_time: list[tuple[float, str]] = []
        self._truncated = False

    def touch(self, paths: Iterable[str], mtime: float) -> None:
        """Creates or changes these files at `mtime`. Raises `InputError` for a bad path."""
        for path in [checked_path(path) for path in paths]:
            if not ALWAYS_SKIPPED.isdisjoint(path.split("/")[:-1]):
                continue
            self.remove([path])
            if len(self._mtimes) >= limits.WORKSPACE_FILES:
                self._truncated = True
                continue
            self._mtimes[path] = mtime
            insort(self._by_time, (mtime, path))

    def remove(self, paths: Iterable[str]) -> None:
        """Deletes those of these files that exist."""
        for path in paths:
            if (mtime := self._mtimes.pop(path, None)) is not None:
                del self._by_time[bisect_left(self._by_time, (mtime, path))]

    def is_stale(self, now: float, settings: PulseSettings) -> bool:
        """Always false, as no file changes unnoticed."""
        return False

    async def survey(self, since: float, now: float, settings: PulseSettings) -> Files:
        """The message that tells the pulse of the files as they are now."""
        first = bisect_right(self._by_time, since, key=lambda entry: entry[0])
        changed = (ChangedFile(path, 0, mtime) for mtime, path in self._by_time[first:])
        older = self._by_time[first - 1][0] if first else None
        count = len(self._mtimes)
        return summarize(changed, older, now, settings, file_count=count, truncated=self._truncated)


def checked_path(path: object) -> str:
    """`path` in POSIX form. Raises `InputError` unless it is printable text."""
    if not isinstance(path, str) or not path or not path.isprintable():
        raise InputError(f"a path must be printable text, not {path!r:.60}")
    return PurePosixPath(path.replace("\\", "/")).as_posix()
