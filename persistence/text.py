"""Reads the files that people write by hand, with errors that name file, line and cause.

The command hook imports this module on every tool call, so it does without `pathlib` and `typing`.
"""

import json
import os

from vagus.bus import limits
from vagus.bus.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

ENCODING = "utf-8-sig"  # This is UTF-8 that drops the byte-order mark which some editors add.


def to_text(data: bytes, errors: str = "strict") -> str:
    """Decodes any file that a person may have saved. `errors` is as for `bytes.decode`."""
    return data.decode(ENCODING, errors)


def read_text(path: os.PathLike[str], limit: int, name: str | None = None) -> str:
    """The text of a UTF-8 file of at most `limit` bytes. Errors call the file `name`."""
    name = name or str(path)
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size or limit  # A pipe has no size.
            data = file.read(min(size, limit) + 1)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"{name!r} is not a path") from None
    if len(data) > limit:
        raise InputError(f"{name}: larger than the limit of {limit:,} bytes")
    return decode(data, name)


def decode(data: bytes, name: str, first_line: int = 1) -> str:
    """Like `to_text`, but raises `InputError` with the line that is not UTF-8."""
    try:
        return to_text(data)
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"{name}, line {line}: not UTF-8; save the file as UTF-8") from None


def parse_json(text: str, name: str, first_line: int = 1, mend: bool = False) -> "Any":
    """Returns a JSON value that `check_storable` accepts, or raises `InputError`.

    With `mend`, half of an emoji is not refused. JavaScript leaves one where it cuts a text short.
    """
    place = name if "\n" in text else f"{name}, line {first_line}"
    try:
        value = map_text(well_formed, json.loads(text)) if mend else json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{name}, line {line}: {_cause_of(error)}") from None
    except RecursionError:
        raise InputError(f"{place}: nested deeper than {limits.NESTING} levels") from None
    except ValueError:
        raise InputError(f"{place}: a number has too many digits") from None
    check_storable(value, place)
    return value


def map_text(change: "Callable[[str], str]", value: "Any") -> "Any":
    """A copy of a JSON value, with each of its texts and keys changed."""
    if isinstance(value, dict):
        return {change(key): map_text(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(change, item) for item in value]
    return change(value) if isinstance(value, str) else value


def check_storable(value: object, name: str) -> None:
    """Refuses what a JSON file cannot hold: NaN, infinities, lone surrogates, other types."""
    steps: list[str | int] = []
    if fault := _fault_in(value, steps):
        path = "".join(f".{step:.100}" if isinstance(step, str) else f"[{step}]" for step in steps)
        raise InputError(f"{name}: {fault.format(path=f'${path}')}")


def _fault_in(value: object, steps: list[str | int]) -> str | None:
    """Describes the first value that cannot be stored, and leaves `steps` leading to it."""
    if len(steps) > limits.NESTING:
        return f"nested deeper than {limits.NESTING} levels"
    if isinstance(value, str):
        return None if _is_text(value) else "{path} holds a lone surrogate, which is not text"
    if isinstance(value, int | float):
        return None if abs(value) <= 1e300 else "{path} is not a finite number"
    if isinstance(value, dict) and not all(map(_is_text, value)):
        return "{path} has a key that is not text"
    if not isinstance(value, dict | list | tuple):
        return None if value is None else f"{{path}} is a {type(value).__name__}, not a JSON value"
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        steps.append(step)
        if fault := _fault_in(item, steps):
            return fault
        steps.pop()
    return None


def _is_text(value: object) -> bool:
    return isinstance(value, str) and (value.isascii() or value == well_formed(value))


def well_formed(text: str) -> str:
    """`text` with a question mark for each lone surrogate."""
    return text.encode("utf-8", "replace").decode()


def _cause_of(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not (before or after):
        return "empty, where JSON was expected"
    if after.startswith(("//", "/*", "#")):
        return "JSON allows no comments"
    if "trailing comma" in error.msg or (before.endswith(",") and after.startswith(("]", "}"))):
        return "JSON allows no trailing comma"
    if after.startswith(("'", "“", "‘")):
        return 'JSON needs straight double quotes (")'
    if error.msg == "Extra data" and after.strip() == ",":
        return "JSON allows no trailing comma"
    return stray(after[:1]) or f"not valid JSON ({error.msg})"


def stray(character: str) -> str | None:
    """Names the character that a parser stopped at, if it is one that pasting brings along."""
    import unicodedata

    if character == "`":
        return "a backtick cannot stand here; delete Markdown's ``` lines"
    if character.isascii() or character.isalnum():
        return None
    name = unicodedata.name(character, "a character").lower()
    return f"{name} (U+{ord(character):04X}) cannot stand here; delete it or retype it in ASCII"
