"""A workspace of 300,000 files, a checkout of 50,000, and 500 beings in one process. Linux only."""

import gc
import logging
import os
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import trio

from bench.figures import print_table
from bench.idle import proc_status
from vagus import open_being

FILES = {"src": 60_000, "node_modules": 200_000, "target": 40_000}
IN_A_FOLDER = 50
CHECKED_OUT = 50_000
BEINGS = 500
GITIGNORE = "target/\n" + "".join(f"*.e{n}\nname{n}/\n/top{n}/file\n" for n in range(50))


def paths(top: Path, count: int):
    for number in range(count):
        folder = number // IN_A_FOLDER
        yield f"{top}/{folder // 30}/{folder % 30}/{number}.py"


def fill(top: Path, count: int, mtime: float | None = None) -> None:
    for number, path in enumerate(paths(top, count)):
        if not number % IN_A_FOLDER:
            os.makedirs(os.path.dirname(path))
        os.mknod(path)
        if mtime:
            os.utime(path, (mtime, mtime))


@asynccontextmanager
async def stalls():
    """How late a task was that wants to run every five milliseconds."""
    found = [0.0]

    async def beat() -> None:
        while True:
            due = time.perf_counter() + 0.005
            await trio.sleep(0.005)
            found[0] = max(found[0], time.perf_counter() - due)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(beat)
        yield found
        nursery.cancel_scope.cancel()


async def until(being, holds) -> None:
    with trio.fail_after(180):
        while not holds((await being.snapshot()).workspace_pulse):
            await trio.sleep(0.05)


async def huge(root: Path):
    (root / ".gitignore").write_text(GITIGNORE)
    for top, count in FILES.items():
        fill(root / top, count, time.time() - 7 * 86_400 if top == "src" else None)
    changed = "\n".join(paths(root / "src", CHECKED_OUT)).encode()
    before, started = proc_status("VmRSS"), time.perf_counter()
    async with stalls() as stall, open_being(root) as being:
        opened = time.perf_counter() - started
        await until(being, lambda pulse: pulse.file_count == FILES["src"] + 1)
        scanned = time.perf_counter() - started
        await trio.sleep(3)
        scan_stall, stall[0], at_rest = stall[0], 0.0, proc_status("VmRSS")
        await trio.run_process(["xargs", "-d", "\n", "touch"], stdin=changed)
        await until(being, lambda pulse: pulse.activity_level == 1)
        (root / ".gitignore").write_text(f"{GITIGNORE}.gitignore\n")  # brings on a whole scan
        await until(being, lambda pulse: pulse.file_count == FILES["src"])
        await trio.sleep(3)
        checkout_stall, busy = stall[0], proc_status("VmRSS")
    return [
        ("open_being returns, s", opened, 1),
        ("the first scan is done, s", scanned, None),
        ("longest stall while opening and scanning, ms", scan_stall * 1e3, 100),
        (f"longest stall with {CHECKED_OUT:,} files changed, ms", checkout_stall * 1e3, 100),
        ("memory added by the being, MB", (at_rest - before) / 1024, None),
        ("memory added by the changed files, MB", (busy - at_rest) / 1024, None),
    ]


async def crowd(folder: Path):
    def descriptors() -> int:
        return len(os.listdir("/proc/self/fd"))

    before = descriptors()
    async with AsyncExitStack() as stack:
        beings = {}
        for root in (folder / str(number) for number in range(BEINGS)):
            root.mkdir()
            beings[root] = await stack.enter_async_context(open_being(root))
        for root in beings:
            (root / "file").touch()
        for being in beings.values():
            await until(being, lambda pulse: pulse.file_count == 1)
        threads, held = proc_status("Threads"), descriptors()
    gc.collect()
    return [
        (f"threads with {BEINGS} beings", threads, 64),
        (f"file descriptors with {BEINGS} beings", held, 1_024),
        ("file descriptors left afterwards", descriptors() - before, 0),
    ]


def main() -> None:
    logging.getLogger("vagus").setLevel(logging.ERROR)  # most of the crowd go without a watcher
    rows = []
    for part in (huge, crowd):
        with tempfile.TemporaryDirectory() as folder:
            rows += trio.run(part, Path(folder))
    print_table(
        ("Figure", "Measured", "At most"),
        [
            (name, f"{round(value, 2):,}", "" if most is None else most)
            for name, value, most in rows
        ],
    )
    if missed := [name for name, value, most in rows if most is not None and value > most]:
        raise SystemExit(f"missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
