"""Takes a Character Card's JSON out of a JSON, PNG, CHARX or JPEG file, and nothing else."""

import base64
import io
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from vagus.bus import limits
from vagus.bus.errors import CardError
from vagus.persistence.text import decode, parse_json

SPECS = ("chara_card_v2", "chara_card_v3")
CHUNKS = (b"ccv3", b"chara")  # the first that is there wins
# Keys of V1, and of Pygmalion's form of it, that other kinds of JSON have no use for.
_MARKS = ("first_mes", "mes_example", "char_persona", "char_greeting", "example_dialogue")
_TEXTS = ("description", "personality", "scenario", "world_scenario")
_JPEG = b"\xff\xd8\xff"  # RisuAI puts a CHARX behind a JPEG's picture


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
    with open(path, "rb") as file:
        return _character_in(file, _READERS[path.suffix.lower()], path.name)


def character_from(data: bytes) -> dict[str, Any]:
    """The whole JSON of a card whose kind of file is told by its start. Raises `InputError`."""
    is_zip = data.startswith((b"PK", _JPEG))
    read = _from_charx if is_zip else _from_png if data.startswith(b"\x89PNG") else _from_json
    return _character_in(io.BytesIO(data), read, "the card")


def without_assets(document: Any) -> Any:
    """A card's fields, less the pictures and scripts that can be most of its size.

    An extension that is dropped leaves `true` in its place, so that a check can name it.
    """
    if not isinstance(document, dict):
        return document
    if isinstance(data := document.get("data"), dict):
        return {"spec": document.get("spec"), "data": without_assets(data)}
    kept = dict(document)
    if "assets" in kept:
        kept["assets"] = bool(kept["assets"])
    if isinstance(extensions := kept.get("extensions"), dict):
        kept["extensions"] = {
            key: value if key in ("depth_prompt", "world") else _holds_something(value)
            for key, value in extensions.items()
        }
    return kept


def _holds_something(value: object) -> bool:
    return any(value.values()) if isinstance(value, dict) else bool(value)


def _character_in(file: BinaryIO, read: Callable[[BinaryIO], bytes], name: str) -> dict[str, Any]:
    if file.seek(0, os.SEEK_END) > limits.CHARACTER_FILE_BYTES:
        raise CardError(f"larger than the limit of {limits.CHARACTER_FILE_BYTES:,} bytes")
    file.seek(0)
    document = parse_json(decode(_within_limit(read(file)), name), name)
    if not is_character(document, packed=read is not _from_json):
        raise NoCardError("its JSON lacks a Character Card's marks: `spec`, or `first_mes`")
    return dict(document)


def _from_json(file: BinaryIO) -> bytes:
    return file.read(limits.CARD_BYTES + 1)


def _from_png(file: BinaryIO) -> bytes:
    import png

    found: dict[bytes, tuple[bytes, bytes]] = {}
    try:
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
        return text if text.lstrip().startswith(b"{") else base64.b64decode(text + b"==")
    except CardError:
        raise
    except (ValueError, zlib.error) as error:
        raise CardError(f"the PNG's `{keyword.decode()}` text is damaged ({error})") from None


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


def _from_charx(file: BinaryIO) -> bytes:
    import zipfile

    if file.read(len(_JPEG)) == _JPEG and not zipfile.is_zipfile(file):
        raise NoCardError("the picture has no CHARX in it; an editor may have dropped it")
    try:
        with zipfile.ZipFile(file) as archive:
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
            with archive.open(entry.filename) as packed:
                return packed.read(limits.CARD_BYTES + 1)
    except CardError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise CardError(f"the zip is cut short, damaged or encrypted ({error!s:.100})") from None


def _within_limit(data: bytes, times: int = 1) -> bytes:
    if len(data) > times * limits.CARD_BYTES:
        raise CardError(f"its JSON is larger than the limit of {limits.CARD_BYTES:,} bytes")
    return data


_READERS: dict[str, Callable[[BinaryIO], bytes]] = {
    ".json": _from_json,
    ".png": _from_png,
    ".apng": _from_png,
    ".charx": _from_charx,
    ".jpg": _from_charx,
    ".jpeg": _from_charx,
}
