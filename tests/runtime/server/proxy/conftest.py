import pytest

from bench.serving import serving
from tests.runtime.server.proxy.chats import KEY, TOKEN, Chat


@pytest.fixture(scope="session")
def proxy(upstream):
    """As a newcomer starts it, with no settings. Its clock stands still until a test moves it."""
    arguments = "--upstream", upstream.url, "--clock", "manual"
    with serving(*arguments, token=TOKEN, env={"VAGUS_UPSTREAM_KEY": KEY}) as server:
        yield server


@pytest.fixture
def chat(proxy, model, me):
    yield Chat(proxy, model, me)
    assert "Traceback" not in proxy.log
