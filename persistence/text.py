"""Reads the files that people write by hand, with errors that name file, line and cause."""

import json
import math
from pathlib import Path
from typing import Any

from vagus.bus import limits
from vagus.bus.errors import InputError


def read_text(path: Path, limit: int, name: str | None = None) -> str:
    """The text of a UTF-8 file of at most `limit` bytes. Errors call the file `name`."""
    name = name or str(path)
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{name}: larger than the limit of {limit:,} bytes")
    return decode(data, name)


def decode(data: bytes, name: str, first_line: int = 1) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"{name}, line {line}: not UTF-8; save the file as UTF-8") from None


def parse_json(text: str, name: str, first_line: int = 1) -> Any:
    """A JSON value that `check_storable` accepts."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{name}, line {line}: {_cause_of(error)}") from None
    except RecursionError:
        raise InputError(f"{name}: nested deeper than {limits.NESTING} levels") from None
    except ValueError:
        raise InputError(f"{name}: a number has too many digits") from None
    check_storable(value, name)
    return value


def check_storable(value: object, name: str, path: str = "$", depth: int = 0) -> None:
    """Refuses what a JSON file cannot hold: NaN, infinities, lone surrogates, other types."""
    if depth > limits.NESTING:
        raise InputError(f"{name}: nested deeper than {limits.NESTING} levels")
    if isinstance(value, str):
        if not value.isascii() and value != well_formed(value):
            raise InputError(f"{name}: {path} holds a lone surrogate, which is not text")
    elif isinstance(value, int | float):
        if abs(value) > 1e300 or math.isnan(value):
            raise InputError(f"{name}: {path} is not a finite number")
    elif isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(key, str) or key != well_formed(key):
                raise InputError(f"{name}: {path} has a key that is not text")
            check_storable(item, name, f"{path}.{key}", depth + 1)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            check_storable(item, name, f"{path}[{index}]", depth + 1)
    elif value is not None:
        raise InputError(f"{name}: {path} is a {type(value).__name__}, not a JSON value")


def well_formed(text: str) -> str:
    """`text` with a question mark for each lone surrogate."""
    return text.encode("utf-8", "replace").decode()


def _cause_of(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#")):
        return "JSON allows no comments"
    if "trailing comma" in error.msg or (before.endswith(",") and after.startswith(("]", "}"))):
        return "JSON allows no trailing comma"
    return f"not valid JSON ({error.msg})"
