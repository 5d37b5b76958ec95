"""Takes a Character Card's JSON out of a `.json`, `.png` or `.charx` file, and nothing else."""

import base64
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vagus.bus import limits
from vagus.bus.errors import CardError
from vagus.persistence.text import decode, parse_json, read_text

SPECS = ("chara_card_v2", "chara_card_v3")
CHUNKS = (b"ccv3", b"chara")  # the first that is there wins
# Keys of V1, and of Pygmalion's form of it, that other kinds of JSON have no use for.
_MARKS = ("first_mes", "mes_example", "char_persona", "char_greeting", "example_dialogue")
_TEXTS = ("description", "personality", "scenario", "world_scenario")


class NoCardError(CardError):
    """A sound file that holds something else, such as a plain picture."""


def is_character_file(path: Path) -> bool:
    return path.suffix.lower() in _READERS and os.path.isfile(path)


def is_character(document: Any, *, packed: bool = False) -> bool:
    """V1 has no `spec`, so it is known by its keys, or by being `packed` as only a card is.

    A name and a description are no mark: an app's own records have them, and may be private.
    """
    if not isinstance(document, dict):
        return False
    if document.get("spec") is not None:
        return str(document["spec"]).lower() in SPECS
    if isinstance(document.get("data"), dict) and "name" in document["data"]:
        document = document["data"]
    named = "name" in document or "char_name" in document
    marks = _MARKS + _TEXTS if packed else _MARKS
    is_marked = any(key in document for key in marks)
    return named and (is_marked or document.keys() >= {"personality", "scenario"})


def read_character(path: Path) -> dict[str, Any]:
    """The card's whole JSON. Raises `InputError` or `OSError`."""
    if os.path.getsize(path) > limits.CHARACTER_FILE_BYTES:
        raise CardError(f"larger than the limit of {limits.CHARACTER_FILE_BYTES:,} bytes")
    document = parse_json(_READERS[path.suffix.lower()](path), path.name)
    if not is_character(document, packed=path.suffix.lower() != ".json"):
        raise NoCardError("its JSON lacks a Character Card's marks: `spec`, or `first_mes`")
    return dict(document)


def without_assets(document: Any) -> Any:
    """A card's fields, less the pictures and scripts that can be most of its size."""
    if not isinstance(document, dict):
        return document
    if isinstance(data := document.get("data"), dict):
        return {"spec": document.get("spec"), "data": without_assets(data)}
    return {key: value for key, value in document.items() if key not in ("assets", "extensions")}


def _from_json(path: Path) -> str:
    return read_text(path, limits.CARD_BYTES, path.name)


def _from_png(path: Path) -> str:
    import png

    found: dict[bytes, tuple[bytes, bytes]] = {}
    try:
        with open(path, "rb") as file:
            for count, (kind, data) in enumerate(png.Reader(file=file).chunks()):
                if count >= limits.PNG_CHUNKS:
                    raise CardError(f"the PNG has more than {limits.PNG_CHUNKS:,} chunks")
                if kind in (b"tEXt", b"zTXt", b"iTXt"):
                    keyword, _, rest = data.partition(b"\0")
                    if keyword.lower() in CHUNKS:
                        found[keyword.lower()] = kind, rest
    except (png.Error, EOFError) as error:
        cause = " ".join(map(str, error.args))
        raise CardError(f"the PNG is cut short or damaged ({cause:.100})") from None
    if (keyword := next((name for name in CHUNKS if name in found), None)) is None:
        raise NoCardError(
            "the picture has no `ccv3` or `chara` text; an editor may have dropped it"
        )
    try:
        text = _chunk_text(*found[keyword])
        # Some tools leave the padding out, and too much of it does no harm.
        data = text if text.lstrip().startswith(b"{") else base64.b64decode(text + b"==")
    except CardError:
        raise
    except (ValueError, zlib.error) as error:
        raise CardError(f"the PNG's `{keyword.decode()}` text is damaged ({error})") from None
    return decode(_within_limit(data), path.name)


def _chunk_text(kind: bytes, rest: bytes) -> bytes:
    """The text that follows a chunk's keyword."""
    if kind == b"tEXt":
        return rest
    if kind == b"iTXt":
        _language, _title, text = rest[2:].split(b"\0", 2)
        if rest[0] == 0:
            return text
    else:
        text = rest[1:]
    return _within_limit(zlib.decompressobj().decompress(text, 2 * limits.CARD_BYTES + 1), 2)


def _from_charx(path: Path) -> str:
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > limits.CHARX_BYTES:
                raise CardError(
                    f"it unpacks to more than the limit of {limits.CHARX_BYTES:,} bytes"
                )
            if "card.json" not in archive.namelist():
                raise CardError("the zip has no card.json at its root")
            entry = archive.getinfo("card.json")
            # With the other methods, `zipfile` unpacks without bound before it counts.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise CardError("card.json is packed by another method than deflate; zip it again")
            with archive.open(entry.filename) as file:
                data = file.read(limits.CARD_BYTES + 1)
    except CardError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise CardError(f"the zip is cut short, damaged or encrypted ({error!s:.100})") from None
    return decode(_within_limit(data), path.name)


def _within_limit(data: bytes, times: int = 1) -> bytes:
    if len(data) > times * limits.CARD_BYTES:
        raise CardError(f"its JSON is larger than the limit of {limits.CARD_BYTES:,} bytes")
    return data


_READERS: dict[str, Callable[[Path], str]] = {
    ".json": _from_json,
    ".png": _from_png,
    ".apng": _from_png,
    ".charx": _from_charx,
}
