"""Opens the database that a URL names, and keeps there the settings that its workers use."""

import logging
import os
import re
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from vagus.bus.errors import InputError
from vagus.config import profile_files
from vagus.config.extras import require
from vagus.config.setup import Defaults, Setup
from vagus.habitat.configurations import Configurations, settings_in
from vagus.habitat.database import Database, Transaction
from vagus.habitat.sqlite import Sqlite
from vagus.storage.editions import completed, early_defaults, without_retired

ASYNCPG_SSL = re.compile(r"(?<=[?&])ssl=(?!true)")  # its name for `sslmode`
log = logging.getLogger("vagus")


def open_database(url: object, fsync_always: bool = False, create: bool = True) -> Database:
    if not isinstance(url, str | os.PathLike):
        raise InputError(f"a habitat's URL is text or a path, not {type(url).__name__}")
    text = os.fsdecode(url).strip()
    scheme, is_url, rest = text.partition("://")
    kind = scheme.partition("+")[0].lower() if is_url else None  # without SQLAlchemy's driver
    if kind in ("postgresql", "postgres"):
        require("psycopg_pool", "postgres")
        from vagus.habitat.postgres import Postgres

        return Postgres(f"postgresql://{ASYNCPG_SSL.sub('sslmode=', rest)}", fsync_always)
    if kind == "sqlite":
        text = _path_in(rest)
    if (
        (is_url and kind != "sqlite")
        or text in ("", ":memory:")
        or "\0" in text
        or "password=" in text
    ):
        raise InputError("a habitat is the path of a SQLite file, or a postgresql:// URL")
    path = Path(os.path.expanduser(text)).absolute()
    if not create and not os.path.exists(path):
        raise InputError(f"there is no habitat at {path}")
    return Sqlite(path, fsync_always)


def _path_in(rest: str) -> str:
    """What follows `sqlite://`, as SQLAlchemy reads it. The options of its driver are left out."""
    if not rest.startswith("/"):
        raise InputError(
            "write sqlite:///beings.db for a file in this folder,"
            " and sqlite:////data/beings.db for a whole path"
        )
    path, _, options = rest[1:].partition("?")
    if "uri=true" in options.lower():
        raise InputError("give the habitat's SQLite file by its path, with no uri=true")
    return unquote(path)


def record_settings(database: Database, configurations: Configurations) -> None:
    """So that a command sees the beings as the workers do, with no `--config`."""
    profiles = {name: profile_files.built_in(name) for name in profile_files.NAMES}
    defaults = {"values": Setup().settings.full(), "profiles": profiles}
    text = msgspec.json.encode(configurations.portable() | {"defaults": defaults}).decode()
    database.write(lambda tx: tx.execute("UPDATE vagus_habitat SET settings = ?", text))


def recorded(tx: Transaction) -> dict[str, Any]:
    """What the worker that last opened the habitat wrote of its settings."""
    ((text,),) = tx.execute("SELECT settings FROM vagus_habitat")
    return settings_in(text)


def recorded_setup(url: str, create: bool = True) -> Setup | None:
    """With the defaults and profiles of the release that recorded it, which may not be this one."""
    with closing(open_database(url, create=create)) as database:
        ((text,),) = database.read(lambda tx: tx.execute("SELECT settings FROM vagus_habitat"))
    if text is None:
        return None
    given = settings_in(text)
    given.pop("clock", None)  # see `manual_clock.py`
    cards = given.get("dlc", {}).get("cards_dir", "bundled")
    if cards != "bundled" and not os.path.exists(cards):
        log.warning("the habitat's cards are not in %s here; name them in --config", cards)
        del given["dlc"]["cards_dir"]
    defaults = _defaults_in(given.pop("defaults", None))
    return Setup(given, "the habitat's settings", defaults=defaults)


def _defaults_in(stored: dict[str, Any] | None) -> Defaults:
    values, profiles = Defaults(**stored) if stored else early_defaults()
    return Defaults(
        Setup().settings.changes_in(completed(values)),
        {name: without_retired(profile) for name, profile in profiles.items()},
    )
