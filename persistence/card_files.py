"""Reads a card's JSON from a folder, a `.dlc.json` file or a Character Card, and nothing else."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from vagus.bus import limits
from vagus.bus.errors import CardError, InputError
from vagus.persistence.character_files import (
    NoCardError,
    is_character,
    is_character_file,
    read_character,
    without_assets,
)
from vagus.persistence.text import parse_json, read_text

MANIFEST = "card.json"
SINGLE_FILE = ".dlc.json"
MODULES = {
    "engine": ("entities", "modifiers", "thresholds", "narratives"),
    "interaction": ("commands", "items"),
    "identity": ("profile", "personality", "speech"),
    "body": ("anatomy", "zones"),
    "behavior": ("lws_rules",),
    "character": ("character",),
}
CHARACTER = "character/character.json"
NO_CARD = "it is no card"
TEXT_FOLDERS = ("narratives/templates", "narratives")
STORED_FOLDERS = ("state", "MEMORY")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class CardSource(Struct, frozen=True):
    """A card's parsed JSON by relative path. The order of keys has meaning."""

    origin: str
    files: dict[str, Any]


class Problem(NamedTuple):
    """Something wrong with a card, at a JSON path in one of its files."""

    severity: Literal["error", "warning"]
    file: str
    path: str
    message: str

    def __str__(self) -> str:
        return plain(": ".join(part for part in (self.file, self.path, self.message) if part))


class BrokenCardError(CardError):
    """A card that cannot be loaded, with all that is wrong with it."""

    def __init__(self, origin: str, problems: Iterable[Problem]) -> None:
        self.origin, self.problems = origin, list(problems)
        super().__init__(origin, self.problems)

    def __str__(self) -> str:
        heading = f"The card at {plain(self.origin)} cannot be loaded:"
        return "\n  ".join([heading, *map(str, self.problems)])


def plain(text: str) -> str:
    """`text` without what could steer a terminal. Newlines and tabs stay."""
    return _CONTROLS.sub("", text)


def find_cards(folder: Path) -> list[Path]:
    """What may be cards in `folder`, by name; or `folder` itself, if it may be one."""
    if _is_card(folder):
        return [folder]
    return [path for path in _entries(folder) if _is_card(path)]


def find_strays(folder: Path) -> list[Path]:
    """The files in a folder of cards that by their names alone are no cards."""
    entries = [] if _is_card(folder) else _entries(folder)
    files = (path for path in entries if path.name.lower() not in _SYSTEM_FILES)
    return [path for path in files if os.path.isfile(path) and not _is_card(path)]


def read_card(path: Path) -> CardSource:
    """Reads all of a card's files, or raises `BrokenCardError`."""
    source, problems = scan_card(path)
    if problems:
        raise BrokenCardError(source.origin, problems)
    return source


def scan_card(path: Path) -> tuple[CardSource, list[Problem]]:
    """The files that can be read, and a problem for each that cannot."""
    if os.path.isdir(path):
        reader = _CardReader(path)
        reader.read_folder()
    elif is_character_file(path) and not path.name.lower().endswith(SINGLE_FILE):
        reader = _CardReader(path.parent)
        reader.read_character(path)
    else:
        reader = _CardReader(Path(os.path.realpath(path)).parent)
        reader.read_single(Path(os.path.realpath(path)).name)
    return CardSource(str(path), reader.files), reader.problems


def character_files(document: dict[str, Any], stem: str) -> dict[str, Any]:
    """The files of the card that plays a Character Card, with `stem` made fit to be its id."""
    card_id = re.sub(r'[<>:"/\\|?*\t\n]', "_", plain(stem)).strip(". ")
    data = document["data"] if isinstance(document.get("data"), dict) else document
    name = data.get("name") or data.get("char_name")
    name = name.strip() if isinstance(name, str) else ""
    manifest = {"card_id": card_id, "card_name": name or card_id, "form": "human"}
    return {MANIFEST: manifest, CHARACTER: document}


