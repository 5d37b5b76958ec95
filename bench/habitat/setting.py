"""Databases to measure on, and crowds of beings to fill them with."""

import random
import tempfile
from contextlib import ExitStack, closing, contextmanager

import vagus
from tests import postgres
from vagus.actors.locale import DAY
from vagus.blocking import open_habitat
from vagus.habitat.connecting import open_database

START = 1_767_571_200.0  # a midnight
SETTINGS = {"profile": "companion", "timezone": "UTC"}
CONFIG = vagus.Config(**SETTINGS)
TEXTS = ("Thanks, that was perfect!", "No, that is wrong again.", "What shall we do next?")
ORIGINALS = 500


class Clock:
    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        return self.now


@contextmanager
def databases():
    """From each database's name to a function that gives the URL of a new habitat in it."""
    with ExitStack() as stack:

        def file():
            return f"{stack.enter_context(tempfile.TemporaryDirectory())}/beings.db"

        found = {"SQLite": file}
        if postgres.INITDB:
            server = postgres.server(shared_buffers="1GB", max_wal_size="4GB")
            found["PostgreSQL"] = stack.enter_context(server).new_database
        else:
            print(f"Only SQLite is measured: {postgres.MISSING}.\n")
        yield found


def id_of(number):
    return f"user-{number:06}"


def talk(being, text, key=None):
    being.emit(vagus.UserMessage(text), vagus.Usage(1_200, 300), vagus.TurnEnd(), key=key)


def fill(url, count, start=START):
    """Beings that each had a short talk on the day before `start`. All but a few are copies."""
    chance, originals = random.Random(1), min(count, ORIGINALS)
    with open_habitat(url, config=CONFIG, clock=(clock := Clock())) as habitat:
        for number in range(originals):
            clock.now = start - DAY + round(chance.uniform(0.3, 0.95) * DAY, 3)
            for turn in range(chance.randint(1, 10)):
                clock.now += chance.randint(5, 120)
                talk(habitat.being(id_of(number)), chance.choice(TEXTS), key=str(turn))
        clock.now = start
        while habitat.take_urges():
            pass
    with closing(open_database(url)) as database:
        read = "SELECT * FROM {} ORDER BY being"
        tables = {
            table: database.read(lambda tx, table=table: tx.execute(read.format(table)))
            for table in ("vagus_beings", "vagus_files")
        }
        for first in range(originals, count, originals):
            database.write(lambda tx, first=first: _copy(tx, tables, first, count))
        database.read(lambda tx: tx.execute("ANALYZE") if not tx.exclusive else None)


def _copy(tx, tables, first, count):
    for table, rows in tables.items():
        numbered = ((first + int(row[0][-6:]), row[1:]) for row in rows)
        copies = [(id_of(number), *rest) for number, rest in numbered if number < count]
        tx.execute_many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", copies)


def query(url, statement, *parameters):
    with closing(open_database(url)) as database:
        return database.read(lambda tx: tx.execute(statement, *parameters))
