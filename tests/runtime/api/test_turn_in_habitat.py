"""A turn among several workers, and a being that is erased under it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.runtime.habitat.support import BLAME, TABLES, Clock, opened, rows, sql
from vagus.actors.locale import HOUR


@pytest.fixture
def workers(habitat_url):
    with opened(habitat_url, clock := Clock()) as one, opened(habitat_url, clock) as two:
        yield one, two, clock


def test_any_worker_takes_a_paused_turn_up(workers):
    nudges, clock = [], workers[2]
    for number, text in enumerate(("deploy it", None, None, None)):
        with workers[number % 2].being("ann").turn(text, session="s") as turn:
            nudges.append(turn.tool("deploy", {"to": "prod"}, "no change"))
            turn.pause()
        clock.now += 8 * HOUR
    assert [bool(nudge) for nudge in nudges] == [False, False, False, True]


def test_the_start_is_one_write(workers, habitat_url):
    workers[0].configure("ann", hormone={"cortisol_start": 0.95})
    [(before,)] = sql(habitat_url, "SELECT revision FROM vagus_beings")
    with workers[1].being("ann").turn(BLAME.text, session="s", key="m1", history=[]) as turn:
        assert turn.line
        assert sql(habitat_url, "SELECT revision FROM vagus_beings") == [(before + 1,)]


def test_a_message_that_is_fanned_out_counts_once(workers):
    def run(number):
        with workers[number % 2].being("ann").turn(BLAME.text, session=str(number), key="m1"):
            pass

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(run, range(6)))
    (once := workers[0].being("bo")).emit(BLAME)
    assert workers[1].being("ann").snapshot().hormone == once.snapshot().hormone


def late_reports(turn):
    turn.usage(90_000)
    turn.report_tool("test", ok=False)
    return [turn.tool("test", ok=False) for _ in range(4)]


@pytest.mark.parametrize("source", ["user", "system"])
def test_an_erased_being_gets_no_later_report(workers, habitat_url, source):
    with workers[0].being("ann").turn("hi", source=source) as turn:
        assert any(late_reports(turn))
        workers[1].erase("ann")
        assert not any(late_reports(turn))
    assert rows(habitat_url) == {table: [] for table in TABLES}


@pytest.mark.parametrize("by_a_turn", [False, True])
def test_nor_does_one_that_is_born_again_in_that_instant(workers, habitat_url, by_a_turn):
    (again := workers[1].being("ann")).emit(BLAME)
    with workers[0].being("ann").turn("hi", session="s") as turn:
        workers[1].erase("ann")
        if by_a_turn:
            again.turn("hi", session="s").start()
        else:
            again.emit(BLAME)
        born = rows(habitat_url)
        assert not any(late_reports(turn))
    assert rows(habitat_url) == born


def test_a_turn_that_is_taken_up_after_an_erasure_creates_nobody(workers):
    with workers[0].being("ann").turn("deploy it", session="s") as turn:
        turn.tool("plan")
        turn.pause()
    workers[0].erase("ann")
    with workers[1].being("ann").turn(None, session="s") as turn:
        assert not any(late_reports(turn))
    assert workers[0].ids() == []


def test_new_settings_do_not_make_it_another_being(workers):
    with workers[0].being("ann").turn("hi") as turn:
        workers[1].configure("ann", language="zh", bond={"enabled": True})
        assert any(late_reports(turn))


def test_one_id_in_two_habitats_is_two_beings(tmp_path):
    with opened(tmp_path / "a.db") as a, opened(tmp_path / "b.db") as b:
        (outer := a.being("ann").turn("hi", session="s")).start()
        with b.being("ann").turn("hi", session="s", within=outer) as other:
            assert (other.is_part, other.session) == (False, "s")
        assert a.being("ann").turn("hi", within=outer).is_part


def test_a_sub_agent_that_starts_after_the_erasure_reaches_no_successor(workers, habitat_url):
    with (being := workers[0].being("ann")).turn("hi") as outer:
        workers[1].erase("ann")
        being.emit(BLAME)
        born = rows(habitat_url)
        with being.turn("look it up", within=outer) as part:
            assert not any(late_reports(part))
    assert rows(habitat_url) == born
