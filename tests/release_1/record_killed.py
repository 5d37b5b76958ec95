"""Wrote `killed/`: `python -m tests.release_1.record_killed`, with 7d67ff6 installed.

In that life no urge reaches anybody, and the process dies in a turn begun under stress.
"""

import shutil
import tempfile
from pathlib import Path

import trio

import vagus
from vagus.testing import World


async def record(scratch):
    world = World("2026-03-02 09:00:07", store=vagus.FileStore(scratch))
    async with world.open_being() as being, being.subscribe("urge") as urges:
        await being.emit(vagus.UserMessage("hello"))
        for _ in range(30):
            await world.advance(hours=1)
            for urge in urges.drain():
                print(urge.at)
                await being.emit(vagus.UrgeUndelivered())
        for session in ("first", "second"):
            for _ in range(9):
                await being.emit(vagus.ToolResult(False, session))
        await world.advance(minutes=1)
        await trio.sleep(3)  # for the state files, which are written behind
        left_out = shutil.ignore_patterns(".gitignore", "holder.json")
        shutil.copytree(scratch, Path(__file__).parent / "killed/state", ignore=left_out)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        trio.run(record, Path(folder))
