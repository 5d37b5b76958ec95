import pytest

import vagus


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path / "project").mkdir()
    return folder


@pytest.fixture
def opened(root):
    """Opens the being of `root`, with samples so rare that no whole scan helps a test along."""

    def open_being(**settings):
        config = vagus.Config(timezone="UTC", workspace_pulse={"period": 86_400}, **settings)
        return vagus.open_being(root, config=config)

    return open_being
