"""The files of a state folder, read from a folder or a zip, and written as a zip."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.core import keys, routine
from vagus.persistence.file_store import FileStore
from vagus.persistence.holder import HOLDER_PATH
from vagus.persistence.locks import LOCK_PATH
from vagus.persistence.store import MemoryStore
from vagus.storage.card_folder import PLACES_NOTE

SETTINGS_PATH = "habitat.json"  # the being's own settings, which only a habitat reads
STATE_FOLDERS = ("sensory", "hormone")
OF_THE_PLACE = (LOCK_PATH, HOLDER_PATH, PLACES_NOTE)
UNSAFE = re.compile(r"^/|^[A-Za-z]:|\\|[\0-\x1f\ud800-\udfff\U0010ffff]|(^|/)\.\.(/|$)")
Entry = tuple[str, int, Callable[[], bytes]]  # path, size, and how to read it


def zipped(folder: MemoryStore) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in sorted(folder.files.items()):
            archive.writestr(path, data)
    return buffer.getvalue()


def read_source(source: object) -> MemoryStore:
    """Raises `InputError` for what is no being's state, and `LockedError` if one is open on it."""
    if isinstance(source, bytes | bytearray | memoryview):
        return _unzipped(bytes(source))
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise InputError(f"import_ takes an export's bytes or a state folder, not {kind}")
    root = Path(os.path.expanduser(source))
    if not any(os.path.isdir(root / name) for name in STATE_FOLDERS):
        raise InputError(f"{root} is not a state folder, such as a workspace's .dsh")
    store = FileStore(root)
    try:
        store.acquire()
        try:
            return _gathered(_entries_of(root))
        finally:
            store.release()
    except OSError as error:
        raise InputError(f"{error.filename or root} cannot be read: {error.strerror}") from None


def _entries_of(root: Path) -> Iterable[Entry]:
    for folder, _, names in os.walk(root, onerror=_raise):
        for file in (Path(folder, name) for name in names):
            if file.is_file() and not file.is_symlink():
                yield file.relative_to(root).as_posix(), file.stat().st_size, file.read_bytes


def _raise(error: OSError) -> None:
    raise error


def _unzipped(data: bytes) -> MemoryStore:
    if len(data) > limits.EXPORT_BYTES:
        raise InputError(f"the import is larger than {limits.EXPORT_BYTES:,} bytes")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            # With other methods, a read unpacks more than the size that the zip declares.
            if {entry.compress_type for entry in files} - {
                zipfile.ZIP_STORED,
                zipfile.ZIP_DEFLATED,
            }:
                raise InputError("the import must be a zip that is deflated, or not compressed")
            return _gathered((f.filename, f.file_size, partial(_read, archive, f)) for f in files)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError) as e:
        raise InputError(f"the import is not a whole zip file: {e!s:.200}") from None


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def _gathered(entries: Iterable[Entry]) -> MemoryStore:
    found, room = {}, limits.EXPORT_BYTES
    for path, size, read in entries:
        if UNSAFE.search(path) or len(path.encode()) > limits.NAME_CHARS:
            raise InputError(f"the import has a path that leaves its folder: {path!r:.100}")
        found[path.removeprefix("./")], room = read, room - size
        if room < 0 or len(found) > limits.EXPORT_FILES:
            raise InputError(
                f"the import holds more than {limits.EXPORT_BYTES:,} bytes"
                f" or {limits.EXPORT_FILES:,} files"
            )
    top, folder = _top_of(found), MemoryStore()
    for path, read in found.items():
        if path.startswith(top) and _is_kept(own := path.removeprefix(top)):
            folder.write(own, read())
    return folder


def _top_of(paths: Iterable[str]) -> str:
    """People zip a folder as often as its inside."""
    states = (re.fullmatch(r"([^/]+/)?(sensory|hormone)/[^/.][^/]*\.json", path) for path in paths)
    tops = {match[1] or "" for match in states if match}
    if "" not in tops and len(tops) != 1:
        raise InputError("the import does not hold the state folder of one being")
    return min(tops)


def _is_kept(path: str) -> bool:
    """A state folder may be shared with a host, whose own files are none of the being's."""
    ours = re.match(r"(sensory|hormone|journal|cards|memory|damaged)/", path, re.IGNORECASE)
    return path in (keys.PATH, routine.PATH, SETTINGS_PATH) or bool(
        ours and path not in OF_THE_PLACE
    )
