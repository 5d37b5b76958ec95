"""Writes reference.md from the source. `make docs` runs it, and a test keeps the page current.

An event or a command is described by its docstring. A setting or a limit is described by the
comment at the end of its line, or by a `#:` comment on the line above.
"""

import ast
import inspect
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args, get_origin

import attrs
import click
import msgspec

from vagus.actors.wiring import routes_with
from vagus.bus import events, limits
from vagus.cli.group import vagus
from vagus.config.settings import OTHER_TABLES, GeneralSettings

PAGE = Path(__file__).with_name("reference.md")
MIB = 2**20
TEMPLATE = """\
# Reference

`make docs` writes this page from the source. Do not edit it by hand.

## Events

Pass these to `being.emit`. In a [scenario](commands.md#scenarios) and over HTTP, an event is a JSON
object with the same fields and the `type` shown.

{events}

## Commands

`vagus COMMAND --help` lists a command's options.

{commands}

## Settings

These are the keys of [`vagus.toml`](settings.md), with their defaults. The table of each sense,
and `[hormone]` and `[emotion]`, also has a `period`: the seconds between ticks, by default 300.
Other spans are in minutes unless they say otherwise. The constants are explained with the rules
that use them, under [Senses](senses.md), [Hormones](hormones.md) and [Bonds](bonds-and-manners.md).

{settings}

## Limits

Input past a limit is [refused](reliability.md#limits), unless its row says otherwise.

{limits}
"""


def page() -> str:
    tables = {route.rules.name: route.rules.settings_type for route in routes_with(())}
    sections = [settings("Top level", GeneralSettings)]
    sections += [settings(f"`[{name}]`", kind) for name, kind in (tables | OTHER_TABLES).items()]
    return TEMPLATE.format(
        events=table(("Event", "`type`", "Meaning"), map(event_row, get_args(events.Event))),
        commands=table(("Command", "Does"), command_rows(vagus, "vagus")),
        settings="\n\n".join(filter(None, sections)),
        limits=table(("Limit", "Value", "Applies to"), limit_rows()),
    )


def event_row(event: type[msgspec.Struct]) -> Sequence[str]:
    fields = ", ".join(
        field.name if field.required else f"{field.name}={field.default!r}"
        for field in msgspec.structs.fields(event)
    )
    tag = event.__struct_config__.tag
    shown = f"`{tag}`" if tag else ""
    return f"`{event.__name__}({fields})`", shown, event.__doc__ or ""


def command_rows(group: click.Group, path: str) -> Iterator[Sequence[str]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from command_rows(command, f"{path} {name}")
        elif command and not command.hidden:
            arguments = [word for one in command.params for word in one.get_usage_pieces(context)]
            summary = inspect.cleandoc(command.help or "").split("\n\n")[0]
            yield f"`{' '.join([path, name, *arguments])}`", summary


def settings(title: str, kind: type) -> str:
    """Those with a comment get a row. The rest are constants of a formula, and are only listed."""
    meanings, rows, constants = comments(kind), [], []
    for field in attrs.fields(kind):
        default = "none" if field.default is None else shown(field.default)
        if meaning := meanings.get(field.name):
            rows.append((f"`{field.name}`", default + other_choices(field), meaning))
        elif (field.name, field.default) != ("period", 300):
            constants.append(f"`{field.name}` {default}{other_choices(field)}")
    parts = [f"### {title}"]
    if rows:
        parts.append(table(("Key", "Default", "Meaning"), rows))
    if constants:
        parts.append("Constants: " * bool(rows) + ", ".join(constants) + ".")
    return "\n\n".join(parts) if rows or constants else ""


def other_choices(field: "attrs.Attribute[Any]") -> str:
    kinds = [kind for kind in (field.type, *get_args(field.type)) if get_origin(kind) is Literal]
    others = [shown(one) for kind in kinds for one in get_args(kind) if one != field.default]
    return f" (or {', '.join(others)})" if others else ""


def limit_rows() -> Iterator[Sequence[str]]:
    meanings = comments(limits)
    for name, value in vars(limits).items():
        if name.isupper():
            in_mib = name.endswith("_BYTES") and value % MIB == 0
            yield f"`{name}`", f"{value // MIB} MiB" if in_mib else shown(value), meanings[name]


def comments(source: type | ModuleType) -> dict[str, str]:
    """The comment of each name that a class or a module assigns to, or "" if it has none."""
    lines = (text := inspect.getsource(source)).splitlines()
    body, found = ast.parse(text).body, {}
    for node in body[0].body if isinstance(body[0], ast.ClassDef) else body:
        match node:
            case ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]):
                above = lines[node.lineno - 2].partition("#: ")[2]
                found[name] = above or lines[(node.end_lineno or 0) - 1].partition("  # ")[2]
    return found


def shown(value: object) -> str:
    return f"{value:,}" if type(value) is int else json.dumps(value, ensure_ascii=False)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |"
        for row in (heads, *rows)
    )
    return "\n".join([head, "|---" * len(heads) + "|", *body])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
