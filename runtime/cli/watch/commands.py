import io
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr

import click
import trio
from rich.console import Console, Group
from rich.live import Live

from vagus.actors.locale import Locale
from vagus.bus.errors import InputError, VagusError
from vagus.cli.options import being_options, locate
from vagus.cli.signals import run_until_stopped
from vagus.cli.watch.curves import read_past
from vagus.cli.watch.view import Board
from vagus.config.setup import Setup
from vagus.ipc import access
from vagus.ipc.homes import Home, clock_of, store_of
from vagus.live.nurseries import side_tasks

REFRESH = 1.0
KEY_POLL = 0.1
QUITTING = {"q", "Q", "\x03"}  # in raw mode, Ctrl-C is a key
log = logging.getLogger("vagus")


@click.command("watch")
@being_options
def command(workspace: str | None, config: str | None) -> None:
    """Show a being live, running it if nobody else does. q quits."""
    console = Console(highlight=False)
    if not (sys.stdin.isatty() and sys.stdout.isatty()) or console.is_dumb_terminal:
        raise InputError("watch needs a terminal; without one, use `vagus status` or `vagus run`")
    home, setup = locate(workspace, config)
    board = Board(str(home), Locale(setup.zone, setup.settings.general.language))
    with _whole_screen(console) as (live, wants_to_quit):
        run_until_stopped(Watch(home, setup, board, live).run, wants_to_quit)


@contextmanager
def _whole_screen(console: Console) -> Iterator[tuple[Live, Callable[[], bool]]]:
    """Warnings wait until the terminal is as it was."""
    from prompt_toolkit.input import create_input

    keys, warnings = create_input(), io.StringIO()
    live = Live(console=console, screen=True, auto_refresh=False, redirect_stderr=False)
    try:
        with redirect_stderr(warnings), keys.raw_mode(), live:
            yield live, lambda: any(key.data in QUITTING for key in keys.read_keys()) or keys.closed
    finally:
        sys.stderr.write(warnings.getvalue())


class Watch:
    def __init__(self, home: Home, setup: Setup, board: Board, live: Live) -> None:
        self._home, self._setup, self._clock = home, setup, clock_of(home)
        self._board, self._live = board, live
        self._changed = trio.Event()
        self._failure: Exception | None = None

    async def run(self, wants_to_quit: Callable[[], bool]) -> None:
        async with side_tasks() as nursery:
            nursery.start_soon(self._paint)
            nursery.start_soon(self._follow)
            nursery.start_soon(self._recall)
            while not (self._failure or wants_to_quit()):
                await trio.sleep(KEY_POLL)
        if self._failure:  # raised outside the nursery, it stays itself
            raise self._failure

    async def _paint(self) -> None:
        """From a thread, so that a terminal that takes nothing does not hold up the being."""
        while True:
            self._changed = trio.Event()
            self._live.update(Group(*self._board.lines(*self._live.console.size)))
            try:
                await trio.to_thread.run_sync(self._live.refresh, abandon_on_cancel=True)
            except OSError as error:
                self._failure = error
            await self._changed.wait()

    async def _recall(self) -> None:
        try:
            past = await trio.to_thread.run_sync(
                lambda: read_past(store_of(self._home, self._setup), self._clock()),
                abandon_on_cancel=True,
            )
            self._board.curves.fill_in(past)
        except (VagusError, OSError) as error:
            log.warning("the curves have no past, as the journal cannot be read: %s", error)

    async def _follow(self) -> None:
        try:
            await access.stay_with(self._home, self._setup, self._show)
        except Exception as error:
            self._failure = error

    async def _show(self, link: access.Link) -> None:
        board, remote = self._board, link if isinstance(link, access.Remote) else None
        board.holder = remote.holder["pid"] if remote else None
        try:
            language = (await link.request("describe"))["language"]
            board.locale = Locale(board.locale.zone, language)
            async with link.listen([]) as bus:
                while True:
                    board.update(await link.request("status"), self._clock())
                    self._changed.set()
                    with trio.move_on_after(REFRESH):
                        async for message in bus:
                            board.messages.append(message)
                        return
        except VagusError:
            if remote is None or await remote.answers():  # else its holder died in mid-request
                raise
