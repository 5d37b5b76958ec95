import pytest

from bench.serving import serving
from tests import strict_model
from tests.runtime.server.calls import SETTINGS


@pytest.fixture(scope="session")
def server():
    """One worker on SQLite, with no token. Each test brings beings of its own."""
    with serving(settings=SETTINGS) as running:
        yield running
    assert running.process.returncode == 0


@pytest.fixture
def http(server):
    yield server.http
    assert "Traceback" not in server.log


@pytest.fixture
def me(request):
    return request.node.name[:150]


@pytest.fixture(scope="session")
def upstream():
    with strict_model.serving() as model:
        yield model


@pytest.fixture
def model(upstream):
    upstream.forget()
    yield upstream
    assert not upstream.refused
