import re

import pytest
from playwright.sync_api import expect

from tests.runtime.server.calls import ok, path, tell


@pytest.mark.parametrize(("language", "locale"), [("en", "en-US"), ("zh", "zh-CN")])
def test_a_chip_opens_the_sentence_of_the_api_and_leads_on(browser, server, http, language, locale):
    being = f"why-{language}"
    ok(http.patch(path(being), json={"language": language, "profile": "companion"}))
    praise = {"type": "user_message", "text": "", "tone": "praise"}
    ok(tell(http, being, {"type": "feel", "valence": 0.8, "cause": "<b>42</b>"}, *[praise] * 8))
    page = browser.new_page(locale=locale)
    page.goto(f"{server.url}/#{being}")
    for name in ("gate", "mask", "tone", "mood"):
        page.keyboard.press("Escape")
        page.locator(f"main [data-why={name}]").first.click()
        summary = ok(http.get(path(being, f"/why/{name}")))["summary"]
        expect(page.locator("#why[open] .summary")).to_have_text(summary)
        assert language == "en" or not re.search("[a-z]{2}", page.inner_text("#reasons"))
    assert "“<b>42</b>”" in summary
    page.locator("#why [data-why=valence]").click()
    expect(page.locator("#why .cause").first).to_be_visible()
    names = page.locator("#why .cause bdi").all_inner_texts()
    assert "<b>42</b>" in names and len(set(names)) == len(names)
    assert "0.000" not in page.inner_text("#reasons")
    page.close()


def test_the_list_of_ids_takes_any_part_in_any_case(http):
    for being in ("find-0", "find-Élan-1", "find-élan-2"):
        ok(http.patch(path(being), json={"language": "en"}))
    found = ok(http.get("/v1/beings", params={"containing": "ÉLAN", "limit": 1}))
    assert found == {"ids": ["find-Élan-1"], "next": "find-Élan-1"}
