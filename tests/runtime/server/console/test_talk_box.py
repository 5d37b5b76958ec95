"""The talk box of a server that has no model."""

import pytest
from playwright.sync_api import expect

from tests.runtime.server.calls import HELLO, heard, ok, path, tell
from tests.runtime.server.console.pages import BOX, PHONE, button, console, say, visit

PRAISE = "Thank you, that was wonderful!"


@pytest.fixture
def page(browser, server, http, me):
    ok(http.patch(path(me), json={}))
    with console(browser, server, me) as page:
        yield page


def test_a_late_answer_is_waited_for_and_a_lost_one_is_retried_under_its_key(page, http, me):
    held = []
    page.route("**/events*", lambda route: held.append(route), times=1)
    with page.expect_request("**/events*"):
        say(page, "hello there")
    expect(page.locator("#said .waiting")).to_be_visible()
    held[0].fetch()  # It is applied, and its answer is lost.
    held[0].abort()
    expect(page.locator(BOX)).to_have_value("hello there")
    page.reload()
    button(page, "Try again").click()
    expect(page.locator("#said .gets")).to_have_count(1)
    expect(page.locator(BOX)).to_have_value("")
    assert heard(http, me) == 1


def test_the_same_words_after_a_lost_answer_are_a_retry(page, http, me):
    page.route("**/events*", lambda route: (route.fetch(), route.abort()), times=1)
    say(page, "hello there")
    expect(page.locator("#said .problem")).to_be_visible()
    say(page, "hello there")
    expect(page.locator("#said .gets")).to_have_count(1)
    assert heard(http, me) == 1


def test_a_double_click_sends_once(page, http, me):
    button(page, "/pet").dblclick(delay=100)
    page.locator(BOX).fill("hello")
    button(page, "Send").dblclick()
    expect(page.locator("#said .yours")).to_have_text(["/pet", "hello"])
    expect(page.locator("#said .gets")).to_have_count(2)
    assert heard(http, me) == 1


def test_a_command_to_a_being_with_no_card_says_so(page, http, me):
    ok(http.patch(path(me), json={"disabled": ["dlc"]}))
    expect(button(page, "/pet")).to_be_hidden()
    say(page, "/pet")
    expect(page.locator("#talk")).to_contain_text("has no card")
    assert "sense_" not in page.inner_text("#talk")


def test_a_being_with_named_speakers_meets_no_stranger(page, http, me):
    ok(tell(http, me, HELLO | {"speaker": "Tom"}, HELLO | {"speaker": "Priya"}))
    expect(page.locator("#values")).to_contain_text("Priya")
    button(page, PRAISE).click()
    expect(page.locator("#said .gets")).to_have_count(1)
    assert ok(http.get(path(me)))["bond"]["speaker"] == "Priya"
    for count, choice in enumerate(["Tom", "Someone new…"], 2):
        page.get_by_label("Speak as").select_option(label=choice)
        if count == 3:
            page.keyboard.type("Zoë")
        say(page, "hello")
        expect(page.locator("#said .gets")).to_have_count(count)
    expect(page.locator("#said .who")).to_have_text(["Priya", "Tom", "Zoë"])
    expect(page.locator("#values")).to_contain_text("Zoë")
    assert "the user" not in page.inner_text("#values")


def test_a_draft_and_a_history_stay_with_their_being(page, http, me):
    ok(tell(http, "another", HELLO))
    say(page, "sent")
    expect(page.locator("#said .gets")).to_have_count(1)
    page.locator(BOX).fill("half a thought")
    visit(page, "another")
    expect(page.locator(BOX)).to_have_value("")
    expect(page.locator("#said .yours")).to_have_count(0)
    visit(page, me)
    page.reload()
    expect(page.locator(BOX)).to_have_value("half a thought")
    expect(page.locator("#said .yours")).to_have_text(["sent"])


def test_the_samples_stay_and_keep_the_focus(page):
    button(page, PRAISE).press("Enter")
    expect(page.locator("#said .gets")).to_have_count(1)
    expect(button(page, "You got it wrong again.")).to_be_visible()
    expect(button(page, PRAISE)).to_be_focused()


def test_a_command_that_keeps_a_text_asks_for_it(page):
    button(page, "/confide").click()
    expect(page.locator(BOX)).to_have_value("/confide ")
    expect(page.locator(BOX)).to_be_focused()
    say(page, "／Confide")
    expect(page.locator("#hint")).to_contain_text("needs a text")
    say(page, "/confide I hid the key")
    expect(page.locator("#said .yours")).to_have_text(["/confide I hid the key"])
    expect(page.locator("#memories li", has_text="Told to Ember")).to_contain_text(["hid the key"])


def test_the_talk_has_room_and_a_phone_shows_the_mood_beside_it(browser, server, http, me):
    ok(tell(http, me, HELLO))
    with console(browser, server, me, **PHONE) as page:
        say(page, "你好")
        expect(page.locator("#said .gets")).to_have_count(1)
        assert page.locator("#said").bounding_box()["height"] > 300
        page.set_viewport_size({"width": 390, "height": 400})  # what its keyboard leaves
        page.locator(BOX).scroll_into_view_if_needed()
        expect(page.locator("#talk .face")).to_be_in_viewport(ratio=1)
        expect(page.locator("#talk")).to_contain_text("--upstream")
