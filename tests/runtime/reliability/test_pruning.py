"""Backups and archived items have a bound, in any store, and nothing current is lost to it."""

import json

import pytest

from vagus import Config, FileStore, MemoryStore
from vagus.persistence.commit import Commit, Prune
from vagus.persistence.wal import WriteAheadLog
from vagus.testing import World

pytestmark = pytest.mark.trio
ITEMS = "sense_unresolved_weight"


@pytest.fixture(params=["files", "memory"])
def store(request, tmp_path):
    return FileStore(tmp_path / "state") if request.param == "files" else MemoryStore()


def keeping(backups):
    return Config(dlc={"cards_dir": "bundled", "backups": backups})


def backups_of(card):
    return f"cards/{card.id}/state/.backups"


async def test_a_card_keeps_its_latest_hundred_backups_and_all_files_of_others(workspace, store):
    async with World(workspace=workspace, store=store).open_being() as being:
        card = being.card()
        store.write(f"{backups_of(card)}/1-keep-me.dlc-state", b"{}")
        made = [await card.backup() for _ in range(103)]
        assert await card.backups() == ["1-keep-me.dlc-state", *made[3:]]
        await card.restore(made[3])
        await card.reset()
        assert (await card.backups())[:-2] == ["1-keep-me.dlc-state", *made[5:]]


async def test_the_backup_just_made_outlasts_those_from_a_clock_that_was_ahead(store):
    world = World(store=store, config=keeping(2))
    async with world.open_being() as being:
        card, ahead = being.card(), [f"{y}0101T000000.000Z.dlc-state" for y in (3000, 3001)]
        for name in ahead:
            store.write(f"{backups_of(card)}/{name}", b"{}")
        made = await card.backup()
        assert await card.backups() == [made, ahead[1]]


async def test_zero_keeps_them_all():
    async with World(config=keeping(0)).open_being() as being:
        made = [await being.card().backup() for _ in range(101)]
        assert await being.card().backups() == made


async def test_the_archive_keeps_its_latest_24_months(store):
    world = World("2026-01-15 09:00", store=store)
    async with world.open_being() as being:
        await being.call(ITEMS, {"add": "never resolved"})
    for month in range(27):
        async with world.open_being() as being:
            for _ in range(100 if month == 26 else 1):
                await being.call(ITEMS, {"add": f"month {month}"})
                await being.call(ITEMS, {"resolve": f"month {month}"})
            reading = (await being.snapshot()).unresolved_weight
        await world.advance(days=30.4)
    archive = [store.read(f"sensory/resolved/{name}") for name in store.names("sensory/resolved")]
    assert [json.loads(row)["title"] for row in archive] == [f"month {n}" for n in range(2, 26)]
    rows = json.loads(store.read("sensory/unresolved_weight.json"))["items"]
    assert [row["title"] for row in rows] == ["never resolved", *["month 26"] * 100]
    assert reading.resolved_count == 126


def log_with_three_commits(store):
    log, prune = WriteAheadLog(store), Prune("sensory/old", "?.json", 2)
    for name in "abc":
        log.commit(Commit(created={f"sensory/old/{name}.json": {}}, prunes=[prune]))
    return log


async def test_recovery_prunes_too(store):
    log_with_three_commits(store)
    WriteAheadLog(store).recover()
    assert store.names("sensory/old") == ["b.json", "c.json"]


async def test_a_file_that_cannot_be_deleted_stops_no_checkpoint(caplog):
    class Stubborn(MemoryStore):
        def delete(self, path):
            if path.endswith("a.json"):
                raise PermissionError(1, "not permitted")
            super().delete(path)

    log = log_with_three_commits(Stubborn())
    log.seal()
    log.apply({})
    assert log.backlog == 0
    assert "sensory/old/a.json" in caplog.text


async def test_a_log_from_a_stranger_prunes_nothing_outside_the_state(tmp_path):
    for name in ("notes.txt", "plans.txt"):
        (tmp_path / name).write_text("mine")
    (tmp_path / "state/sensory").mkdir(parents=True)
    store, commit = FileStore(tmp_path / "state"), {"prunes": [["sensory/../..", "*", 1]]}
    line = json.dumps({"type": "commit", "number": 0, "commit": commit})
    store.write("journal/ledger-v1-1.jsonl", line.encode())
    WriteAheadLog(store).recover()
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert store.names("journal") == ["ledger-v1-1.jsonl.damaged-1"]
