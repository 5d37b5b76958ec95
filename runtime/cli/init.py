import os
from pathlib import Path

import click

from vagus.bus.errors import InputError
from vagus.cli.options import json_flag, print_json
from vagus.cli.output import write_output
from vagus.config.setup import FILE_NAME, zone_named
from vagus.persistence.card_files import plain

TEMPLATE = """\
# Settings for Vagus. Each is optional, and what you set here overrides the profile.

# "coder" suits an agent that works with tools all day. "companion" suits one that chats,
# and lets praise and blame move its mood.
{profile}

# Of the prompt line and the readings: "en" or "zh".
language = "{language}"

# Nights and quiet hours are those of this IANA zone, by default the machine's.
{timezone}

# [hormone]
# mode = "observe"    # keep the state, but give no prompt line

# [silence_gate]      # when it may wish to speak first
# quiet_from = 23
# quiet_until = 8
# daily_limit = 1
"""


@click.command("init")
@click.option(
    "--profile",
    type=click.Choice(["coder", "companion"], case_sensitive=False),
    help="By default none.",
)
@click.option("--language", type=click.Choice(["en", "zh"], case_sensitive=False), default="en")
@click.option("--timezone", metavar="ZONE", help="An IANA zone. By default the machine's.")
@click.option("--workspace", metavar="DIR", help="By default the current folder.")
@click.option("--config", metavar="FILE", help="The file to write, in place of DIR/vagus.toml.")
@json_flag
def command(
    profile: str | None,
    language: str,
    timezone: str | None,
    workspace: str | None,
    config: str | None,
    as_json: bool,
) -> None:
    """Write a commented vagus.toml, unless there is one."""
    zone = None if timezone is None else str(zone_named(timezone, "--timezone"))
    folder = Path(workspace or os.environ.get("SENSORIUM_WORKSPACE") or ".").expanduser()
    path = (Path(config).expanduser() if config else folder / FILE_NAME).absolute()
    if not os.path.isdir(path.parent):
        raise InputError(f"{path.parent} is not a folder, or does not exist")
    text = TEMPLATE.format(
        profile=_line("profile", profile, "coder"),
        language=language,
        timezone=_line("timezone", zone, "Asia/Shanghai"),
    )
    write_output(path, text, private=False, replace=False)
    if as_json:
        print_json({"path": str(path)})
    else:
        print(f"Wrote {plain(str(path))}")


def _line(key: str, value: str | None, example: str) -> str:
    return f'{key} = "{value}"' if value else f'# {key} = "{example}"'
