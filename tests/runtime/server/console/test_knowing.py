"""What a being feels and knows, and taking that away, all by keyboard."""

import zipfile

from playwright.sync_api import expect

from tests.runtime.server.calls import HELLO, ok, path, play, tell
from tests.runtime.server.console.pages import button, console, say


def confirm(page):
    expect(button(page, "Cancel")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")


def test_an_emotion_has_its_cause_and_a_label_leads_on_and_back(browser, server, http, me):
    ok(tell(http, me, {"type": "deed", "effect": -1, "speaker": "ann", "cause": "burnt the barn"}))
    with console(browser, server, me, locale="zh-CN") as page:
        expect(page.locator("#emotions button")).to_contain_text("愤怒 burnt the barn · ann")
        expect(page.locator("#glance")).to_contain_text("愤怒")
        page.locator("#emotions button").press("Enter")
        expect(page.locator("#why")).to_contain_text("burnt the barn")
        page.keyboard.press("Escape")
        page.locator("#portrait [data-why=mood]").press("Enter")
        page.locator("#why [data-why=valence]").first.press("Enter")
        expect(page.locator("#why-title")).to_contain_text("愉悦度")
        button(page, "返回").press("Enter")
        expect(page.locator("#why-title")).to_contain_text("心情")
        expect(page.locator("#why-title")).to_be_focused()


def test_memories_are_searched_and_removed_once_that_is_confirmed(browser, server, http, me):
    for content in ("My dentist is Dr Lind", "The dog hates baths"):
        ok(http.post(path(me, "/memories"), json={"content": content}))
    play(http, me, "/confide I fear the dentist")
    with console(browser, server, me) as page:
        rows = page.locator("#memories li")
        expect(rows.filter(has_text="baths")).to_be_visible()
        for text in ("denti", "Who are the dentists?"):
            page.get_by_label("Search its memories").fill("zzz")
            expect(rows).to_have_text(["No memory fits that."])
            page.get_by_label("Search its memories").fill(text)
            expect(rows.filter(has_text="Dr Lind")).to_be_visible()
        for text in ("Dr Lind", "Told to Ember"):
            for answer in (lambda page: page.keyboard.press("Enter"), confirm):
                rows.filter(has_text=text).get_by_role("button").press("Enter")
                expect(page.locator("#question")).to_contain_text(text)
                answer(page)
            expect(rows.filter(has_text=text)).to_have_count(0)
    for card, gone in (("", "Dr Lind"), ("ember", "Told to Ember")):
        assert gone not in str(ok(http.get(path(me, "/memories"), params={"card": card})))
    assert "baths" in str(ok(http.get(path(me, "/memories"))))


def test_a_speaker_is_forgotten_and_a_being_exported_and_erased(browser, server, http, me):
    ok(tell(http, me, HELLO, *(HELLO | {"speaker": name} for name in ("..", "Tom", "Priya"))))
    with console(browser, server, me) as page:
        say(page, "words of Priya's")
        expect(page.locator("#said .gets")).to_have_count(1)
        for name in ("Priya", "the user"):
            button(page, f"Forget: {name}").press("Enter")
            confirm(page)
            expect(button(page, f"Forget: {name}")).to_be_hidden()
        page.get_by_label("The speaker's id").fill("..")
        page.keyboard.press("Enter")
        confirm(page)
        expect(page.locator("#values .affection .name")).to_have_text(["Tom"])
        assert "Priya" not in page.evaluate("Object.values(localStorage).join()")

        with page.expect_download() as download:
            button(page, "Export").press("Enter")
        assert any("journal/" in name for name in zipfile.ZipFile(download.value.path()).namelist())

        say(page, "words of Tom's")
        button(page, "Erase").press("Enter")
        confirm(page)
        expect(page.locator("#welcome")).to_be_visible()
        assert http.get(path(me)).status_code == 404
        assert page.evaluate("localStorage.length") == 0
