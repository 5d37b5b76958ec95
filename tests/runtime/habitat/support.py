"""A habitat on virtual time, and a way into its tables."""

import sqlite3
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime

import psycopg

import vagus
from vagus.blocking import open_habitat

NOON = datetime(2026, 6, 1, 12, 0, 7, tzinfo=UTC).timestamp()
PRAISE, BLAME = vagus.UserMessage("thanks, that works"), vagus.UserMessage("you broke it again")
EMBER = {"cards_dir": "bundled", "seed": 7}
TABLES = ("vagus_beings", "vagus_files", "vagus_changes")


class Clock:
    def __init__(self, now=NOON):
        self.now = now

    def __call__(self):
        return self.now


def opened(url, clock=None, **settings):
    config = vagus.Config(**{"timezone": "UTC"} | settings)
    return open_habitat(url, config=config, clock=clock or Clock())


def is_postgres(url):
    return url.startswith("postgresql://")


@contextmanager
def connected(url):
    """What is done in the block is one transaction."""
    with closing((psycopg if is_postgres(url) else sqlite3).connect(url)) as connection:

        def execute(statement, *parameters):
            statement = statement.replace("?", "%s") if is_postgres(url) else statement
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else []

        yield execute
        connection.commit()


def sql(url, statement, *parameters):
    with connected(url) as execute:
        return execute(statement, *parameters)


def rows(url):
    return {table: sql(url, f"SELECT * FROM {table} ORDER BY 1, 2, 3") for table in TABLES}


def received(subscription, count):
    """The next messages, which come from another thread."""
    found, deadline = [], time.monotonic() + 60
    while len(found := found + subscription.drain()) < count and time.monotonic() < deadline:
        time.sleep(0.02)
    return found
