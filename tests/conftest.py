import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import SHARED

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

os.environ |= {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_SDK_DISABLED": "true",
}
# Many tests start real processes, which should not compile Vagus anew each time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True, scope="session")
def apart_from_the_users_own_being(tmp_path_factory):
    os.environ["DSH_HOME"] = str(tmp_path_factory.mktemp("dsh-home"))
    for name in ("SENSORIUM_WORKSPACE", "DSH_HORMONE_MODE", "DSH_HORMONE_DEBUG"):
        os.environ.pop(name, None)


@pytest.fixture
def workspace(tmp_path):
    """An empty workspace with the bundled card."""
    folder = tmp_path / "workspace"
    folder.mkdir()
    (folder / "vagus.toml").write_text('timezone = "UTC"\n[dlc]\ncards_dir = "bundled"\n')
    return folder


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the outside samples are not beside this checkout")
    return SHARED


@pytest.fixture(scope="module")
def browser():
    from bench.picture import chromium, find_chromium

    if not (find_chromium() or os.environ.get("CI")):
        pytest.skip("there is no Chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def postgres_server():
    """`tests.postgres.server`. In CI a missing server is a failure."""
    from tests import postgres

    if not postgres.INITDB:
        (pytest.fail if "CI" in os.environ else pytest.skip)(postgres.MISSING)
    return postgres.server


@pytest.fixture(scope="session")
def postgres(postgres_server):
    with postgres_server(fsync="off") as running:
        yield running


@pytest.fixture(params=["sqlite", "postgres"])
def habitat_url(request, tmp_path):
    """That of a new habitat, in each database."""
    if request.param == "sqlite":
        return str(tmp_path / "beings.db")
    return request.getfixturevalue("postgres").new_database()
