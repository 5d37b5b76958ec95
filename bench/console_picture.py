"""Makes docs/console.png: the real console of `vagus serve --demo`, as Chromium shows it."""

from pathlib import Path

from bench.picture import chromium
from bench.serving import serving

PICTURE = Path(__file__).parent.parent / "docs" / "console.png"


def main():
    with serving("--demo") as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1000}, locale="en-US")
        page.goto(f"{server.url}/#ada")
        page.wait_for_selector("#charts")
        page.click("#invite button")
        page.wait_for_selector("#said .gets")
        page.mouse.move(0, 0)
        page.wait_for_timeout(2_000)
        hormones = page.locator("#charts .row.boredom").bounding_box()
        top = {"x": 0, "y": 0, "width": 1440, "height": hormones["y"] + hormones["height"] + 6}
        page.screenshot(path=PICTURE, clip=top, full_page=True)
    print(f"{PICTURE}: {PICTURE.stat().st_size / 1000:.0f} KB")


if __name__ == "__main__":
    main()
