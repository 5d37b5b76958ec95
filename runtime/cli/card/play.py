"""`vagus card play`: lines from a prompt or a pipe go to a card in a real being."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import trio
from rich.console import Console
from rich.text import Text

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.play.game import Game
from vagus.bus import limits
from vagus.bus.errors import InputError, VagusError
from vagus.cli.card.sandbox import Sandbox, open_sandbox, seconds_in
from vagus.cli.group import complain
from vagus.cli.messages import one_line
from vagus.cli.options import json_text
from vagus.cli.signals import run_until_stopped
from vagus.config.setup import Setup
from vagus.ipc import access
from vagus.live.nurseries import side_tasks
from vagus.persistence.card_files import plain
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
        async with (
            access.reach(workspace, setup, stay=True) if keep else open_sandbox(setup) as link
        ):
            await session.run(link, read_line, keep)

    with lines as read_line:
        run_until_stopped(play, read_line)


class PlaySession:
    def __init__(self, card: CardDefinition, *, as_json: bool, interactive: bool) -> None:
        self._card = card
        self._as_json = as_json
        self._interactive = interactive
        self._console = Console(highlight=False, soft_wrap=not interactive)
        self._has_own_wait = Game(card).resolve("/wait") is not None
        self._mood: dict[str, Any] | None = None
        self._told_until = 0.0  # `/wait` tells the thresholds that it crosses

    async def run(self, link: access.Link, read_line: ReadLine, keep: bool) -> None:
        await self._call(link, "dlc_get_state")  # a running being may not have this card
        self._mood = await _mood_of(link)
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
            name, _, span = line.partition(" ")
            waits = name.lower() == "/wait" and bool(span or not self._has_own_wait)
            if waits:
                result = await self._wait(link, span)
            else:
                result = await self._call(link, "dlc_execute", command=line)
            if result["error"] and line.lower() in LEAVING:  # unless it is the card's own command
                return
            before, self._mood = self._mood, await _mood_of(link)
            self._show(line, result, waits)
            asked = waits or name.lower() == "/status"
            moved = _mood_text(before) != _mood_text(self._mood)
            if (asked or moved) and not (self._as_json or result["error"]):
                self._print(_mood_text(self._mood), "magenta")

    async def _wait(self, link: access.Link, span: str) -> dict[str, Any]:
        try:
            if not isinstance(link, Sandbox):
                raise InputError("/wait cannot move the time of a kept being. Play without --keep.")
            seconds = seconds_in(span)
        except InputError as error:
            nothing = {"narrative_ids": [], "state_diff": {}, "flags": {}, "text": ""}
            return {**nothing, "error": str(error)}
        self._told_until = math.inf
        result = await link.wait(self._card.id, seconds)
        self._told_until = link.clock()
        return result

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
            if change["timestamp"] <= self._told_until * 1000:
                continue
            if change["timestamp"] != last and not self._as_json:  # it comes for each entity
                last = change["timestamp"]
                for narrative_id in change["narrative_ids"]:
                    with suppress(VagusError):
                        self._print(await narrate(arguments=[narrative_id]), "yellow")

    def _greet(self, keep: bool) -> None:
        self._print(one_line(self._card.name), "bold")
        self._print(one_line(self._card.description))
        self._print(_mood_text(self._mood), "magenta")
        fate = "The state is kept." if keep else "Nothing is saved."
        self._print(f"/help lists the commands, Tab completes, Ctrl-D leaves. {fate}", "dim")
        self._print("\n" if keep else "/wait 8h lets time pass.\n", "dim")

    def _show(self, line: str, result: dict[str, Any], waited: bool) -> None:
        if self._as_json:
            print(json_text({"command": line} | result | {"mood": self._mood}), flush=True)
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
        nothing = "time passes" if waited else "no text"
        self._print(result["text"] or f"({', '.join(result['narrative_ids']) or nothing})")
        for move in moved:
            self._print(f"  {one_line(move)}", "cyan")

    def _print(self, text: str, style: str = "") -> None:
        if text:
            self._console.print(Text(plain(text), style))


async def _mood_of(link: access.Link) -> dict[str, Any] | None:
    try:
        affect = await link.request("call", tool="sense_affect_core", arguments={})
    except InputError:  # the sense is switched off
        return None
    return {key: affect["reading"][key] for key in ("label", "valence", "arousal")}


def _mood_text(mood: dict[str, Any] | None) -> str:
    text = "  mood: {label} (valence {valence:+z.2f}, arousal {arousal:.2f})"
    return text.format(**mood) if mood else ""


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
