"""One time zone for workers on many machines, where the settings name none."""

from zoneinfo import available_timezones

import msgspec

from vagus.config.setup import Setup
from vagus.habitat.configurations import Configurations, settings_in
from vagus.habitat.connecting import record_settings
from vagus.habitat.database import Database
from vagus.habitat.sqlite import Sqlite


def with_shared_zone(database: Database, setup: Setup) -> Setup:
    """The habitat keeps the zone of the first worker's machine, until the settings name another.

    Otherwise a being's quiet hours would depend on which worker woke it.
    """
    if setup.settings.general.timezone or isinstance(database, Sqlite):  # that is on one machine
        return setup
    ((text,),) = database.read(lambda tx: tx.execute("SELECT settings FROM vagus_habitat"))
    recorded = settings_in(text)
    if zone := recorded.get("timezone"):
        return setup.but(timezone=zone)
    if (zone := str(setup.zone)) not in available_timezones():
        return setup
    if text is None:
        record_settings(database, Configurations(Setup({"timezone": zone})))
    else:
        text = msgspec.json.encode(recorded | {"timezone": zone}).decode()
        database.write(lambda tx: tx.execute("UPDATE vagus_habitat SET settings = ?", text))
    return setup.but(timezone=zone)
