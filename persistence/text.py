"""Reads the files that people write by hand, with errors that name file, line and cause."""

import json
import os
from pathlib import Path
from typing import Any

from vagus.bus import limits
from vagus.bus.errors import InputError


def read_text(path: Path, limit: int, name: str | None = None) -> str:
    """The text of a UTF-8 file of at most `limit` bytes. Errors call the file `name`."""
    name = name or str(path)
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size or limit  # a pipe has none
            data = file.read(min(size, limit) + 1)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"{name!r} is not a path") from None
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
    place = name if "\n" in text else f"{name}, line {first_line}"
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{name}, line {line}: {_cause_of(error)}") from None
    except RecursionError:
        raise InputError(f"{place}: nested deeper than {limits.NESTING} levels") from None
    except ValueError:
        raise InputError(f"{place}: a number has too many digits") from None
    check_storable(value, place)
    return value


def check_storable(value: object, name: str) -> None:
    """Refuses what a JSON file cannot hold: NaN, infinities, lone surrogates, other types."""
    steps: list[str | int] = []
    if fault := _fault_in(value, steps):
        path = "".join(f".{step:.100}" if isinstance(step, str) else f"[{step}]" for step in steps)
        raise InputError(f"{name}: {fault.format(path=f'${path}')}")


def _fault_in(value: object, steps: list[str | int]) -> str | None:
    """When there is one, `steps` is left leading to it."""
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
    if after.startswith(("//", "/*", "#")):
        return "JSON allows no comments"
    if "trailing comma" in error.msg or (before.endswith(",") and after.startswith(("]", "}"))):
        return "JSON allows no trailing comma"
    if after.startswith(("'", "“", "‘")):
        return 'JSON needs straight double quotes (")'
    return f"not valid JSON ({error.msg})"
