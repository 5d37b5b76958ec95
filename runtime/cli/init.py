import os
import re
from contextlib import suppress
from pathlib import Path

import click

from vagus.bus.errors import InputError
from vagus.cli.options import json_flag, print_json
from vagus.cli.output import write_output
from vagus.config import profile_files
from vagus.config.setup import FILE_NAME, zone_named
from vagus.hosts.hook.dialects import DIALECTS
from vagus.hosts.hook.place import find_place
from vagus.hosts.install import plan
from vagus.hosts.install.hosts import BY_HAND, other_status_line
from vagus.persistence.card_files import plain

TEMPLATE = """\
# Settings for Vagus. Each is optional, and what you set here overrides the profile.

# "coder" suits an agent that works with tools all day. "companion" suits one that chats,
# and lets praise and blame move its mood. "dsh" behaves as DSH's three plugins do.
{profile}

# Of the prompt line and the readings: "en" or "zh".
language = "{language}"

# Nights and quiet hours are those of this IANA zone, by default the machine's.
{timezone}

# [prompt]
# style = "tagged"    # for a program that reads the lines; models follow "plain" best

# [hormone]
# mode = "observe"    # keep the state, but give no prompt line

# [silence_gate]      # when it may wish to speak first
# quiet_from = 23
# quiet_until = 8
# daily_limit = 1
"""
EMPTY = {".json": "{}\n", ".yml": "[]\n"}
FOR_A_HOST = (
    "# Written by `vagus init --host`. Its --remove deletes this file, unless you edit it.\n"
)


@click.command("init")
@click.option(
    "--profile",
    type=click.Choice(profile_files.NAMES, case_sensitive=False),
    help="By default none. With --host it is coder, and dsh for DSH.",
)
@click.option("--language", type=click.Choice(["en", "zh"], case_sensitive=False), default="en")
@click.option("--timezone", metavar="ZONE", help="An IANA zone. By default the machine's.")
@click.option("--workspace", metavar="DIR", help="By default the current folder.")
@click.option("--config", metavar="FILE", help="The file to write, in place of DIR/vagus.toml.")
@click.option(
    "--host",
    type=click.Choice(sorted(DIALECTS), case_sensitive=False),
    help="Also add the hooks and the MCP server to this coding agent's files.",
)
@click.option("--remove", is_flag=True, help="Undo --host.")
@json_flag
def command(
    profile: str | None,
    language: str,
    timezone: str | None,
    workspace: str | None,
    config: str | None,
    host: str | None,
    remove: bool,
    as_json: bool,
) -> None:
    """Write a commented vagus.toml, unless there is one, and set up a coding agent."""
    if remove and not host:
        raise click.UsageError("--remove needs --host, to say which host to remove Vagus from")
    zone = None if timezone is None else str(zone_named(timezone, "--timezone"))
    folder = Path(workspace or os.environ.get("SENSORIUM_WORKSPACE") or ".").expanduser()
    path = (Path(config).expanduser() if config else folder / FILE_NAME).absolute()
    for needed in (path.parent, folder.absolute()) if host else (path.parent,):
        if not os.path.isdir(needed):
            raise InputError(f"{needed} is not a folder, or does not exist")
    if not host:
        write_output(path, _settings(profile, language, zone), private=False, replace=False)
        if as_json:
            print_json({"path": str(path)})
        else:
            print(f"Wrote {plain(str(path))}")
        return
    try:
        changes = plan.changes(host, folder.resolve(), path if config else None, remove)
    except InputError as error:
        raise InputError(f"{error}; no file was changed") from None
    to_do = [] if remove else [*plan.lacking(host, folder.resolve()), BY_HAND[host]]
    to_do += [] if remove else plan.path_advice()
    if host == "claude-code" and not remove and (theirs := other_status_line(folder.resolve())):
        to_do.append(f"The status line in {theirs} stays. It can run: vagus status --line")
    state_dir = find_place(str(folder.resolve()), config and str(path), os.curdir).state_dir
    suited = "dsh" if host == "dsh" else "coder"
    if remove:
        if _is_unedited(path) and not _has_other_hosts(folder, host):
            changes[path] = ""
    elif not os.path.lexists(path):
        changes[path] = FOR_A_HOST + _settings(profile or suited, language, zone)
    elif profile or zone or language != "en":
        to_do.insert(0, f"{path} exists already, and was left as it is.")
    elif host == "dsh" and "profile" not in _text_settings(_text_of(path)):
        to_do.insert(0, f'To behave as the plugins did, begin {path} with: profile = "dsh"')
    _apply(changes, folder.resolve())
    if remove and os.path.isdir(state_dir):
        to_do.append(f"The being's state is left in {state_dir}. Delete that folder to erase it.")
    written = [str(changed) for changed in changes if os.path.lexists(changed)]
    deleted = [str(changed) for changed in changes if not os.path.lexists(changed)]
    if as_json:
        print_json({"path": str(path), "written": written, "deleted": deleted, "to_do": to_do})
    else:
        done = [f"Wrote {name}" for name in written] + [f"Deleted {name}" for name in deleted]
        print(plain("\n".join([*(done or ["Nothing had to change."]), *to_do])))


def _apply(changes: dict[Path, str], workspace: Path) -> None:
    for path, text in changes.items():
        if text or path.is_symlink():  # Deleting a link would leave Vagus in the file behind it.
            # A host's settings may hold secrets, so the file keeps its permissions.
            mode = path.stat().st_mode if path.exists() else None
            path.parent.mkdir(0o700 if path.parent.name == ".dsh" else 0o777, exist_ok=True)
            write_output(path, text or EMPTY.get(path.suffix, ""), private=mode is not None)
            if mode is not None:
                path.chmod(mode)
        else:
            path.unlink()
            if path.parent.parent == workspace:
                with suppress(OSError):  # It holds other files.
                    path.parent.rmdir()


def _has_other_hosts(workspace: Path, host: str) -> bool:
    try:
        return any(plan.wired(other, workspace) for other in DIALECTS if other != host)
    except InputError:
        return True


def _text_of(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""


def _text_settings(text: str) -> dict[str, str]:
    return dict(re.findall(r"""(?m)^(\w+) *= *["'](.*)["']""", text))


def _is_unedited(path: Path) -> bool:
    text = "" if path.is_symlink() else _text_of(path)
    set_to = _text_settings(text)
    chosen = set_to.get("profile"), set_to.get("language", ""), set_to.get("timezone")
    return text == FOR_A_HOST + _settings(*chosen)


def _settings(profile: str | None, language: str, zone: str | None) -> str:
    return TEMPLATE.format(
        profile=_line("profile", profile, "coder"),
        language=language,
        timezone=_line("timezone", zone, "Asia/Shanghai"),
    )


def _line(key: str, value: str | None, example: str) -> str:
    return f'{key} = "{value}"' if value else f'# {key} = "{example}"'
