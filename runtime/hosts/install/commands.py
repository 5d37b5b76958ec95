"""The command lines that a host's files give for Vagus: writing them, and knowing them again."""

import re
import shlex
import shutil
import sys
from pathlib import Path

ON_WINDOWS = sys.platform == "win32"
CALL = "& "  # PowerShell takes a quoted path for mere text without this operator.
_PROGRAM = r"""(?:^|[\s/\\"'])vagus(?:\.exe)?["']?\s+"""
_SHELL_OPERATOR = re.compile(r"[;&|\n]")


def command_line(subcommand: str, config: Path | None, *arguments: str) -> list[str]:
    """The bare name suits a file that a team shares, but works only if it is on the PATH."""
    program = (
        ["vagus"] if shutil.which("vagus") else [Path(sys.executable).as_posix(), "-m", "vagus"]
    )
    return [*program, subcommand, *arguments, *(["--config", config.as_posix()] if config else [])]


def for_powershell(words: list[str]) -> str:
    doubled = (re.sub("['‘’]", r"\g<0>\g<0>", word) for word in words)
    line = " ".join(word if re.fullmatch(r"[\w./:-]+", word) else f"'{word}'" for word in doubled)
    return CALL + line if line.startswith("'") else line


def runs(line: object, subcommand: str) -> bool:
    return isinstance(line, str) and bool(re.search(rf"{_PROGRAM}{subcommand}(?:\s|$)", line))


def runs_only(line: object, subcommand: str) -> bool:
    """Whether removing the line would remove nothing of the user's own."""
    unquoted = re.sub(r"'[^']*'", "x", str(line).removeprefix(CALL))
    return runs(line, subcommand) and not _SHELL_OPERATOR.search(unquoted)


def line_of(server: object) -> str:
    """The command line of an MCP server's entry."""
    match server:
        case {"command": str(program), "args": list(arguments)}:
            return shlex.join([program, *map(str, arguments)])
    return ""
