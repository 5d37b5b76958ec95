"""What one being and many cost while nothing happens, and what importing costs. It reads /proc.

The many live a quarter of an hour on a fast clock. With `--real-time`, they take as long.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

import trio
from trio.testing import MockClock

import vagus
from bench.disk import on_disk
from bench.figures import print_table
from vagus.actors.dlc.library import BUNDLED

SETTLING, IDLING = 4, 30  # seconds
FOLDERS, IN_A_FOLDER = 200, 10
BEINGS = 300
WINDOW = 840  # seconds, so that it holds one rewrite of every state file
PACE = 30  # of the fast clock


def proc_status(field: str, task: str | Path = "self") -> int:
    status = Path("/proc", task, "status").read_text()
    return int(re.search(rf"^{field}:\s*(\d+)", status, re.MULTILINE)[1])


def usage(pid: int) -> tuple[float, Counter[str]]:
    """CPU seconds of the process, and how often each living thread has gone to sleep."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    tasks = Path(f"/proc/{pid}/task").iterdir()
    sleeps = Counter({task.name: proc_status("voluntary_ctxt_switches", task) for task in tasks})
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), sleeps


def idle(workspace: Path) -> list[tuple[str, str, str]]:
    (workspace / "vagus.toml").write_text('[dlc]\ncards_dir = "bundled"\n')
    (workspace / ".gitignore").write_text("*.log\n")
    for folder in (workspace / str(number) for number in range(FOLDERS)):
        folder.mkdir()
        for number in range(IN_A_FOLDER):
            (folder / f"{number}.py").touch()
    command = [sys.executable, "-m", "vagus", "run", "--workspace", str(workspace)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            assert any(b"living in" in line for line in process.stderr)
            time.sleep(SETTLING)
            cpu_before, sleeps_before = usage(process.pid)
            time.sleep(IDLING)
            cpu, sleeps = usage(process.pid)
            resident = proc_status("VmRSS", str(process.pid))
        finally:
            process.terminate()
    return [
        ("CPU, % of a core", f"{(cpu - cpu_before) / IDLING * 100:.2f}", "< 1"),
        ("wake-ups a second", f"{(sleeps - sleeps_before).total() / IDLING:.1f}", ""),
        ("resident memory, MB", f"{resident / 1024:.1f}", "< 80"),
    ]


async def idle_beings(root: Path, layout: str, clock: MockClock, pace: int) -> float:
    """The share of a core that beings take together, each in a workspace of its own."""
    shutil.copytree(BUNDLED, shared := root / "shared")
    config = vagus.Config(dlc={"cards_dir": str(shared)} if layout == "one folder" else {})
    epoch = time.time() - clock.current_time()
    options = {"config": config, "clock": lambda: epoch + clock.current_time()}
    async with AsyncExitStack() as stack:
        for number in range(BEINGS):
            (workspace := root / str(number)).mkdir()
            if layout == "a folder each":
                shutil.copytree(BUNDLED, workspace / "cards")
            being = await stack.enter_async_context(vagus.open_being(workspace, **options))
            assert being.cards == ["ember"]
        await trio.sleep(2 * SETTLING)
        # The watchers' threads keep real time, so what they take is measured apart.
        clock.rate, before = 0, time.process_time()
        await trio.to_thread.run_sync(time.sleep, SETTLING)
        watching = (time.process_time() - before) / SETTLING
        clock.rate, before = pace, time.process_time()
        await trio.sleep(WINDOW)
        return (time.process_time() - before) / WINDOW + watching * (1 - 1 / pace)


def many(layout: str) -> tuple[str, str, str]:
    clock, pace = MockClock(rate=1), 1 if "--real-time" in sys.argv else PACE
    with tempfile.TemporaryDirectory(dir=on_disk()) as folder:
        share = trio.run(idle_beings, Path(folder), layout, clock, pace, clock=clock)
    return f"{BEINGS} beings, cards in {layout}, % of a core", f"{share * 100:.2f}", "< 1.5"


def import_time(module: str) -> tuple[str, str, str]:
    code = f"from time import process_time as now; t = now(); import {module}; print(now() - t)"
    least = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))
    return f"import {module}, ms of CPU", f"{least * 1e3:.1f}", ""


def main() -> None:
    rows = []
    if sys.platform == "linux":
        with tempfile.TemporaryDirectory() as folder:
            rows += idle(Path(folder))
    rows += map(many, ("one folder", "a folder each"))
    rows += map(import_time, ("vagus", "vagus.api.being"))
    print_table((f"Idle, with {FOLDERS * IN_A_FOLDER:,} files", "Measured", "Goal"), rows)


if __name__ == "__main__":
    main()
