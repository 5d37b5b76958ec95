"""Finding and making a being, and what the page says when something is wrong."""

import re
import signal

import pytest
from playwright.sync_api import expect

from bench.serving import serving
from tests.runtime.server.calls import HELLO, ok, path, tell
from tests.runtime.server.console.pages import button, check, console, say


def make(page, id):
    page.locator("#make [name=being]").fill(id)
    page.keyboard.press("Enter")


def test_a_search_finds_any_part_in_any_case_and_is_kept_in_the_url(browser, server, http):
    ok(tell(http, "Book-Club & 1", HELLO))
    with console(browser, server) as page:
        page.locator("#find input").fill("club &")
        expect(page.locator("#list a b")).to_have_text(["Book-Club & 1"])
        page.locator("#list a").click()
        button(page, "中文").click()
        expect(page.locator("html")).to_have_attribute("lang", "zh")
        expect(page.locator("#find input")).to_have_value("club &")
        expect(page.locator("#list a b")).to_have_text(["Book-Club & 1"])
        expect(page.locator("#portrait h1")).to_have_text("Book-Club & 1")


def test_an_id_that_exists_is_told_and_left_alone(browser, server, http, me):
    ok(tell(http, me, HELLO))
    with console(browser, server) as page:
        page.locator("#make select").select_option("coder")
        for id in (me, f" {me} "):
            make(page, id)
            expect(page.locator("#make .problem")).to_contain_text("already")
        assert ok(http.get("/v1/beings", params={"prefix": f" {me}"}))["ids"] == []
        assert ok(http.patch(path(me), json={})) == {}
        page.get_by_role("link", name="Open it").click()
        expect(page.locator("#portrait h1")).to_have_text(me)


def test_a_blank_or_invisible_id_is_refused_and_spaces_are_trimmed(browser, server, http):
    with console(browser, server, locale="zh-CN") as page:
        for id, cause in [("  ", "起个名字"), ("a\u200bb", "不可见"), ("", "起个名字")]:
            make(page, id)
            expect(page.locator("#make .problem")).to_contain_text(cause)
        make(page, "trimmed ")
        expect(page).to_have_url(re.compile("#trimmed$"))


def test_ids_that_no_path_can_hold_are_made_and_told(browser, server, http):
    with console(browser, server) as page:
        for id in (".", "..", "-", "a/b?c#d%"):
            make(page, id)
            expect(page.locator("#portrait h1")).to_have_text(id)
            say(page, "hello")
            expect(page.locator("#said .gets")).to_have_count(1)
            assert ok(http.get("/v1/beings/-", params={"id": id}))["bond"]["last_seen"]
            page.go_back()


def test_a_deleted_being_is_told_in_the_pages_language(browser, server, http, me):
    ok(tell(http, me, HELLO))
    with console(browser, server, me, locale="zh-CN") as page:
        http.delete(path(me))
        expect(page.locator("#trouble")).to_contain_text("没有这个生命体")
        assert not re.search("[a-z]", page.inner_text("#trouble"))
        check(page)


@pytest.mark.parametrize(
    ("status", "cause"), [(503, "数据库"), (413, "太大"), (502, "没有回应")], ids=range(3)
)
def test_any_refusal_is_told_in_the_pages_language(browser, server, http, me, status, cause):
    ok(tell(http, me, HELLO))
    with console(browser, server, me, locale="zh-CN") as page:
        page.route("**/events*", lambda route: route.fulfill(status=status, body="<h1>nginx</h1>"))
        say(page, "你好")
        expect(page.locator("#said .problem")).to_contain_text(cause)


@pytest.fixture(scope="module")
def locked():
    with serving(token="secret") as server:
        yield server


def test_the_token_box_has_the_focus(browser, locked):
    with console(browser, locked) as page:
        expect(page.get_by_label("Token")).to_be_focused()
        check(page)


def test_a_server_that_hangs_is_told_within_five_seconds(browser, locked):
    with console(browser, locked) as page:
        page.clock.install()
        page.reload()
        page.get_by_label("Token").fill("secret")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Live")).to_be_visible()
        page.clock.pause_at(page.evaluate("Date.now() / 1000") + 1)
        page.wait_for_timeout(300)  # for the answers that are under way
        locked.process.send_signal(signal.SIGSTOP)
        try:
            page.clock.run_for(5_000)
            expect(page.get_by_text("Reconnecting")).to_be_visible()
        finally:
            locked.process.send_signal(signal.SIGCONT)
        page.clock.resume()
        expect(page.get_by_text("Live")).to_be_visible()
