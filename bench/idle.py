"""What `vagus run` costs while nothing happens, and what importing Vagus costs. It reads /proc."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.figures import print_table

SETTLING, IDLING = 4, 30  # seconds
FOLDERS, IN_A_FOLDER = 200, 10


def proc_status(field: str, task: str | Path = "self") -> int:
    status = Path("/proc", task, "status").read_text()
    return int(re.search(rf"^{field}:\s*(\d+)", status, re.MULTILINE)[1])


def usage(pid: int) -> tuple[float, int]:
    """CPU seconds of the process, and how often its living threads have gone to sleep."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    tasks = Path(f"/proc/{pid}/task").iterdir()
    sleeps = sum(proc_status("voluntary_ctxt_switches", task) for task in tasks)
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
        ("wake-ups a second", f"{(sleeps - sleeps_before) / IDLING:.1f}", ""),
        ("resident memory, MB", f"{resident / 1024:.1f}", "< 80"),
    ]


def import_time(module: str) -> tuple[str, str, str]:
    code = f"from time import process_time as now; t = now(); import {module}; print(now() - t)"
    least = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))
    return f"import {module}, ms of CPU", f"{least * 1e3:.1f}", ""


def main() -> None:
    rows = []
    if sys.platform == "linux":
        with tempfile.TemporaryDirectory() as folder:
            rows += idle(Path(folder))
    rows += map(import_time, ("vagus", "vagus.api.being"))
    print_table((f"Idle, with {FOLDERS * IN_A_FOLDER:,} files", "Measured", "Goal"), rows)


if __name__ == "__main__":
    main()
