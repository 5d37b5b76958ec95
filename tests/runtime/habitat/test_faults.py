"""One being, worker or request holds up no other, and nothing is kept against a promise."""

import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest

import vagus
from tests import postgres as servers
from tests.runtime.habitat.support import (
    BLAME,
    EMBER,
    PRAISE,
    Clock,
    connected,
    is_postgres,
    opened,
    received,
    rows,
    sql,
)
from tests.support import vagus_json
from vagus import StoreError
from vagus.actors.locale import DAY, HOUR

COLUMNS = {
    "vagus_beings": "being revision due settings urge bookmark state expires",
    "vagus_files": "path stop data",
    "vagus_changes": "revision ordinal position at topic message",
}
TEXTS = ["''", "'junk'", "'[1]'", """'{"timezone": 7}'""", """'{"profile": "none"}'"""]
NUMBERS = ["0", "1", "-1", "9223372036854775807"]


def journal_of(url, being):
    query = "SELECT data FROM vagus_files WHERE being = ? AND path LIKE ? ORDER BY path, stop"
    return b"".join(data for (data,) in sql(url, query, being, "journal/%"))


def junk(url, column, chance):
    """SQL for values that the column can hold. In SQLite that is any."""
    noise = chance.randbytes(chance.randrange(1, 300)).hex()
    if not is_postgres(url):
        odd = [f"x'{noise}'", f"CAST(x'ff{noise}' AS text)", "1e999", "-1e999", "0.5"]
        return ["NULL", *chance.sample(TEXTS, 2), *chance.sample(NUMBERS, 2), *odd]
    if column in ("being", "settings", "path", "topic"):
        return ["NULL", *TEXTS]
    if column in ("due", "expires", "at"):
        return ["NULL", "0", "'NaN'", "'-Infinity'"]
    is_bytes = column in ("urge", "bookmark", "state", "data", "message")
    return ["NULL", "''", f"'\\x{noise}'"] if is_bytes else ["NULL", *NUMBERS]


@pytest.mark.parametrize("table", COLUMNS)
def test_whichever_column_is_damaged_the_others_are_served_and_it_can_be_erased(habitat_url, table):
    chance, clock, tried = random.Random(26), Clock(), 0
    cases = [(c, value) for c in COLUMNS[table].split() for value in junk(habitat_url, c, chance)]
    first = "rowid" if not is_postgres(habitat_url) else "ctid"
    with opened(habitat_url, clock, profile="dsh", dlc=EMBER) as habitat:
        for number, (column, value) in enumerate(cases):
            bad, good = f"bad{number}", f"good{number}"
            for name in (bad, good):
                habitat.being(name).emit(PRAISE)
                habitat.being(name).card().execute("/pet")
            one = f"SELECT {first} FROM {table} WHERE being = '{bad}' LIMIT 1"
            with suppress(Exception):  # The table's constraints rule some out.
                sql(habitat_url, f"UPDATE {table} SET {column} = {value} WHERE {first} IN ({one})")
                tried += 1
            clock.now += DAY
            with habitat.subscribe("dlc/change", being=good) as changes:
                assert good in {urge.being_id for urge in habitat.take_urges()}, (column, value)
                habitat.being(good).card().execute("/pet")
                assert received(changes, 1)
            assert good in habitat.ids()
            for call in (habitat.being(bad).snapshot, habitat.being(bad).prompt_line):
                with suppress(StoreError):
                    call()
            for name in (bad, good):
                habitat.erase(name)
            assert not [row for own in rows_of(habitat_url, bad) for row in own]
    assert tried > len(cases) / 2


def rows_of(url, being):
    return [sql(url, f"SELECT 1 FROM {table} WHERE being = ?", being) for table in COLUMNS]


def zero_an_overflow_page(url):
    ((state,),) = sql(url, "SELECT state FROM vagus_beings WHERE being = 'b'")
    sql(url, "UPDATE vagus_beings SET state = ? WHERE being = 'b'", state + b"overflow" * 3_000)
    with open(url, "r+b") as file:
        pages = iter(lambda: file.read(4096), b"")
        number = next(n for n, page in enumerate(pages) if page.count(b"overflow") > 509)
        file.seek(number * 4096)
        file.write(bytes(4096))


