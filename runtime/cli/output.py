"""Writes the files that commands leave for their user: whole, or not at all."""

import errno
import os
import secrets
import stat
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from vagus.bus.errors import VagusError


def write_output(
    name: str | Path,
    text: bytes | str | Iterable[str],
    *,
    private: bool = True,
    replace: bool = True,
) -> None:
    """Writes `text`, or its pieces, as UTF-8. Only its owner can read a `private` file.

    A failure leaves what was there, and raises a `VagusError` that names the file. So does a file
    that exists, unless it is to be `replace`d. A pipe or a device is written to as it is.
    """
    path, mode = os.path.expanduser(name), 0o600 if private else 0o666
    texts = [text] if isinstance(text, bytes | str) else text
    pieces = (one.encode(errors="replace") if isinstance(one, str) else one for one in texts)
    try:
        if not replace:
            _create(path, pieces, mode)
        elif _is_stream(path):
            with open(path, "ab") as stream:
                stream.writelines(pieces)
        else:
            _replace(os.path.realpath(path), pieces, mode)  # A link goes on leading to the file.
    except BrokenPipeError:
        raise
    except FileExistsError:
        raise VagusError(f"{name} exists already, and was left as it is") from None
    except OSError as error:
        kept = "; it was left as it is" if os.path.isfile(path) else ""
        raise VagusError(f"cannot write {name}: {error.strerror}{kept}") from None


def write_folder(folder: Path, files: Mapping[str, str]) -> None:
    """Creates the `files` under `folder`, for anyone to read. A failure leaves nothing new."""
    with ExitStack() as undo:
        for name, text in files.items():
            path = (folder / name).absolute()
            for parent in reversed(path.parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(parent.rmdir)
            write_output(path, text, private=False, replace=False)
            undo.callback(path.unlink)
        undo.pop_all()


def _is_stream(path: str) -> bool:
    """Whether it is no file, or is one that the shell opened, as with `/dev/stdout`."""
    try:
        found = os.stat(path)
    except FileNotFoundError:
        return False
    return not stat.S_ISREG(found.st_mode) or os.path.dirname(path) in ("/dev", "/dev/fd")


def _replace(path: str, pieces: Iterable[bytes], mode: int) -> None:
    if os.path.exists(path) and not os.access(path, os.W_OK):  # A rename would not ask.
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    draft = os.path.join(os.path.dirname(path), f".vagus-{secrets.token_hex(8)}.draft")
    try:
        _create(draft, pieces, mode)
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.unlink(draft)


def _create(path: str, pieces: Iterable[bytes], mode: int) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with open(descriptor, "wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(descriptor)
    except BaseException:
        os.unlink(path)
        raise
