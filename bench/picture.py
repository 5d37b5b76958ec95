"""Makes docs/report.png: the real report of a few simulated days, as Chromium shows it."""

import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import trio
from playwright.sync_api import sync_playwright

from bench import traffic
from bench.traffic import MONDAY, Moment
from vagus import Config
from vagus.config.setup import setup_of
from vagus.history.report.lately import lately
from vagus.history.report.page import render
from vagus.testing import World

PICTURE = Path(__file__).parent.parent / "docs" / "report.png"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=FLAGS + ["--no-sandbox"] * is_root
        )
        try:
            yield browser
        finally:
            browser.close()


def days():
    """A light day, a bad one that runs into the night, a day off with a chat, and a light one."""

    def at(hours):
        return MONDAY + timedelta(hours=hours)

    load = traffic.LIGHT._replace(turns=16, praise=0.12)
    calls = [
        (hour, "dlc_execute", {"command": "/stoke"}) for hour in (8.6, 20, 33, 45, 56, 68, 81, 91)
    ]
    calls += [(hour, "dlc_execute", {"command": "/feed"}) for hour in (12.9, 36.5, 67.5, 85)]
    calls += [(hour, "dlc_execute", {"command": "/pet"}) for hour in (9, 18, 42, 68.2, 69, 90)]
    calls += [(hour, "dlc_execute", {"command": "/play"}) for hour in (19, 69.2, 84)]
    calls.append((38.6, "sense_unresolved_weight", {"add": "the flaky migration test"}))
    calls.append((83, "sense_unresolved_weight", {"resolve": "the flaky migration test"}))
    calls.append((89, "sense_unresolved_weight", {"add": "release notes"}))
    moments = [
        *traffic.coding(3, load, 1),
        *traffic.stint(1, load, at(33), 5),
        *traffic.bad_half_hour(1, load, at(38)),
        *traffic.stint(2, load._replace(failing=0.4, blame=0.3, praise=0), at(38.5), 3),
        *traffic.stint(3, load._replace(failing=0.15, tokens=(10**6, 2 * 10**6)), at(46), 5),
        *traffic.chat(1, at(67.5), 12, 45, praise=0.3),
        *traffic.coding(5, load, 1, at(72)),
        *(Moment(at(hour), {"tool": tool, "arguments": given}) for hour, tool, given in calls),
    ]
    return sorted(map(_with_more_files, moments), key=lambda moment: moment.at)


def _with_more_files(moment):
    """Each module that is edited has its tests, docs and the like."""
    if not isinstance(moment.what, traffic.Touch):
        return moment
    paths = tuple(f"{folder}/{path}" for path in moment.what.paths for folder in "abcde")
    return Moment(moment.at, traffic.Touch(paths))


async def report(language):
    config = Config(timezone="UTC", language=language, dlc={"cards_dir": "bundled", "seed": 7})
    world = World(MONDAY + timedelta(hours=6), config=config)
    async with world.open_being() as being:
        for moment in days():
            if isinstance(moment.what, dict):
                await world.advance_to(moment.at)
                await being.call(**moment.what)
            else:
                await traffic.play(moment, world, being)
        await world.advance_to(MONDAY + timedelta(hours=95))
    timeline, notes = lately(world.store, setup_of(config), world.now.timestamp())
    return render(timeline, setup_of(config), "my-project", notes)


def main(picture=PICTURE, language="en"):
    page_text = trio.run(report, language)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        file = Path(folder, "report.html")
        file.write_text(page_text, "utf-8")
        page = browser.new_page(viewport={"width": 1200, "height": 1400})
        page.goto(file.as_uri())
        charts = page.locator("#charts").bounding_box()
        top = {"x": 0, "y": 0, "width": 1200, "height": charts["y"] + charts["height"] + 11}
        page.screenshot(path=picture, clip=top)
    print(f"{picture}: {Path(picture).stat().st_size / 1000:.0f} KB")


if __name__ == "__main__":
    main(*sys.argv[1:])
