"""What the console's tests do with a browser."""

import json
from contextlib import contextmanager
from urllib.parse import quote

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

MARKUP = """</script>"'><img src=x onerror="document.title=1"><em>{{ 7 * 7 }}</em>"""
BOX = "#say [name=text]"
PHONE = {"viewport": {"width": 390, "height": 740}, "locale": "zh-CN", "color_scheme": "dark"}
expect.set_options(timeout=60_000)


@contextmanager
def console(browser, server, being=None, url=None, **options):
    """The page, which must raise nothing, and ask no other server for anything."""
    page, wrong, url = browser.new_page(**{"locale": "en-US"} | options), [], url or server.url
    page.on("pageerror", lambda error: wrong.append(str(error)))
    page.on("console", lambda said: "Security Policy" in said.text and wrong.append(said.text))
    page.on("request", lambda asked: asked.url.startswith(url) or wrong.append(asked.url))
    try:
        page.goto(f"{url}/#{quote(being or '', safe='')}")
        if being:
            expect(page.locator("#portrait h1")).to_have_text(being)
        yield page
    finally:
        page.close()
    assert wrong == [] and "Traceback" not in server.log


def value(page, name):
    return page.locator(f'#values [data-why="{name}"] .number')


def say(page, text):
    page.locator(BOX).fill(text)
    page.keyboard.press("Enter")


def visit(page, being):
    page.evaluate("id => location.hash = encodeURIComponent(id)", being)
    expect(page.locator("#portrait h1")).to_have_text(being)
    expect(page.locator("#portrait")).to_be_visible()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def check(page):
    """What it shows now fits its width, and axe finds nothing serious."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    found = Axe().run(page).response["violations"]
    serious = [one for one in found if one["impact"] in ("serious", "critical")]
    assert [(one["id"], [node["html"] for node in one["nodes"]]) for one in serious] == []


def piece(text):
    """Of a model's streamed answer."""
    chunk = {"choices": [{"delta": {"content": text}}]}
    return f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode()