@pytest.mark.parametrize("damage", ["settings = CAST(x'ff' AS text)", "revision = 'x'", None])
def test_the_fault_names_the_being(tmp_path, damage):
    with opened(url := str(tmp_path / "beings.db"), clock := Clock()) as habitat:
        for name in "abc":
            habitat.being(name).emit(PRAISE)
    if damage:
        sql(url, f"UPDATE vagus_beings SET {damage} WHERE being = 'b'")
    else:
        zero_an_overflow_page(url)
    clock.now += 3 * HOUR
    with opened(url, clock) as habitat, habitat.subscribe("runtime/fault") as faults:
        assert {urge.being_id for urge in habitat.take_urges()} >= {"a", "c"}
        assert habitat.take_urges(wait=0.2) == []
        assert [(fault.being_id, fault.error[:2]) for fault in faults.drain()] == [("b", "b:")]
        habitat.erase("b")
        assert habitat.ids() == ["a", "c"]
        habitat.being("b").emit(PRAISE)
    assert sql(url, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize(("gone", "other"), [("ann", "ann-marie"), ("42", "guild:42")])
def test_forgetting_takes_only_that_speakers_changes(habitat_url, gone, other):
    with opened(habitat_url, bond={"enabled": True, "familiarity_gain": 0.9}) as habitat:
        for speaker in (gone, other):
            habitat.being("room").emit(vagus.UserMessage("thank you!", speaker=speaker))

        def told():
            with habitat.subscribe("bond/change", after="0") as changes:
                return {change.speaker for change in changes.drain() if change.cursor}

        assert told() == {gone, other}
        habitat.being("room").forget(gone)
        assert told() == {other}


def test_a_sleepers_journal_is_pruned_on_time_and_then_left_alone(habitat_url):
    with opened(habitat_url, clock := Clock(), silence_gate={"unanswered_limit": 1}) as habitat:
        for name in "abcdefghijk":
            habitat.being(name).emit(BLAME)
        clock.now += 3 * HOUR
        habitat.take_urges()
        for days, is_kept in ((29, True), (2, False)):
            clock.now += days * DAY
            before = habitat.being("k").snapshot().as_dict()
            habitat.take_urges()
            assert (b'"blame"' in journal_of(habitat_url, "k")) is is_kept
            assert habitat.being("k").snapshot().as_dict() == before
        stored = rows(habitat_url)["vagus_beings"]
        clock.now += 400 * DAY
        habitat.take_urges()
        assert rows(habitat_url)["vagus_beings"] == stored
        habitat.being("k").emit(PRAISE)
    assert vagus_json("replay", "--habitat", habitat_url, "--being", "k")["confirmed"]


def test_kept_results_are_bounded_and_expire(habitat_url):
    def state():
        return sql(habitat_url, "SELECT state FROM vagus_beings WHERE being = 'a'")[0][0]

    with opened(habitat_url, clock := Clock(), memory={"tools": True}) as habitat:
        being = habitat.being("a")
        for number in range(10):
            being.memory.record("note", f"parrots {number} " + "x" * 900)
        first = being.call("sense_unresolved_weight", {"add": "a"}, key="add")
        found = [being.call("memory_search", {"query": "parrots"}, key=str(n)) for n in range(30)]
        assert (len(state()) < 40_000, b"parrots" in state()) == (True, True)
        assert being.call("memory_search", {"query": "parrots"}, key="0") == found[0]
        assert being.call("sense_unresolved_weight", {"add": "a"}, key="add") == first
        clock.now += DAY + 60
        habitat.being("other").emit(PRAISE)
        assert b"parrots" not in state()


def test_workers_whose_settings_differ_write_about_as_much_journal(habitat_url):
    clock, slower = Clock(), {"need_tension": {"connection_per_message": 0.01}}
    with opened(habitat_url, clock) as one, opened(habitat_url, clock, **slower) as other:
        for number in range(40):
            clock.now += 20
            one.being("same").emit(BLAME)
            (one, other)[number % 2].being("mixed").emit(BLAME)
    assert len(journal_of(habitat_url, "mixed")) < 1.5 * len(journal_of(habitat_url, "same"))
    replayed = vagus_json("replay", "--habitat", habitat_url, "--being", "mixed")
    assert (replayed["confirmed"], replayed["events"]) == (True, 40)


def test_the_beings_of_a_frozen_worker_hold_up_no_other(postgres, monkeypatch):
    url, held = postgres.new_database(), [f"held{number}" for number in range(16)]
    with opened(url) as habitat, ThreadPoolExecutor(64) as threads:
        for name in held:
            habitat.being(name).emit(PRAISE)
        with connected(url) as frozen:
            frozen("SELECT 1 FROM vagus_beings FOR UPDATE")
            calls = [threads.submit(habitat.being(name).emit, BLAME) for name in held * 3]
            wait(calls, 0.5)
            habitat.being("other").emit(PRAISE)
            assert not any(call.done() for call in calls)
            monkeypatch.setattr("vagus.habitat.queue.HELD_PATIENCE", 0.5)
            for name, call in zip(held * 3, calls, strict=True):
                with pytest.raises(StoreError, match=f"{name}: another worker holds it"):
                    call.result()
        habitat.being(held[0]).emit(BLAME)


def test_it_works_through_a_pooler_and_leaves_nothing_in_its_sessions(postgres):
    if not servers.PGBOUNCER:
        pytest.skip("PgBouncer is not installed")
    with servers.pooler(postgres.new_database()) as url, ThreadPoolExecutor(6) as threads:
        with (
            opened(url, dlc=EMBER) as habitat,
            opened(url, dlc=EMBER) as other,
            other.subscribe("dlc/change") as changes,
        ):
            cards = [habitat.being(str(number % 12)).card() for number in range(60)]
            list(threads.map(lambda card: card.apply_modifier("stoke"), cards))
            assert len(received(changes, 60)) == 60
        for _ in range(6):
            assert sql(url, "SHOW lock_timeout") == [("0",)]
            assert sql(url, "SELECT name FROM pg_prepared_statements") == []


def test_a_url_may_name_a_driver(postgres):
    url = postgres.new_database()
    with opened(url.replace("postgresql", "postgresql+psycopg")) as habitat:
        habitat.configure("a")
    with opened(url.replace("postgresql", "postgresql+asyncpg") + "?ssl=disable") as habitat:
        assert habitat.ids() == ["a"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_child_exits_and_leaves_the_parent_its_habitat(habitat_url):
    program = """if True:
        import os, signal, sys, vagus.blocking
        with vagus.blocking.open_habitat(sys.argv[1]) as habitat:
            habitat.configure("a")
            if child := os.fork():
                assert os.waitpid(child, 0)[1] == 0
                habitat.configure("b")
                print(habitat.ids())
            else:
                signal.alarm(20)
    """
    printed = subprocess.check_output([sys.executable, "-c", program, habitat_url], text=True)
    assert printed == "['a', 'b']\n"


def test_urges_can_be_taken_for_one_being(habitat_url, monkeypatch):
    with opened(habitat_url, clock := Clock()) as habitat, ThreadPoolExecutor(1) as thread:
        for name in "ab":
            habitat.being(name).emit(PRAISE)
        clock.now += 3 * HOUR
        habitat.being("c").emit(PRAISE)
        assert [urge.being_id for urge in habitat.take_urges(being="b")] == ["b"]
        sweeper, sweeps = habitat._awaited._worker.sweeper, []
        gather = sweeper.gather_urges
        monkeypatch.setattr(sweeper, "gather_urges", lambda *given: sweeps.append(gather(*given)))
        assert (habitat.take_urges(being="c", wait=0.5), len(sweeps)) == ([], 2)  # a is due
        waiting = thread.submit(habitat.take_urges, being="c", wait=60)
        clock.now += 3 * HOUR
        assert [urge.being_id for urge in waiting.result()] == ["c"]
        assert "a" in [urge.being_id for urge in habitat.take_urges()]
