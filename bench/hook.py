"""What `vagus hook` adds to a tool call, with and without a running being.

Each command is a new process with cached bytecode. They take turns, so that a busy machine slows
all alike, and the medians are compared.
"""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROUNDS = 11
VAGUS = str(Path(sysconfig.get_path("scripts"), "vagus"))
BARE, LIBRARIES = "pass", "import trio, msgspec, cattrs"
TOOL = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": "ok"}
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "thanks, that works"}
CASES = (
    # label, vagus.toml, event, whether a being is running
    ("running being", "", TOOL, True),
    ("running being, a prompt", "", PROMPT, True),
    ("running being, state_dir set", 'state_dir = "state"', TOOL, True),
    ("no being", "", TOOL, False),
    ("no being, a prompt", "", PROMPT, False),
    ("no being, with a card", '[dlc]\ncards_dir = "bundled"', TOOL, False),
)


def seconds(command: list[str], environment: dict[str, str], given: str = "") -> float:
    start = time.perf_counter()
    subprocess.run(
        command, input=given, env=environment, text=True, check=True, stdout=subprocess.DEVNULL
    )
    return time.perf_counter() - start


@contextmanager
def holder(workspace: Path, environment: dict[str, str], wanted: bool) -> Iterator[None]:
    if not wanted:
        yield
        return
    command = [VAGUS, "run", "--topics", "urge", "--workspace", str(workspace)]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            if not any("living in" in line for line in process.stderr or ()):
                raise RuntimeError("vagus run did not start")
            yield
        finally:
            process.terminate()


def measure(root: Path, settings: str, event: dict[str, str], running: bool) -> tuple[float, float]:
    """The hook's time and its yardstick's. The workspace is empty, so no scan is allowed for."""
    workspace = root / "workspace"
    workspace.mkdir()
    (workspace / "vagus.toml").write_text(settings)
    environment = os.environ | {"DSH_HOME": str(root)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    hook = [VAGUS, "hook", "--workspace", str(workspace)]
    yardstick = [sys.executable, "-c", BARE if running else LIBRARIES]
    given = json.dumps(event | {"session_id": "a", "cwd": str(workspace)})
    with holder(workspace, environment, running):
        pairs = [
            (seconds(hook, environment, given), seconds(yardstick, environment))
            for _ in range(1 + ROUNDS)
        ]
    ours, theirs = zip(*pairs[1:], strict=True)
    return statistics.median(ours), statistics.median(theirs)


def main() -> None:
    print(f"{'vagus hook':30}{'ms':>7}{'yardstick':>11}{'ratio':>7}{'limit':>7}")
    for label, settings, event, running in CASES:
        with tempfile.TemporaryDirectory() as root:
            ours, theirs = measure(Path(root), settings, event, running)
        limit = 4 if running else 2
        print(f"{label:30}{ours * 1e3:7.1f}{theirs * 1e3:11.1f}{ours / theirs:7.2f}{limit:7}")
    print(f'Yardsticks: python -c "{BARE}" with a running being, else python -c "{LIBRARIES}".')


if __name__ == "__main__":
    main()
