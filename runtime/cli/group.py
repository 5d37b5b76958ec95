"""Finds the subcommand, and turns every failure into a line or two."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from vagus.bus.errors import VagusError
from vagus.bus.spelling import meant
from vagus.persistence.card_files import plain

COMMANDS = (
    "demo", "init", "run", "status", "watch", "why", "report", "replay",
    "call", "card", "simulate", "habitat", "serve", "mcp", "hook", "doctor", "bench",
)  # fmt: skip
FOLDERS = ("card", "demo", "watch")


class Group(click.Group):
    """Guesses at a wrong command only if one is much like it; click would guess at more."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in (known := self.list_commands(ctx)) and not ctx.resilient_parsing:
            ctx.fail(_no_such("command", args[0], known, ctx))
        return super().resolve_command(ctx, args)


def _no_such(kind: str, word: str, known: list[str], ctx: click.Context) -> str:
    name = meant(word, known)
    hint = f"did you mean {name}?" if name else f"{ctx.command_path} --help lists them"
    return f"there is no {kind} {word!r:.60} ({hint})"


def _message_of(error: click.ClickException) -> str:
    if isinstance(error, click.NoSuchOption) and (ctx := error.ctx):
        known = [o for p in ctx.command.get_params(ctx) for o in p.opts if o.startswith("--")]
        return _no_such("option", error.option_name, known, ctx)
    return error.format_message()


class Commands(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = f"{cmd_name}.commands" if cmd_name in FOLDERS else cmd_name
        command: click.Command = import_module(f"vagus.cli.{module}").command
        return command


class Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vagus")
def vagus() -> None:
    """An inner state for long-lived LLM agents that is computed, not prompted."""


def complain(message: object) -> None:
    print(f"vagus: {plain(str(message))}", file=sys.stderr)


def run(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    logging.getLogger("vagus").addHandler(Warnings(logging.WARNING))
    try:
        status = vagus.main(arguments or ["--help"], "vagus", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        complain(_message_of(error))
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return 130
    except BaseExceptionGroup as errors:  # Ctrl-C may land in any of trio's tasks
        if errors.subgroup(KeyboardInterrupt) is None:
            raise
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return 141
    except (VagusError, OSError) as error:
        complain(error)
        return 1
    return status if isinstance(status, int) else 0
