"""The hook finds its being by a short cut, which must lead where the settings do."""

import sys
from pathlib import Path

import pytest

from vagus.config.setup import resolve
from vagus.hosts.hook.place import find_place
from vagus.storage.lifecycle import default_store


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    for folder in ("project/src/deep", "other", "settings"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")


def workspace_for(cwd):
    return Path(find_place(None, None, str(cwd)).workspace)


@pytest.mark.parametrize(
    "settings",
    [
        "",
        '# state_dir = "no"\n',
        'state_dir = "state"',
        '\ufeff  "STATE_DIR"="~/状态"  # mine\r\n',
        'workspace = "../other"',
        'workspace = "../other"\nstate_dir = "../kept"',
        '[hormone]\npraise_words = ["""\nstate_dir = 1"""]',
    ],
)
@pytest.mark.parametrize("config", [None, "../settings/vagus.toml", "~/settings/vagus.toml"])
@pytest.mark.parametrize("named_by", [None, "argument", "variable"])
def test_it_agrees_with_the_settings(tmp_path, monkeypatch, settings, config, named_by):
    for folder in ("project", "settings"):
        (tmp_path / folder / "vagus.toml").write_bytes(settings.encode())
    workspace = "~/project" if named_by == "argument" else None
    if named_by == "variable":
        monkeypatch.setenv("SENSORIUM_WORKSPACE", str(tmp_path / "project"))
    folder, setup = resolve(workspace, config)
    wanted = (folder, default_store(setup, folder).root.resolve())

    place = find_place(workspace, config, ".")
    assert (Path(place.workspace).resolve(), Path(place.state_dir).resolve()) == wanted
    folder, setup = resolve(place.workspace, place.config)
    assert (folder, default_store(setup, folder).root.resolve()) == wanted


@pytest.mark.parametrize("sign", ["vagus.toml", ".git", ".dsh/journal", ".dsh/sensory"])
def test_a_subfolder_belongs_to_its_project(tmp_path, sign):
    (tmp_path / "project" / sign).parent.mkdir(exist_ok=True)
    (tmp_path / "project" / sign).touch()
    assert workspace_for(tmp_path / "project/src/deep") == tmp_path / "project"
    assert workspace_for(tmp_path / "project/deleted/since") == tmp_path / "project"


def test_the_home_folder_is_a_project_only_for_an_agent_that_works_in_it(tmp_path):
    (tmp_path / ".git").mkdir()
    assert workspace_for(tmp_path / "project/src") == tmp_path / "project/src"
    assert workspace_for(tmp_path) == tmp_path


@pytest.mark.skipif(sys.platform == "win32", reason="needs the sticky bit")
def test_settings_in_a_folder_that_everyone_shares_are_not_taken(tmp_path):
    (tmp_path / "project/vagus.toml").touch()
    (tmp_path / "project").chmod(0o1777)
    assert workspace_for(tmp_path / "project/src") == tmp_path / "project/src"


def test_the_folder_that_the_host_names_beats_cwd_and_the_users_own_beats_both(
    tmp_path, monkeypatch
):
    (tmp_path / "other/.git").mkdir()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "project"))
    assert workspace_for(tmp_path / "other") == tmp_path / "project"
    monkeypatch.setenv("SENSORIUM_WORKSPACE", str(tmp_path / "settings"))
    assert workspace_for(tmp_path / "other") == tmp_path / "settings"
