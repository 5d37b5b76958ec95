"""Lets Ctrl-C, SIGTERM and a closed terminal end a long-running command in good order."""

import signal
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import trio


def run_until_stopped(function: Callable[..., Awaitable[object]], *arguments: Any) -> None:
    """A signal cancels the function, so its being saves its state. Errors arrive as themselves."""

    async def main() -> Exception | None:
        with trio.open_signal_receiver(*_stopping_signals()) as signals:
            async with trio.open_nursery() as nursery:

                async def stop_on_signal() -> None:
                    await anext(signals)
                    nursery.cancel_scope.cancel()

                nursery.start_soon(stop_on_signal)
                try:
                    await function(*arguments)
                except Exception as error:
                    return error
                finally:
                    nursery.cancel_scope.cancel()
        return None

    if error := trio.run(main):
        raise error


def _stopping_signals() -> list[signal.Signals]:
    found = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        found.append(signal.SIGHUP)
    return found
