"""Lets Ctrl-C, SIGTERM and a closed terminal end a long-running command in good order."""

import signal
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import trio

from vagus.live.nurseries import side_tasks


def run_until_stopped(function: Callable[..., Awaitable[object]], *arguments: Any) -> None:
    """A signal cancels the function, so its being saves its state. Errors arrive as themselves."""

    async def main() -> None:
        async def stop_on_signal() -> None:
            await anext(signals)
            nursery.cancel_scope.cancel()

        with trio.open_signal_receiver(*_stopping_signals()) as signals:
            async with side_tasks() as nursery:
                nursery.start_soon(stop_on_signal)
                await function(*arguments)

    trio.run(main)


def _stopping_signals() -> list[signal.Signals]:
    found = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        found.append(signal.SIGHUP)
    return found