def stamp_of(path: Path) -> tuple[tuple[str, int, int, int], ...]:
    """A value that changes when a JSON file of the card is edited, added or removed."""
    files = [str(path)] if os.path.isfile(path) else []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name[0] != "." and name not in STORED_FOLDERS]
        files += [os.path.join(folder, name) for name in names if name.lower().endswith(".json")]
    stamps = []
    for file in sorted(files):
        try:
            status = os.stat(file)
        except OSError:
            continue
        stamps.append((file, status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    return tuple(stamps)


def is_enabled(manifest: Any, module: str) -> bool:
    """Whether the manifest switches `module` on. One that lists no modules enables all."""
    modules = manifest.get("modules") if isinstance(manifest, dict) else None
    if not modules or not isinstance(modules, dict):
        return True
    entry = modules.get(module)
    return entry.get("enabled") is not False if isinstance(entry, dict) else entry is True


def module_files(manifest: Any) -> tuple[dict[tuple[str, str], str], list[Problem]]:
    """The file of each (module, key) that is switched on, and the paths that are refused."""
    files, problems = {}, []
    modules = manifest.get("modules") if isinstance(manifest, dict) else None
    for module, keys in MODULES.items():
        entry = modules.get(module) if isinstance(modules, dict) else None
        for key in keys if is_enabled(manifest, module) else ():
            named = entry.get(key) if isinstance(entry, dict) else None
            try:
                files[module, key] = _inside(f"{module}/{key}.json" if named is None else named)
            except CardError as error:
                problems.append(Problem("error", MANIFEST, f"$.modules.{module}.{key}", str(error)))
    return files, problems


def _inside(named: object) -> str:
    if not isinstance(named, str) or not named or named != plain(named):
        raise CardError("expected the path of a file, or null")
    path = posixpath.normpath(named.replace("\\", "/"))
    top = path.split("/")[0]
    if top in ("", "..") or PureWindowsPath(path).drive:
        raise CardError(f"the path {named!r} leads outside the card")
    if top in STORED_FOLDERS:
        raise CardError(f"the path {named!r} leads into the card's stored data")
    return path


def _is_card(path: Path) -> bool:
    return is_character_file(path) or os.path.lexists(path / MANIFEST)


def _entries(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise CardError(f"{folder}: {error.strerror}") from None


class _CardReader:
    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self.files: dict[str, Any] = {}
        self.problems: list[Problem] = []
        self.size = 0

    def read_folder(self) -> None:
        self._read(MANIFEST, required=True)
        manifest = self.files.get(MANIFEST)
        if isinstance(manifest, dict) and "spec" in manifest and is_character(manifest):
            self.files = character_files(without_assets(manifest), self.root.name)  # a CHARX's
            return
        files, refused = module_files(self.files.get(MANIFEST))
        self.problems += refused
        names = list(files.values())
        for folder in TEXT_FOLDERS:
            try:
                found = [path.name for path in _entries(self._resolve(folder))]
            except CardError as error:
                self._refuse(folder, error)
            else:
                names += [f"{folder}/{name}" for name in found if name.lower().endswith(".json")]
        for name in dict.fromkeys(names):
            if self.size <= limits.CARD_BYTES:
                self._read(name, required=False)
        if (name := files.get(("character", "character"), "")) in self.files:
            self.files[name] = without_assets(self.files[name])

    def read_character(self, path: Path) -> None:
        try:
            self.files = character_files(without_assets(read_character(path)), path.stem)
        except NoCardError as error:
            self.problems.append(Problem("warning", path.name, "", f"{NO_CARD}: {error}"))
        except (InputError, OSError) as error:
            self._refuse(path.name, error)

    def read_single(self, name: str) -> None:
        self._read(name, required=True)
        if self.problems:
            return
        document = self.files.pop(name)
        match {"configs": {}, **document} if isinstance(document, dict) else None:
            case {"card": dict(manifest), "configs": dict(configs)}:
                files, self.problems = module_files(manifest)
                named = {"__".join(slot): file for slot, file in files.items()}
                for key, value in configs.items():
                    self.files[named.get(key, key.replace("__", "/") + ".json")] = value
                self.files[MANIFEST] = manifest
            case _:
                message = 'expected an object with the objects "card" and "configs"'
                self.problems.append(Problem("error", name, "$", message))

    def _read(self, name: str, *, required: bool) -> None:
        try:
            path = self._resolve(name)
            if not os.path.lexists(path) and not required:
                return
            if not os.path.isfile(path):
                raise CardError("not a regular file" if os.path.lexists(path) else "no such file")
            self.size += os.path.getsize(path)
            if self.size > limits.CARD_BYTES:
                raise CardError(f"the card is larger than the limit of {limits.CARD_BYTES:,} bytes")
            self.files[name] = parse_json(read_text(path, limits.CARD_BYTES, name), name)
        except (InputError, OSError) as error:
            self._refuse(name, error)

    def _resolve(self, name: str) -> Path:
        path = Path(os.path.realpath(self.root / name))
        if not path.is_relative_to(self.root):
            raise CardError("a link that leads outside the card")
        return path

    def _refuse(self, name: str, error: Exception) -> None:
        message = str(error).removeprefix(name).lstrip(",: ")
        self.problems.append(Problem("error", plain(name), "", plain(message)))
