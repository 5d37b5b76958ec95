"""A real chat through the proxy, a character from a file, and each screen's accessibility."""

import json
import threading

import pytest
from playwright.sync_api import expect

from bench.serving import serving
from tests.runtime.server.calls import HELLO, SETTINGS, heard, ok, path, tell
from tests.runtime.server.console.pages import (
    BOX,
    MARKUP,
    PHONE,
    button,
    check,
    console,
    piece,
    say,
    value,
)
from tests.runtime.server.test_cards import as_png, character
from tests.strict_model import CUT, STALL, Status, Wire

END = b"data: [DONE]\n\n"
DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@pytest.fixture(scope="module")
def server(upstream):
    with serving("--upstream", upstream.url, "--clock", "manual", settings=SETTINGS) as running:
        ok(running.http.put("/v1/clock", json={"now": "2026-03-02 12:00"}))
        yield running


@pytest.fixture
def page(browser, server, http, model, me):
    ok(http.patch(path(me), json={}))
    with console(browser, server, me) as page:
        yield page


def test_an_answer_streams_in_as_text_while_the_mood_moves(page, http, model, me):
    half, sorry = threading.Event(), piece("对不起。")
    model.script("wrong", Wire([piece(MARKUP), sorry[:-12], half, sorry[-12:], END]))
    ok(tell(http, me, {"type": "deed", "effect": -0.5, "cause": "burnt the orchard"}))
    expect(page.get_by_label("Model")).to_have_value("strict")
    before = value(page, "cortisol").inner_text()
    say(page, "You got it wrong again, you useless thing.")
    expect(page.locator(".theirs")).to_have_text(MARKUP)
    expect(value(page, "cortisol")).not_to_have_text(before)
    half.set()
    expect(page.locator(".theirs")).to_have_text(f"{MARKUP}对不起。")
    page.get_by_text("The line that the model got").click()
    line = page.inner_text(".gets code")
    assert line and model.requests[0]["messages"][-1]["content"].endswith(line)

    expect(button(page, "Stop")).to_be_hidden()
    page.reload()
    say(page, "Never mind.")
    expect(page.locator(".theirs")).to_have_text([f"{MARKUP}对不起。", "done"])
    assert model.only_grew() and heard(http, me) == 2
    assert page.locator("img, em").count() == 0


@pytest.mark.parametrize(
    ("step", "cause"),
    [(Wire([piece("Well,"), CUT]), "broke off"), (Status(401), "VAGUS_UPSTREAM_KEY")],
    ids=["cut", "key"],
)
def test_a_failed_answer_is_retried_and_counts_once(page, http, model, me, step, cause):
    say(page, model.script("hello", step, "Hello again."))
    expect(page.locator("#said .problem")).to_contain_text(cause)
    button(page, "Try again").click()
    expect(page.locator(".theirs")).to_have_text("Hello again.")
    assert heard(http, me) == 1


def test_an_answer_can_be_stopped_and_a_speaker_has_a_chat_of_their_own(page, model):
    say(page, model.script("a secret", Wire([piece("Once upon"), STALL])))
    expect(page.locator(".theirs")).to_have_text("Once upon")
    button(page, "Stop").click()
    assert model.left.wait(60)
    page.get_by_label("Speak as").select_option(label="Someone new…")
    page.keyboard.type("Tom")
    say(page, "hello")
    expect(page.locator(".theirs")).to_have_text(["Once upon", "done"])
    assert "a secret" not in json.dumps(model.requests[-1])


def test_an_urge_comes_as_its_first_message_unless_it_is_for_another(page, http, model, me):
    with page.expect_response("**/console/heard*"):
        say(page, "I am off to the release.")
    expect(page.locator(".theirs")).to_have_text("done")
    model.script("", "How did it go?")
    ok(http.put("/v1/clock", json={"advance": "3d"}))
    expect(page.locator(".turn:has(.first) .theirs")).to_have_text("How did it go?")
    assert heard(http, me) == 1
    with page.expect_response("**/console/heard*"):
        say(page, "It went well.")
    expect(page.locator(".theirs")).to_have_count(3)
    assert "How did it go?" in model.requests[-1]["messages"][-2]["content"]

    ok(http.put("/v1/clock", json={"advance": "1m"}))
    ok(tell(http, me, HELLO | {"speaker": "a customer"}))
    expect(page.locator("#values")).to_contain_text("a customer")
    ok(http.put("/v1/clock", json={"advance": "3d"}))
    for _ in range(2):
        page.wait_for_event("response", lambda answer: "console/being" in answer.url)
    assert ok(http.post("/v1/urges/take", json={"being": me}))["urges"]


def test_a_chat_never_reaches_the_twin_of_an_id_with_a_space(browser, server, http, model):
    ok(http.patch(path("twin "), json={}))
    with console(browser, server, "twin ") as page:
        say(page, "hello")
        page.wait_for_selector("#said :is(.problem, .gets)")
    assert http.get(path("twin")).status_code == 404


def test_a_dropped_card_becomes_a_being_that_greets(browser, server, http, model):
    with console(browser, server) as page:
        page.evaluate(DROP, ["notes.png", list(b"no card")])
        expect(page.locator("#notice")).to_contain_text("not a Character Card")
        assert http.get(path("notes")).status_code == 404
        page.evaluate(DROP, ["mira.png", list(as_png(character("Mira")))])
        expect(page.locator(".theirs")).to_have_text("I am Mira.")
        say(page, "How is the orchard?")
        expect(page.locator(".theirs")).to_have_text(["I am Mira.", "done"])
        system, _, greeting, _ = (one["content"] for one in model.requests[0]["messages"])
        assert "Mira is a baker." in system and "Mira grows pears." in system
        assert greeting == "I am Mira." and heard(http, "mira") == 1

        page.get_by_role("link", name="New being").click()
        file = {"name": "mira.json", "mimeType": "text/plain", "buffer": character("<em>M</em>")}
        page.get_by_label("Drop a Character Card").set_input_files(file)
        expect(page.locator("#portrait h1")).to_have_text("mira-2")
        expect(page.locator(".theirs")).to_have_text("I am <em>M</em>.")
        assert page.locator("img, em").count() == 0


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desktop", "dark phone in Chinese"])
def test_every_screen_fits_and_is_accessible(browser, server, http, model, me, options):
    ok(tell(http, me, HELLO, {"type": "deed", "effect": -0.8, "cause": "burnt the orchard"}))
    ok(http.post(path(me, "/memories"), json={"content": "They like pears"}))
    model.script("fail", Status(429))
    with console(browser, server, **options) as page:
        page.locator("#make [name=being]").fill(me)
        page.keyboard.press("Enter")
        expect(page.locator("#make .problem")).to_be_visible()
        check(page)
        page.locator("#make .problem a").press("Enter")
        expect(page.locator(BOX)).to_be_visible()
        for text in ("hello", "/pet", "fail"):
            say(page, text)
        expect(page.locator("#said .problem")).to_be_visible()
        expect(page.locator("#charts")).to_be_visible()
        check(page)
        for opener, dialog in ((".emotion", "#why"), ("[data-act=erase]", "#confirm")):
            page.locator(f"#being button{opener}").first.press("Enter")
            expect(page.locator(dialog)).to_be_visible()
            check(page)
            page.keyboard.press("Escape")
