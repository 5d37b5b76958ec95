import json
import os
import re
import shutil

import pytest
from playwright.sync_api import expect

import vagus.blocking
from bench.serving import serving
from tests.runtime.server.calls import HELLO, SETTINGS, ok, path, tell
from tests.runtime.server.console.pages import BOX, MARKUP, console, value
from tests.support import REPOSITORY


def test_by_keyboard_a_being_is_found_told_and_explained(browser, server, http):
    for number in range(40):
        ok(tell(http, f"crowd-{number:02}", HELLO))
    with console(browser, server) as page:
        expect(page.locator("#list a")).to_have_count(30)
        page.keyboard.press("/")
        page.keyboard.type("crowd-3")
        expect(page.locator("#list a")).to_have_count(10)
        for key in ("ArrowDown", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#portrait h1")).to_have_text("crowd-31")
        expect(page.locator("#charts .row.cortisol path.line")).to_be_attached()

        for _ in range(3):
            page.locator(BOX).fill("You got it wrong again.")
            page.keyboard.press("Enter")
        expect(page.locator("#said .gets")).to_have_count(3)
        expect(page.locator("#said")).to_contain_text("Answer directly but politely.")
        expect(value(page, "valence")).to_contain_text("-0.")

        page.locator("#values [data-why=valence]").focus()
        ok(tell(http, "crowd-31", {"type": "feel", "valence": 1, "cause": "good news"}))
        expect(page.locator("#portrait [data-why=mood] b")).to_have_text("bright")  # with no reload
        page.keyboard.press("Enter")
        expect(page.locator("#why .cause").first).to_contain_text("good news")
        page.keyboard.press("Escape")
        expect(page.locator("#values [data-why=valence]")).to_be_focused()

        page.get_by_role("button", name="/pet", exact=True).click()
        expect(page.locator("#said .story")).to_be_visible()
        expect(value(page, "ember.ember.trust")).not_to_have_text("10")


def test_the_first_being_is_offered_after_the_token_and_a_restart_is_outlasted(browser):
    with serving(token="secret", settings=SETTINGS) as server, console(browser, server) as page:
        for token in ("wrong", "secret"):
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.get_by_text("not the token")).to_be_visible(visible=token == "wrong")
        expect(page.get_by_text("Make the first being")).to_be_visible()
        expect(page.locator("#curl")).to_contain_text(f"curl {server.url}/v1/beings/")
        page.get_by_role("button", name="Make it").click()
        expect(page.locator("#portrait h1")).to_have_text("user-1")
        page.reload()  # and the token is not asked for again
        expect(page.locator("#portrait h1")).to_have_text("user-1")

        server.stop()
        expect(page.get_by_text("Reconnecting")).to_be_visible()
        server.start()
        ok(tell(server.http, "user-1", {"type": "feel", "valence": -1}))
        expect(value(page, "valence")).to_contain_text("-")
        expect(page.get_by_text("Reconnecting")).to_be_hidden()


def test_markup_shows_as_text(browser, tmp_path):
    card = shutil.copytree(REPOSITORY / "actors/dlc/bundled/ember", tmp_path / "cards/ember")
    for name, plain in [
        ("card.json", "Ember"),
        ("interaction/commands.json", "Offer burnt toast"),
        ("engine/narratives.json", "She listens gravely, and files it under the buttons."),
    ]:
        text = (card / name).read_text("utf-8")
        (card / name).write_text(text.replace(f'"{plain}"', json.dumps(MARKUP)), "utf-8")
    config, file = tmp_path / "vagus.toml", tmp_path / "beings.db"
    config.write_text('profile = "companion"\n[dlc]\ncards_dir = "cards"\n')
    speaker = "<em>s</em>"
    with vagus.blocking.open_habitat(file, config=config) as habitat:
        being = habitat.being(MARKUP)
        being.emit(vagus.UserMessage("hi", speaker=speaker), vagus.Feel(0.5, cause=MARKUP))
        being.call("sense_unresolved_weight", {"add": MARKUP})
        being.card().memory.record("user", f"remembered {MARKUP}")

    # With no settings of its own, the server takes those that the habitat was last opened with.
    with serving("--habitat", file) as server, console(browser, server) as page:
        page.locator("#list a").filter(has_text=MARKUP).click()
        expect(page.locator("#portrait h1")).to_have_text(MARKUP)
        for text in (f"Card: {MARKUP}", f"{MARKUP} weight", speaker):
            expect(page.locator("#values")).to_contain_text(text)
        expect(page.locator("#emotions")).to_contain_text(MARKUP)
        expect(page.locator("#memories")).to_contain_text(f"remembered {MARKUP}")
        expect(page.locator("#charts")).to_contain_text(MARKUP)
        page.locator(BOX).fill(f"/confide {MARKUP}")
        page.keyboard.press("Enter")
        expect(page.locator("#said .story")).to_contain_text(MARKUP)
        for name, text in (("valence", MARKUP), (f"bond.affection:{speaker}", speaker)):
            page.locator(f'#values [data-why="{name}"]').click()
            expect(page.locator("#why[open]")).to_contain_text(text)
            assert page.locator("img, em").count() == 0
            page.keyboard.press("Escape")
        assert page.title() == f"{MARKUP} · Vagus"


def test_the_demo_fits_a_phone_in_chinese_and_every_value_has_its_why(browser):
    phone = {"viewport": {"width": 320, "height": 700}, "locale": "zh-CN", "color_scheme": "dark"}
    with serving("--demo") as server, console(browser, server, **phone) as page:
        assert ok(server.http.get(path("ada")))["bond"]["days_known"] >= 21
        page.locator("#list a").filter(has_text="ada").click()
        expect(page.locator("#charts")).to_contain_text("激素")
        assert not page.inner_text(".tell").isascii()  # though the being speaks English
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        names = page.locator("[data-why]").evaluate_all("all => all.map(one => one.dataset.why)")
        assert len(names) >= 19
        for name in names:
            why = server.http.get("/console/why", params={"id": "ada", "name": name, "lang": "zh"})
            assert re.search('class="(cause|summary)"|没有任何成因', why.text), why.text
        page.get_by_role("button", name="English").click()
        expect(page.locator("#values")).to_contain_text("Hormones")
        assert os.listdir(server.folder) == ["serve.log"]


@pytest.mark.parametrize(
    "off", ["affect_core", "hormone", "need_tension", "face", "dlc", "bond", "emotion"]
)
def test_a_being_with_an_actor_or_the_journal_off_has_a_page(http, me, off):
    ok(http.patch(path(me), json={"disabled": [off], "journal": {"enabled": off != "dlc"}}))
    for part in ("list", "being", "curves", "memories"):
        answer = http.get(f"/console/{part}", params={"id": me, "text": me})
        assert answer.status_code == 200, answer.text
        assert part in ("curves", "memories") or me in answer.text
