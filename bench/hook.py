"""What `vagus hook` adds to an agent's turn, with a running being and with none.

Each hook is a new process with cached bytecode. The commands take turns at each event, so that a
busy machine slows all alike. Times are means, as some hooks open the being and most do not.
"""

import json
import os
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

from bench.figures import GOAL_HEADS, goal, print_table

TURNS = 3
CALLS = 20  # of tools in a turn; each tenth fails
VAGUS = Path(sysconfig.get_path("scripts"), "vagus")
SETTINGS = {"no settings": "", "coder, a card": 'profile = "coder"\n[dlc]\ncards_dir = "bundled"'}
WHOLE = "the whole turn"


def turn():
    yield "a prompt", {"hook_event_name": "UserPromptSubmit", "prompt": "thanks, that works"}
    for number in range(1, CALLS + 1):
        call = {"tool_name": "Bash", "tool_input": {"command": f"step {number}"}}
        if number % 10 == 5:
            yield "a failure", call | {"hook_event_name": "PostToolUseFailure", "error": "exit 1"}
        else:
            yield "a success", call | {"hook_event_name": "PostToolUse", "tool_response": "ok"}
    yield "the turn's end", {"hook_event_name": "Stop"}


def processor_time():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(command, environment, event):
    """The wait and the processor time. Raises if the command leaves a process behind."""
    given = json.dumps(event | {"session_id": "a"})
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "start_new_session": True}
    used, started = processor_time(), time.perf_counter()
    with subprocess.Popen(command, env=environment, text=True, **options) as process:
        process.communicate(given)
    times = time.perf_counter() - started, processor_time() - used
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    try:
        os.killpg(process.pid, 0)  # which sends nothing
    except ProcessLookupError:
        return times
    raise RuntimeError(f"{command} left a process behind")


@contextmanager
def holder(workspace, environment):
    command = [VAGUS, "run", "--topics", "urge", "--workspace", workspace]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            if not any("living in" in line for line in process.stderr):
                raise RuntimeError("vagus run did not start")
            yield
        finally:
            process.terminate()


def measure(root, settings):
    """From each command and kind of event to its times. The workspaces are empty."""
    environment = os.environ | {"DSH_HOME": str(root)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    commands = {"bare": [sys.executable, "-c", "pass"]}
    for name in ("alone", "held"):
        (root / name).mkdir()
        (root / name / "vagus.toml").write_text(settings)
        commands[name] = [VAGUS, "hook", "--workspace", root / name]
    found = defaultdict(list)
    with holder(root / "held", environment):
        for command in commands.values():  # It makes the being, and the bytecode.
            timed(command, environment, next(turn())[1])
        for kind, event in [*turn()] * TURNS:
            for name, command in commands.items():
                found[name, kind].append(times := timed(command, environment, event))
                found[name, WHOLE].append(times)
    return {key: [*map(mean, zip(*times, strict=True))] for key, times in found.items()}


def main():
    goals = []
    for label, settings in SETTINGS.items():
        with tempfile.TemporaryDirectory() as root:
            found = measure(Path(root), settings)
        rows = [
            (kind, *(f"{s * 1e3:.0f}" for name in ("alone", "held") for s in found[name, kind]))
            for kind in (*dict(turn()), WHOLE)
        ]
        heads = ("no holder", "its processor time", "a holder", "its processor time")
        print_table((f"ms a hook, {label}", *heads), rows)
        held, bare = (found[name, WHOLE][0] for name in ("held", "bare"))
        goals.append(goal(f"A holder, {label}: time over python -c pass", held / bare, most=4))
    print_table(GOAL_HEADS, goals)


if __name__ == "__main__":
    main()
