"""The curves in a browser. The report and the console draw the same ones, so each test has both."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from bench.serving import serving
from tests.runtime.history.lives import stored_life
from tests.support import vagus as command

PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
DESK = {"viewport": {"width": 1200, "height": 900}}
# The contrast of each text and curve with the colour behind it. A canvas reads any CSS colour.
CONTRASTS = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const rgba = (colour) => {
    pen.clearRect(0, 0, 1, 1), (pen.fillStyle = colour), pen.fillRect(0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data];
  };
  const light = (channels) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, n) => {
    const c = channels[n] / 255;
    return sum + weight * (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  }, 0.05);
  const behind = (one) => {
    const own = rgba(getComputedStyle(one).backgroundColor);
    return own[3] === 255 ? own : behind(one.parentElement);
  };
  return [...document.querySelectorAll("#charts *")].flatMap((one) => {
    const isLine = one.matches(".line") && matchMedia("(prefers-color-scheme: dark)").matches;
    if (!isLine && ![...one.childNodes].some((node) => node.data?.trim())) return [];
    const own = rgba(getComputedStyle(one)[isLine ? "stroke" : "color"]);
    const ratio = light(own) / light(behind(one));
    return [[one.closest(".row")?.className ?? one.textContent, Math.max(ratio, 1 / ratio)]];
  });
}"""


@pytest.fixture(scope="module")
def demo():
    with serving("--demo") as server:
        yield server


@pytest.fixture(scope="module", params=["report", "console"])
def url(request, tmp_path_factory):
    if request.param == "console":
        return f"{request.getfixturevalue('demo').url}/#ada"
    folder = tmp_path_factory.mktemp("curves")
    (folder / "vagus.toml").write_text('timezone = "Europe/London"\n[dlc]\ncards_dir = "bundled"\n')
    stored_life(folder)
    assert command("report", "-o", folder / "r.html", "--workspace", folder).returncode == 0
    return (folder / "r.html").as_uri()


@pytest.fixture
def opened(browser):
    pages = []

    def open_page(url, **options):
        pages.append(page := browser.new_page(**{"locale": "en-US"} | options))
        page.goto(url)
        page.wait_for_selector("#charts .cortisol")
        return page

    yield open_page
    for page in pages:
        page.close()


def test_each_curve_has_its_scale_and_its_zero_and_the_axis_its_zone(opened, url):
    page = opened(url, **DESK)
    assert "Europe/London" in page.inner_text("#charts")
    scales = {"cortisol": ["1", "0"], "valence": ["1", "0", "-1"], "channel": ["100", "0"]}
    for style, scale in scales.items():
        row = page.locator(f"#charts .curve.{style}").first
        assert row.locator(".scale").all_inner_texts() == scale
    assert page.locator("#charts .valence path.zero").count() >= 1
    assert page.inner_text("#charts .cortisol .limit") == "threshold 0.75"


@pytest.mark.parametrize("width", [320, 390, 800])
def test_dates_can_be_read_at_any_width_and_beside_any_curve(opened, url, width):
    page = opened(url, viewport={"width": width, "height": 700})
    page.locator("#charts .resolution").evaluate("row => row.scrollIntoView({block: 'center'})")
    ticks = page.locator("#charts .axis").first.locator("span:visible").all()
    texts, boxes = [tick.inner_text() for tick in ticks], [tick.bounding_box() for tick in ticks]
    assert len(texts) >= 2 and any(re.match(r"[A-Z][a-z]{2} \d", text) for text in texts)
    assert all(a["x"] + a["width"] < b["x"] for a, b in pairwise(boxes))
    assert all(0 <= box["x"] <= width - box["width"] and box["y"] >= 0 for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_tap_shows_the_values_of_its_time_until_the_next_tap(opened, url):
    page = opened(url, **PHONE)
    row = page.locator("#charts .boredom")
    latest = page.locator("#charts output").all_inner_texts()
    row.locator(".plot").tap()
    expect(page.locator("#details")).to_be_in_viewport(ratio=1, timeout=3_000)
    assert page.locator("#charts output").all_inner_texts() != latest
    page.touchscreen.tap(2, 400)
    expect(page.locator("#details")).to_be_hidden()
    assert page.locator("#charts output").all_inner_texts() == latest


def test_the_keyboard_moves_through_time(opened, url):
    page = opened(url, **DESK)
    slider, seen = page.locator("#charts").get_by_role("slider"), []
    slider.focus(timeout=3_000)
    for key in ("Home", "PageUp", "ArrowRight", "End"):
        page.keyboard.press(key)
        seen.append(time := page.inner_text("#details").splitlines()[0])
        spoken = slider.get_attribute("aria-valuetext")
        assert time in spoken and f"boredom {page.inner_text('#charts .boredom output')}" in spoken
    assert seen == sorted(set(seen))
    page.keyboard.press("Tab")
    expect(page.locator("#details")).to_be_hidden()


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_all_has_a_contrast_of_four_and_a_half(opened, url, scheme):
    contrasts = opened(url, color_scheme=scheme, **DESK).evaluate(CONTRASTS)
    assert len(contrasts) > 40
    assert [one for one in contrasts if one[1] < 4.5] == []
