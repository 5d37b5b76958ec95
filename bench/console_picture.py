"""Makes docs/console.png: the real console of `vagus serve --demo`, as Chromium shows it."""

from pathlib import Path

from bench.picture import chromium
from bench.serving import serving

PICTURE = Path(__file__).parent.parent / "docs" / "console.png"


def main():
    with serving("--demo") as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900}, locale="en-US")
        page.goto(f"{server.url}/#ada")
        page.wait_for_selector("#charts")
        page.click("#offers button")
        page.get_by_role("button", name="/pet", exact=True).click()
        page.wait_for_selector("#said .story ~ .gets")
        page.mouse.move(0, 0)
        page.wait_for_timeout(2_000)
        page.screenshot(path=PICTURE)
    print(f"{PICTURE}: {PICTURE.stat().st_size / 1000:.0f} KB")


if __name__ == "__main__":
    main()
