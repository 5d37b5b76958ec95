"""Parses TOML that people wrote by hand, with errors that name file, line and cause."""

import re
import tomllib
from typing import Any

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.persistence.text import stray

# The time that tomllib takes grows with the square of a dotted key's length.
PART = r"""[ \t]*+(?:[\w-]++|"(?:\\.|[^"\n])*+"|'[^'\n]*+')[ \t]*+"""
LONG_KEY = re.compile(rf"(?m)(?:^|[\[{{,])(?:{PART}\.){{{limits.KEY_PARTS}}}")


def parse_toml(text: str, name: str) -> dict[str, Any]:
    """Raises `InputError`."""
    if key := LONG_KEY.search(text):
        line = text.count("\n", 0, key.start()) + 1
        raise InputError(f"{name}, line {line}: a key has more than {limits.KEY_PARTS} parts")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if at := re.search(r"line (\d+), column (\d+)\)$", str(error)):
            line, column = int(at[1]), int(at[2])
            found = text.replace("\r\n", "\n").split("\n")[line - 1][column - 1 : column]
            if found == "\r":
                raise InputError(
                    f"{name}, line {line}: a line ends in CR alone; save the file with LF or CRLF"
                ) from None
            if cause := stray(found):
                raise InputError(f"{name}, line {line}: {cause}") from None
        raise InputError(f"{name}: not valid TOML: {error}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: a value is too long or nested too deeply") from None
