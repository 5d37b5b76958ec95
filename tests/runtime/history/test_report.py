import json
import os
import shutil
import sys
from contextlib import contextmanager

import pytest

from tests.runtime.history.lives import contents, journal_files, stored_life
from tests.support import COMMAND, refusal
from tests.support import vagus as command
from vagus import Config
from vagus.history.report.lately import lately
from vagus.testing import World

MARKUP = '</script><img src="x.png" onerror="document.title=1"><b>bold</b> & {{ 7 * 7 }}'


@pytest.fixture(scope="module")
def lived(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lived")
    (folder / "vagus.toml").write_text(
        'profile = "dsh"\ntimezone = "UTC"\n[dlc]\ncards_dir = "bundled"\n'
    )
    stored_life(folder, title=MARKUP)
    return folder


@contextmanager
def opened(browser, file):
    """The page, which must have logged nothing and asked for nothing but itself."""
    page, heard = browser.new_page(viewport={"width": 1200, "height": 900}), []
    page.on("console", lambda message: heard.append(message.text))
    page.on("pageerror", lambda error: heard.append(str(error)))
    page.on("request", lambda request: heard.append(request.url))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert heard == [file.as_uri()]


def report(folder, *arguments):
    file = folder / "report.html"
    done = command("report", "--output", file, *arguments)
    assert done.returncode == 0, done.stderr
    return file, done.stderr


def point_at(page, share):
    axis = page.locator(".axis").first.bounding_box()
    page.mouse.move(axis["x"] + share * axis["width"], 400)
    return page.inner_text("#details")


def test_the_page_shows_the_life_and_markup_as_text(browser, lived, tmp_path):
    before = contents(lived)
    file, complaints = report(tmp_path, "--workspace", lived)
    assert (complaints, contents(lived)) == ("", before)
    with opened(browser, file) as page:
        assert page.locator("path.line").count() == 15
        assert page.locator(".cortisol .threshold, .channel .threshold").count() == 4
        assert page.locator("path.night").first.get_attribute("d").count("Z") == 1
        assert page.locator("path.urge, path.setback, path.off").count() == 3
        assert page.inner_text(".cortisol output") == "0.39"

        details = point_at(page, 0.0005)
        assert details.startswith("2026-03-02 09:00")
        assert page.inner_text(".cortisol output") == "0.20"
        assert MARKUP in details
        assert MARKUP in page.inner_text("#items")
        assert MARKUP in page.inner_text("#urges")
        assert page.locator("img, b").count() == 0


def test_a_scenario_in_chinese_with_markup_in_its_card(browser, tmp_path):
    card = tmp_path / "cards" / "odd"
    (card / "engine").mkdir(parents=True)
    (card / "card.json").write_text(json.dumps({"card_id": "odd", "card_name": MARKUP}))
    channels = {"odd": {"channels": {'"><b>x</b>': {"initial": 5}}}}
    (card / "engine/entities.json").write_text(json.dumps(channels))
    (tmp_path / "vagus.toml").write_text('language = "zh"\ntimezone = "Asia/Shanghai"\n')
    lines = [{"at": f"2026-03-02 {h}:00", "type": "tool_result", "ok": False} for h in (10, 20)]
    (tmp_path / "day.jsonl").write_text("\n".join(map(json.dumps, lines)))
    file, _ = report(tmp_path, tmp_path / "day.jsonl", "--workspace", tmp_path)
    with opened(browser, file) as page:
        assert "工具失败" in point_at(page, 0.9995)
        assert page.inner_text(".cortisol .label") == "压力"
        assert page.inner_text(".channel .label") == '"><b>x</b>'
        assert MARKUP in page.inner_text("#charts")
    assert not (tmp_path / ".dsh").exists()


async def test_a_card_is_drawn_moving_while_the_being_was_off():
    world = World(config=Config(dlc={"cards_dir": "bundled"}))
    for hours in (10, 0):
        async with world.open_being():
            pass
        await world.advance(hours=hours)
    timeline, _ = lately(world.store, world._setup, 0)
    warmth = timeline.curves["ember", "ember", "warmth"]
    assert [warmth[n][1] for n in (0, len(warmth) // 2, -1)] == [55, 40, 25]


def test_the_days_can_be_chosen(lived, tmp_path):
    file, _ = report(tmp_path, "--workspace", lived, "--days", 0.5, "--until", "2026-03-03 06:00")
    assert "2026-03-02 18:00 – 2026-03-03 06:00" in file.read_text("utf-8")
    early = command("report", "--output", file, "--workspace", lived, "--until", "2020-01-01")
    assert "the journal begins at 2026-03-02" in refusal(early)


@pytest.mark.parametrize(("harm", "said"), [("cut", "damaged"), ("delete", "no journal")])
def test_without_a_whole_journal_it_says_so_and_draws_what_it_can(
    browser, lived, tmp_path, harm, said
):
    home = shutil.copytree(lived, tmp_path / "home")
    for path in journal_files(home):
        path.unlink() if harm == "delete" else path.write_bytes(path.read_bytes()[:-9])
    file, complaints = report(tmp_path, "--workspace", home)
    assert said in complaints
    with opened(browser, file) as page:
        assert said in page.locator(".note").first.inner_text()
        assert page.inner_text(".cortisol output") == "0.39"
        assert page.get_attribute(".cortisol .line", "d").count("L") >= 2
        assert MARKUP in page.inner_text("#items")


def test_with_no_being_at_all_it_says_so(browser, workspace, tmp_path):
    file, complaints = report(tmp_path, "--workspace", workspace)
    assert "no journal" in complaints
    with opened(browser, file) as page:
        assert "no journal" in page.inner_text(".note")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("name", ["report", "replay"])
def test_a_terminal_sees_progress(lived, tmp_path, name):
    import pexpect

    arguments = [name, "--workspace", str(lived), "--output", str(tmp_path / "out")]
    with pexpect.spawn(
        COMMAND[0], COMMAND[1:] + arguments, env=os.environ | {"TERM": "xterm"}
    ) as run:
        assert b"Replaying" in run.read()
