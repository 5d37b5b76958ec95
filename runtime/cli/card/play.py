"""`vagus card play`: lines from a prompt or a pipe go to a card in a real being."""

import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import trio
from rich.console import Console
from rich.text import Text

from vagus.actors.dlc.format.card import CardDefinition
from vagus.api.runner import LiveRunner
from vagus.bus import limits
from vagus.bus.errors import InputError, VagusError
from vagus.cli.group import complain
from vagus.cli.messages import one_line
from vagus.cli.options import json_text
from vagus.cli.signals import run_until_stopped, side_tasks
from vagus.config.clock import reader_of
from vagus.config.setup import Setup
from vagus.ipc import access
from vagus.live.opening import Plan, open_driver
from vagus.persistence.card_files import plain
from vagus.persistence.store import MemoryStore
from vagus.persistence.text import decode

ReadLine = Callable[[], str | None]  # it blocks, and gives None at the end
LINE_BYTES = 4 * limits.TEXT_CHARS
LEAVING = ("/quit", "/exit")


def play_card(
    path: Path, card: CardDefinition, workspace: Path, setup: Setup, *, keep: bool, as_json: bool
) -> None:
    interactive = sys.stdin.isatty() and sys.stdout.isatty()
    session = PlaySession(card, as_json=as_json, interactive=interactive)
    if interactive:
        from vagus.cli.card.prompt import prompted_lines

        lines = prompted_lines(path, card)
    else:
        lines = _piped_lines()

    async def play(read_line: ReadLine) -> None:
        async with access.reach(workspace, setup, stay=True) if keep else _apart(setup) as link:
            await session.run(link, read_line, keep)

    with lines as read_line:
        run_until_stopped(play, read_line)


class PlaySession:
    def __init__(self, card: CardDefinition, *, as_json: bool, interactive: bool) -> None:
        self._card = card
        self._as_json = as_json
        self._interactive = interactive
        self._console = Console(highlight=False, soft_wrap=not interactive)

    async def run(self, link: access.Link, read_line: ReadLine, keep: bool) -> None:
        await self._call(link, "dlc_get_state")  # a running being may not have this card
        if self._interactive:
            self._greet(keep)
        async with link.listen(["dlc/change"]) as changes, side_tasks() as nursery:
            nursery.start_soon(self._tell_thresholds, link, changes)
            await self._take_lines(link, read_line)

    async def _take_lines(self, link: access.Link, read_line: ReadLine) -> None:
        read = partial(trio.to_thread.run_sync, read_line, abandon_on_cancel=True)
        while (typed := await read()) is not None:
            if not (line := typed.strip()):
                continue
            result = await self._call(link, "dlc_execute", command=line)
            if result["error"] and line.lower() in LEAVING:  # unless it is the card's own command
                return
            self._show(line, result)

    async def _call(self, link: access.Link, tool: str, **arguments: str) -> Any:
        arguments["card_id"] = self._card.id
        return await link.request("call", tool=tool, arguments=arguments)

    async def _tell_thresholds(self, link: access.Link, changes: access.Messages) -> None:
        """What the card says of its own accord, as time passes."""
        narrate = partial(link.request, "card", card_id=self._card.id, method="narrate")
        last = None
        async for change in changes:
            if (change.get("card_id"), change.get("command")) != (self._card.id, "tick"):
                continue
            if change["timestamp"] != last and not self._as_json:  # it comes for each entity
                last = change["timestamp"]
                for narrative_id in change["narrative_ids"]:
                    with suppress(VagusError):
                        self._print(await narrate(arguments=[narrative_id]), "yellow")

    def _greet(self, keep: bool) -> None:
        self._print(one_line(self._card.name), "bold")
        self._print(one_line(self._card.description))
        fate = "The state is kept." if keep else "Nothing is saved."
        self._print(f"/help lists the commands, Tab completes, Ctrl-D leaves. {fate}\n", "dim")

    def _show(self, line: str, result: dict[str, Any]) -> None:
        if self._as_json:
            print(json_text({"command": line} | result), flush=True)
            return
        if not self._interactive:
            self._print(f"> {line}", "bold")
        if result["error"]:
            complain(result["error"])
            return
        moved = [
            f"{name} {diff['before']:g} → {diff['after']:g} ({diff['delta']:+g})"
            for name, diff in result["state_diff"].items()
        ]
        moved += [f"{name} {'on' if on else 'off'}" for name, on in result["flags"].items()]
        self._print(result["text"] or f"({', '.join(result['narrative_ids']) or 'no text'})")
        for move in moved:
            self._print(f"  {one_line(move)}", "cyan")

    def _print(self, text: str, style: str = "") -> None:
        if text:
            self._console.print(Text(plain(text), style))


@asynccontextmanager
async def _apart(setup: Setup) -> AsyncIterator[access.Link]:
    """A being on real time that is nothing but the card, and dies with the process."""
    alone = setup.but(disabled=[r.rules.name for r in setup.routes if r.rules.name != "dlc"])
    async with open_driver(Plan(alone, None, reader_of(None), MemoryStore())) as driver:
        yield access.Local(LiveRunner(driver))


@contextmanager
def _piped_lines() -> Iterator[ReadLine]:
    def lines() -> Iterator[str]:
        # Unbuffered, as a thread that waits on a buffer's lock would hold up the exit.
        with open(0, "rb", buffering=0, closefd=False) as pipe:
            for number, line in enumerate(iter(partial(pipe.readline, LINE_BYTES), b""), 1):
                if len(line) == LINE_BYTES:
                    raise InputError(f"standard input, line {number}: too long for a command")
                yield decode(line, "standard input", number)

    yield partial(next, lines(), None)
