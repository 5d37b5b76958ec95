"""A profile that a team keeps in a file of its own."""

import pytest

from vagus import Config, InputError, UserMessage
from vagus.config.setup import resolve
from vagus.testing import World

TEAM = 'profile = "companion"\nlanguage = "zh"\n[hormone]\npraise_dopamine = 0.2\n'


@pytest.fixture
def team(tmp_path):
    (tmp_path / "shared").mkdir()
    (path := tmp_path / "shared" / "team.toml").write_text(TEAM)
    return path


def test_it_lies_between_the_users_own_settings_and_the_profile_that_it_builds_on(team):
    config = Config(profile=team, language="en", hormone={"blame_cortisol": 0.5})
    settings = resolve(team.parent, config)[1].settings
    hormone = settings.tables["hormone"]
    assert settings.general.language == "en"
    assert (hormone.blame_cortisol, hormone.praise_dopamine) == (0.5, 0.2)
    assert settings.tables["affect_core"].praise_share == 0.16


def test_a_relative_path_starts_at_the_settings_file_or_else_at_the_workspace(team, tmp_path):
    (own := team.parent / "mine.toml").write_text('profile = "team.toml"')
    for config in (own, Config(profile="shared/team.toml")):
        assert resolve(tmp_path, config)[1].settings.general.language == "zh"


def test_it_may_be_saved_as_people_save_files(team):
    team.write_bytes(
        b"\xef\xbb\xbf" + TEAM.replace("hormone", "Hormone").encode().replace(b"\n", b"\r\n")
    )
    assert (
        resolve(team.parent, Config(profile=team))[1].settings.tables["hormone"].praise_dopamine
        == 0.2
    )


async def test_the_journal_needs_the_file_no_more(team):
    world = World(config=Config(profile=team))
    async with world.open_being() as being:
        team.unlink()
        await being.emit(UserMessage("thanks, that works"))
        at = world.now
        await world.advance(hours=1)
        assert (await being.why("dopamine", at)).value == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[hormone]\npraise_dopamin = 1", "did you mean praise_dopamine"),
        ('timezone = "Europe/Berln"', "did you mean Europe/Berlin"),
        ('state_dir = "/tmp"', "cannot set state_dir"),
        ('senses = ["os:getcwd"]', "cannot set senses"),
        ('[dlc]\ncards_dir = "."', "cannot set cards_dir"),
        ('profile = "team.toml"', "can only build on"),
        ("[hormone", "not valid TOML"),
        (None, "No such file"),
    ],
)
def test_a_fault_in_it_is_named_with_the_file(team, text, cause):
    team.write_text(text) if text else team.unlink()
    with pytest.raises(InputError, match=rf"team\.toml.*{cause}"):
        Config(profile=team)


def test_a_misspelt_name_is_not_taken_for_a_path():
    with pytest.raises(InputError, match="did you mean companion"):
        Config(profile="compagnon")
