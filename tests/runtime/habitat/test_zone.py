"""Workers whose machines are in different zones."""

from zoneinfo import ZoneInfo

import pytest

import vagus
from vagus.blocking import open_habitat
from vagus.config import setup


@pytest.mark.parametrize("config", [None, vagus.Config(profile="companion")])
def test_they_agree_on_the_first_ones_until_the_settings_name_another(
    postgres, monkeypatch, config
):
    url = postgres.new_database()

    def zone_on(machine, config=config):
        monkeypatch.setattr(setup, "_machine_zone", lambda: ZoneInfo(machine))
        with open_habitat(url, config=config) as habitat:
            return habitat.being("ann").snapshot().time_sense.timezone

    assert [zone_on(m) for m in ("Asia/Tokyo", "UTC", "Europe/Paris")] == ["Asia/Tokyo"] * 3
    assert zone_on("UTC", vagus.Config(timezone="Europe/Paris")) == "Europe/Paris"
