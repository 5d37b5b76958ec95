import re
from pathlib import Path

import attrs
import pytest

from tests.runtime.core.test_own_senses import Queue, QueueSettings
from vagus import Config, VagusError
from vagus.bus import limits
from vagus.config.setup import resolve, setup_of
from vagus.testing import World

CLEAN = 'timezone = "Asia/Shanghai"\ndisabled = ["face"]\n[hormone]\nmode = "observe"\n'


def read(folder, data):
    (folder / "vagus.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return resolve(folder, None)[1]


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", " \n\n"), CLEAN.upper()],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, saved):
    setup = read(tmp_path, saved)
    assert str(setup.zone) == "Asia/Shanghai"
    assert setup.settings.general.disabled == ("face",)
    assert setup.settings.tables["hormone"].mode == "observe"


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (CLEAN.encode("utf-16"), "line 1: not UTF-8"),
        ((CLEAN + "# 中文").encode("gbk"), "line 5: not UTF-8"),
        (CLEAN + 'language = "zh"', "hormone.language (it belongs above the first table)"),
        ("daily_budget = 5", "daily_budget (it belongs in [hormone])"),
        ("[hormones]", "hormones (did you mean hormone?)"),
        ('disabled = ["fcae"]', "(did you mean face?)"),
        ('timezone = "New York"', "(did you mean America/New_York?)"),
        ('timezone = "+08:00"', "is not an IANA time zone, such as"),
        ('[journal]\nenabled = "false"', "journal.enabled must be true or false"),
        ("state_dir = 5", "state_dir must be text"),
        ("[journal]\ndays = nan", "journal.days must be a whole number from 1 to"),
        ("[journal]\ndays = 2.5\nmegabytes = 0", "not 2.5; journal.megabytes must be"),
        pytest.param("[journal]\ndays = 0x" + "f" * 9_000, "so large a number", id="huge"),
        pytest.param("a = " + "[" * 9_000, "nested too deeply", id="deep"),
        pytest.param("#" * (limits.SETTINGS_BYTES + 1), "larger than the limit", id="long"),
    ],
)
def test_a_wrong_file_gets_its_name_and_the_cause(tmp_path, saved, words):
    with pytest.raises(VagusError, match=rf"vagus\.toml.*{re.escape(words)}"):
        read(tmp_path, saved)


def test_a_lone_surrogate_is_not_a_setting():
    with pytest.raises(VagusError, match="praise_words must be a list of text"):
        Config(hormone={"praise_words": ["\ud800"]})


@attrs.frozen
class RichSettings(QueueSettings):
    log: Path = Path("log")
    names: list[str] = attrs.Factory(list)
    sizes: tuple[int, ...] = ()
    limit: int = attrs.field(default=1, validator=attrs.validators.gt(0))


class Rich(Queue):
    settings_type = RichSettings


async def test_the_settings_of_a_hosts_sense_are_read_by_their_types():
    config = Config(senses=[Rich], queue={"log": "a", "names": ["b"], "sizes": [1, 2.0]})
    table = setup_of(config).settings.tables["queue"]
    assert (table.log, table.names, table.sizes) == (Path("a"), ["b"], (1, 2))
    async with World(config=config).open_being() as being:  # whose journal holds them
        assert (await being.snapshot()).queue.waiting == 0


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"names": "abc"}, "queue.names must be a list of text"),
        ({"sizes": ["1"]}, "queue.sizes must be a list"),
        ({"limit": 0}, "queue: 'limit' must be > 0"),
    ],
)
def test_nor_are_they_coerced(given, cause):
    with pytest.raises(VagusError, match=cause):
        Config(senses=[Rich], queue=given)


@pytest.mark.parametrize("name", ["~no-such-user-here/x", "a\0b"])
def test_a_name_that_is_no_path_is_refused(name):
    with pytest.raises(VagusError):
        resolve(name, None)
    with pytest.raises(VagusError):
        setup_of(name)


def test_the_workspace_is_the_argument_the_setting_the_variable_or_here(
    tmp_path, monkeypatch, caplog
):
    argument, setting, variable = folders = [tmp_path / name for name in "asv"]
    for folder in folders:
        folder.mkdir()
    (file := argument / "other.toml").write_text('workspace = "../s"')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SENSORIUM_WORKSPACE", str(variable))
    assert [resolve(argument, file)[0], resolve(None, file)[0], resolve(None, None)[0]] == folders
    assert setup_of(file).path("../s", variable).resolve() == setting
    assert not caplog.records
    monkeypatch.delenv("SENSORIUM_WORKSPACE")
    assert resolve(None, None)[0] == Path.cwd()
    assert "no workspace was given" in caplog.text


def test_the_environment_is_over_the_file_and_the_file_over_the_profile(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HORMONE_MODE", "Observe")
    monkeypatch.setenv("DSH_HORMONE_DEBUG", "1")
    saved = 'profile = "companion"\n[hormone]\nmode = "inject"\n[silence_gate]\ndaily_limit = 7'
    tables = read(tmp_path, saved).settings.tables
    assert (tables["hormone"].mode, tables["hormone"].debug) == ("observe", True)
    assert (tables["silence_gate"].daily_limit, tables["prompt"].senses) == (7, True)
