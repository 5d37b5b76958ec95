import json
import re
import signal
import time
from datetime import UTC, datetime

import pytest

from tests.runtime.cli.terminal import terminal
from tests.support import refusal, running, vagus, vagus_json
from vagus import Config, ToolResult
from vagus.actors.locale import Locale
from vagus.cli.watch.curves import COLUMNS, Curves, read_past
from vagus.cli.watch.view import Board
from vagus.testing import World

COLOUR = re.compile(r"\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]")


def call(workspace, tool, **arguments):
    return vagus_json("call", tool, json.dumps(arguments), "--workspace", workspace)


def assert_left_cleanly(screen):
    assert screen.finish() == 0
    for entering, leaving in (("\x1b[?1049h", "\x1b[?1049l"), ("\x1b[?25l", "\x1b[?25h")):
        assert screen.output.rindex(leaving) > screen.output.rindex(entering)


def test_it_runs_a_being_shows_a_change_and_quits(workspace):
    with terminal("watch", "--workspace", workspace) as screen:
        screen.see("running here", "trust 10", "cortisol", "may speak", "q quits")
        assert screen.screen.display[0].startswith("vagus ")
        call(workspace, "dlc_execute", command="/feed")
        screen.see("trust 13", "dlc/change", "trust +3")
        screen.child.send("q")
        assert_left_cleanly(screen)
    assert COLOUR.search(screen.output)
    assert call(workspace, "dlc_get_state")["entities"]["ember"]["channels"]["trust"] == 13


def test_it_attaches_in_chinese_without_colour_and_takes_over(workspace):
    config = workspace / "vagus.toml"
    config.write_text(f'language = "zh"\n{config.read_text()}')
    with (
        running(workspace) as holder,
        terminal("watch", "--workspace", workspace, NO_COLOR="1") as screen,
    ):
        screen.see(f"已连接到进程 {holder.pid}", "压力", "主动开口")
        call(workspace, "sense_unresolved_weight", add="[red]信\x1b]0;x\x07")
        screen.see("1 · [red]信")
        holder.kill()
        screen.see("在此运行", "1 · [red]信")
        screen.child.sendintr()
        assert_left_cleanly(screen)
    assert not COLOUR.search(screen.output) and "\x1b]" not in screen.output


def test_a_stalled_terminal_holds_up_no_being_and_a_signal_restores_it(workspace):
    with terminal("watch", "--workspace", workspace) as screen:
        screen.see("running here")
        screen.child.setwinsize(400, 400)  # one frame is more than the terminal's buffer takes
        for _ in range(2):
            assert call(workspace, "dlc_execute", command="/pet")["error"] is None
        screen.child.kill(signal.SIGTERM)
        assert_left_cleanly(screen)


def test_an_error_is_told_once_the_terminal_is_back(workspace):
    (workspace / "vagus.toml").write_text('[dlc]\ncards_dir = "gone"\n')
    with terminal("watch", "--workspace", workspace) as screen:
        assert screen.finish() == 1
    assert "gone does not exist" in screen.output.rpartition("\x1b[?1049l")[2]


def test_without_a_terminal_it_says_what_to_use(workspace):
    assert "vagus status" in refusal(vagus("watch", "--workspace", workspace))
    assert not (workspace / ".dsh").exists()


async def test_the_curves_begin_with_what_the_journal_knows():
    world = World("2026-01-05 09:00")
    async with world.open_being() as being:
        await world.advance(minutes=31)
        for _ in range(3):
            await being.emit(ToolResult(ok=False))
        await world.advance(minutes=30)
        readings = (await being.snapshot()).as_dict()
    curves, now = Curves(), world.now.timestamp()
    curves.add(readings, now)
    curves.fill_in(read_past(world.store, now))
    cortisol = curves["cortisol"]
    assert cortisol[:9] == [None] * 9 and len(cortisol) == COLUMNS
    assert cortisol[13] < 0.2 < 0.4 < cortisol[-1] < cortisol[14]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("disabled", [[], ["hormone", "affect_core", "face", "workspace_pulse"]])
async def test_the_board_fits_any_terminal(language, disabled):
    world = World(config=Config(language=language, disabled=disabled))
    async with world.open_being() as being:
        status = (await being.snapshot()).as_dict()
    channels = {f"很长的名字{n}": 1e9 for n in range(40)}
    status["dlc"] = {f"card-with-a-long-id-{n}": {"e": {"channels": channels}} for n in range(5)}
    board = Board("/a/long/path" * 20, Locale(UTC, language))
    board.update(status, time.time())
    at = datetime.now(UTC).isoformat()
    board.messages += [{"topic": "runtime/lagged", "at": at, "missed": n} for n in range(99)]
    for width, height in ((80, 24), (20, 5), (200, 60)):
        lines = board.lines(width, height)
        assert len(lines) == height
        assert max(line.cell_len for line in lines) == width
        assert "98 messages" in lines[-2].plain or height == 5
