"""With no being running, a tool's success waits in a queue, and nothing comes out differently."""

import json
import os
import random
import subprocess
import sys
import time

import pytest

from tests.runtime.hosts.test_hook import FAILURE, STOP, SUCCESS, hook, prompt
from tests.support import refusal, vagus, vagus_json
from vagus import FileStore, blocking
from vagus.persistence import tool_queue
from vagus.storage import queued

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no queue")
MORNING = 1_780_000_080.0  # a mark of the pulse


class Clock:
    now = MORNING

    def hook(self, workspace, given, after=1.0):
        self.now += after
        return hook(workspace, given)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.setattr(time, "time", lambda: clock.now)
    return clock


def waiting(workspace):
    return len(tool_queue.results_in(FileStore(workspace / ".dsh").read(tool_queue.PATH) or b""))


def states_of(workspace):
    """To nine places, as each opening begins the curves anew, which moves their last bits."""
    status = vagus_json("status", "--workspace", workspace)
    for file in [*workspace.glob(".dsh/sensory/*.json"), workspace / ".dsh/hormone/state.json"]:
        document = json.loads(file.read_bytes(), parse_float=lambda text: round(float(text), 9))
        status[file.name] = document.get("exact")
    return status


def tools_counted(workspace):
    return states_of(workspace)["state.json"]["sessions"]["s"]["tools"]


def success(result):
    return SUCCESS | {"tool_response": str(result)}


@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (1, ""),
        (2, 'profile = "coder"\n[dlc]\ncards_dir = "bundled"\nseed = 1\ntick = 20'),
        (3, "[hormone]\nstuck_after = 6\nerror_cortisol = 0.3\ncortisol_half_life = 1"),
        (4, "[hormone]\nday_energy = 0.1\nenergy_half_life = 1\nrest_delay = 0"),
    ],
    ids=["plain", "coder with a card", "strained", "tiring by itself"],
)
def test_lines_and_states_are_as_if_each_hook_had_opened_the_being(
    clock, tmp_path, monkeypatch, seed, settings
):
    def live(name):
        (workspace := tmp_path / name).mkdir()
        (workspace / "vagus.toml").write_text(settings)
        os.utime(workspace / "vagus.toml", (MORNING, MORNING))
        clock.now, dice, lines, most = MORNING, random.Random(seed), [], 0
        for number in range(50):
            kinds = success("again"), success(number), FAILURE, STOP, prompt("go on")
            (given,) = dice.choices(kinds, (24, 4, 3, 1, 1))
            given |= {"session_id": "other" if dice.random() < 0.1 else "s"}
            lines.append(clock.hook(workspace, given, after=dice.choice((0.5, 2, 11))))
            most = max(most, waiting(workspace))
        clock.hook(workspace, STOP, after=600)
        states = states_of(workspace)
        replayed = vagus_json("replay", "--workspace", workspace)
        assert (replayed["confirmed"], replayed["difference"]) == (True, None)
        return lines, states, most

    lines, states, most = live("queued")
    monkeypatch.setattr(queued, "offer", lambda *_: None)
    assert live("opened") == (lines, states, 0)
    assert any(lines)
    assert bool(most) == (seed != 4)


def test_a_queued_success_loads_next_to_nothing_and_no_hook_loads_trio(workspace):
    (workspace / "vagus.toml").write_text("[workspace_pulse]\nperiod = 86399")
    program = (
        "import sys; before = set(sys.modules); from vagus.hosts.hook.main import main;"
        "assert not main([]); print(*set(sys.modules) - before)"
    )

    def packages(given):
        line = json.dumps(given | {"cwd": str(workspace)})
        loaded = subprocess.check_output([sys.executable, "-c", program], input=line, text=True)
        return {name.partition(".")[0] for name in loaded.split()} - sys.stdlib_module_names

    assert not {"trio", "watchfiles", "click"} & packages(prompt("thanks"))
    assert packages(SUCCESS) == {"vagus"}
    assert tools_counted(workspace) == 1


def test_an_opening_that_is_cut_short_neither_loses_nor_doubles_them(clock, workspace):
    for number in range(4):
        clock.hook(workspace, success(number))
    store = FileStore(workspace / ".dsh")
    assert len(queued.take(store, 0)) == 3  # and it is killed before its checkpoint
    left = store.read(tool_queue.PATH)
    assert not tool_queue.add(str(store.root), None, {"session": "s"}, clock.now)
    assert tools_counted(workspace) == 4
    store.write(tool_queue.PATH, left)  # killed after the checkpoint, but before the deletion
    assert tools_counted(workspace) == 4
    assert store.size(tool_queue.PATH) is None


def test_a_result_that_comes_just_after_the_seal_opens_the_being(clock, workspace, monkeypatch):
    clock.hook(workspace, success(1))
    store = FileStore(workspace / ".dsh")
    monkeypatch.setattr(tool_queue, "_has_room", lambda *_: queued.take(store, 0) == [])
    clock.hook(workspace, success(2))
    assert tools_counted(workspace) == 2


@pytest.mark.parametrize("damage", [b"\n[17800", b"\n\xff\0", b"\n[]"])
def test_a_torn_line_costs_no_other(clock, workspace, damage):
    clock.hook(workspace, success(1))
    clock.hook(workspace, success(2))
    FileStore(workspace / ".dsh").append(tool_queue.PATH, damage)
    clock.hook(workspace, success(3))
    assert tools_counted(workspace) == 3


def test_bad_input_and_new_settings_are_refused_at_once(clock, workspace):
    def refused(given):
        clock.now += 1
        return refusal(vagus("hook", input=json.dumps(given), cwd=workspace))

    (workspace / "vagus.toml").write_text("")
    clock.hook(workspace, SUCCESS)
    assert "printable" in refused(SUCCESS | {"session_id": "a\nb"})
    (workspace / "vagus.toml").write_text("colour = 1")
    assert "colour" in refused(SUCCESS)


def test_they_move_into_a_habitat_with_the_folder(clock, workspace, tmp_path):
    for _ in range(3):
        clock.hook(workspace, SUCCESS)
    assert waiting(workspace) == 2
    with blocking.open_habitat(url := tmp_path / "beings.db") as habitat:
        habitat.import_("a", workspace / ".dsh")
    assert "the same result" in hook(workspace, SUCCESS, "--habitat", url, "--being", "a")


def test_replay_and_report_show_them_and_change_nothing(clock, workspace, tmp_path_factory):
    def seen():
        vagus("report", "-o", page := tmp_path_factory.mktemp("out") / "r.html", cwd=workspace)
        replayed = vagus_json("replay", "--workspace", workspace)
        assert replayed["confirmed"]
        return replayed["events"], replayed["end"], page.read_text()

    def files():
        return {path: path.read_bytes() for path in workspace.glob(".dsh/**/*.*")}

    for number in range(4):
        clock.hook(workspace, success(number))
    before, while_queued = files(), seen()
    assert (waiting(workspace), while_queued[0], files()) == (3, 4, before)
    assert tools_counted(workspace) == 4  # which opens the being
    assert seen() == while_queued


def test_they_hide_no_lost_file_from_a_replay(clock, workspace):
    for number in range(2):
        clock.hook(workspace, success(number))
    (workspace / ".dsh/sensory/affect_core.json").unlink()
    assert "affect_core" in vagus("replay", cwd=workspace).stdout.partition("First difference")[2]
