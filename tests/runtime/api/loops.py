"""Runs one test under each event loop. Such a test uses anyio for its own tasks and timeouts."""

import inspect
import sys

import anyio
import pytest

LOOPS = ["trio", "asyncio"] + ["uvloop"] * (sys.platform != "win32")


def on_every_loop(test):
    def run(loop, **fixtures):
        async def main():
            with anyio.fail_after(60):
                await test(**fixtures)

        options = {"use_uvloop": True} if loop == "uvloop" else {}
        anyio.run(main, backend="trio" if loop == "trio" else "asyncio", backend_options=options)

    loop = inspect.Parameter("loop", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    run.__signature__ = inspect.Signature([loop, *inspect.signature(test).parameters.values()])
    return pytest.mark.parametrize("loop", LOOPS)(run)
