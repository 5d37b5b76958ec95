"""`make hosts`: the real SillyTavern, through the proxy, to a fake model."""

import os

import pytest

from bench.serving import serving
from tests import strict_model
from tests.real_hosts.sillytavern import sillytavern
from tests.real_hosts.test_real_hosts import loopback_alone  # noqa: F401
from tests.runtime.server.proxy.chats import GENTLY, GRIEF, INSULT, journal_of
from tests.support import REPOSITORY

pytestmark = pytest.mark.skipif("HOSTS_BIN" not in os.environ, reason="`make hosts` runs it")
CHARACTER = "Seraphina"  # who comes with it


def settings_in_the_manual():
    page = (REPOSITORY / "docs/chat-programs.md").read_text("utf-8")
    return page.partition("```yaml\n")[2].partition("```")[0]


@pytest.fixture(scope="module")
def stage(browser, tmp_path_factory):
    with (
        strict_model.serving() as model,
        serving("--upstream", model.url) as server,
        sillytavern(browser, tmp_path_factory.mktemp("tavern"), f"{server.url}/v1") as tavern,
    ):
        yield model, server, tavern


@pytest.mark.parametrize("processing", ["", "strict", "single"])
@pytest.mark.parametrize("as_in_the_manual", [True, False])
def test_one_insult_counts_once(stage, processing, as_in_the_manual):
    model, server, tavern = stage
    server.http.delete(f"/v1/beings/{CHARACTER}")
    model.forget(is_strict=bool(processing))
    tavern.configure(
        custom_prompt_post_processing=processing,
        custom_include_body=settings_in_the_manual() if as_in_the_manual else "",
        custom_url=f"{server.url}/v1" + ("" if as_in_the_manual else f"/beings/{CHARACTER}"),
    )
    tavern.open_chat(CHARACTER)

    def heard():
        journal = journal_of(server.http, CHARACTER)
        return journal.count(b'"type":"human_message"'), journal.count(b'"blame"')

    tavern.send(GRIEF)
    tavern.send(INSULT)
    sent = model.requests[-1]
    tavern.swipe()
    tavern.choose("regenerate")
    assert model.requests[-2:] == [sent, sent] and heard() == (2, 1)

    tavern.choose("continue")
    tavern.choose("impersonate")
    tavern.summarise()
    assert all(GENTLY in str(request) and "vagus" not in request for request in model.requests)
    tavern.command(f"/genraw {INSULT}")
    assert len(model.requests) == 8 and heard() == (2, 1)

    tavern.edit(3, "hi")
    tavern.choose("regenerate")
    tavern.send("hi")
    assert len(model.requests) == 10 and heard() == (4, 1) and not model.refused
    assert tavern.chat[1:] == [GRIEF, "done", "hi", "done", "hi", "done"]
    assert "Traceback" not in server.log
