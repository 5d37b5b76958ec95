"""Puts bytes on a disk, whole or not at all, where only their owner can read them."""

import errno
import os
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

RENAME_RETRIES = 50 if sys.platform == "win32" else 0
WRITING = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)
Guard = Callable[[], None]  # raises `OSError` if the folder is no longer the writer's


def replace(target: str, data: bytes, guard: Guard, sync: bool = True) -> None:
    """Creates or replaces a file in one step. Its name lasts once its folder is flushed."""

    def through_draft() -> None:
        draft = f"{target}.draft"
        try:
            _write(draft, data, os.O_TRUNC, sync)
            guard()  # again, as the folder may have changed just before the draft came
            _rename(draft, target)
        except OSError:
            with suppress(OSError):
                os.unlink(draft)
            raise

    _change(target, through_draft, guard)


def append(target: str, data: bytes, guard: Guard) -> None:
    """Creates a missing file. The data lasts once the file is flushed."""
    _change(target, lambda: _write(target, data, os.O_APPEND), guard)


def delete(target: str, guard: Guard) -> None:
    guard()
    with suppress(FileNotFoundError):
        os.unlink(target)


def make_folder(folder: Path) -> None:
    """Creates it with its parents, which `mkdir(parents=True)` would leave open to others."""
    if not folder.is_dir():
        if not os.path.lexists(folder.parent):
            make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        flush_folder(str(folder.parent))


def flush(targets: Collection[str]) -> None:
    """Flushes those of the files that still exist, and their folders."""
    for target in targets:
        with suppress(FileNotFoundError):
            _flush(target, os.O_WRONLY)
    for folder in set(map(os.path.dirname, targets)):
        with suppress(FileNotFoundError):
            flush_folder(folder)


def flush_folder(folder: str) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder as a file.
        _flush(folder, os.O_RDONLY)


def _change(target: str, change: Callable[[], None], guard: Guard) -> None:
    """Makes the file's folder if it is missing. An error names the file."""
    guard()
    try:
        try:
            change()
        except FileNotFoundError:
            guard()
            make_folder(Path(target).parent)
            change()
    except OSError as error:
        error.filename = error.filename or target
        raise


def _write(target: str, data: bytes, flags: int, sync: bool = False) -> None:
    """Writes all of `data`, or takes back the part that was written."""
    file, written = os.open(target, WRITING | flags, 0o600), 0
    try:
        while written < len(data):
            written += os.write(file, data[written:])
        if sync:
            _fsync(file)
    except OSError:
        if written:
            os.ftruncate(file, os.fstat(file).st_size - written)
        raise
    finally:
        os.close(file)


def _flush(target: str, flags: int) -> None:
    file = os.open(target, flags)
    try:
        _fsync(file)
    finally:
        os.close(file)


def _fsync(file: int) -> None:
    """On macOS `fsync` stops at the drive's cache. Some network drives know nothing better."""
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY):
                raise
    os.fsync(file)


def _rename(draft: str, target: str) -> None:
    """Windows refuses while a reader has the target open, as each hook has the holder's record."""
    for _ in range(RENAME_RETRIES):
        with suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(0.01)
    return os.replace(draft, target)
